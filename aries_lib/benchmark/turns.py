"""Timing several jobs that take turns. A machine's speed drifts, and so they all meet the same drift."""

import multiprocessing
import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from typing import Any

from aries_lib.errors import AriesError

# A job calls this to end its turn, and names what the turn was spent on.
EndTurn = Callable[[str], None]


@dataclass
class TimedJob:
    seconds: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    returned: Any = None


def take_turns(jobs: Mapping[str, Callable[[EndTurn], Any]]) -> dict[str, TimedJob]:
    """Each job has a process of its own, and only one of them runs at a time."""
    context = multiprocessing.get_context("spawn")
    timed = {name: TimedJob() for name in jobs}
    connections, processes = {}, []
    try:
        for name, job in jobs.items():
            connections[name], other_end = context.Pipe()
            processes.append(context.Process(target=_run, args=(job, other_end)))
            processes[-1].start()
            other_end.close()
        while connections:
            for name, connection in list(connections.items()):
                started = time.perf_counter()
                connection.send(None)
                spent_on, timed[name].returned = connection.recv()
                if spent_on is None:
                    del connections[name]
                else:
                    timed[name].seconds[spent_on] += time.perf_counter() - started
    except (EOFError, ConnectionError):
        raise AriesError(f"The benchmark's job {name} stopped. If memory ran out, close other programs.") from None
    finally:
        for process in processes:
            process.kill()
            process.join()
    return timed


def _run(job: Callable[[EndTurn], Any], connection: Connection) -> None:
    def end_turn(spent_on: str) -> None:
        connection.send((spent_on, None))
        connection.recv()

    connection.recv()
    connection.send((None, job(end_turn)))
