"""Running jobs on a Dask cluster. Notebooks go out and records come back in messages, so no disk is shared."""

import tempfile
import time
from collections import Counter, deque
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from aries_lib.errors import AriesError
from aries_lib.experiment.machine import thread_limits, usable_cores
from aries_lib.io.reading import find_files
from aries_lib.io.writing import write_text
from aries_lib.study.jobs import Job
from aries_lib.study.kernels import execute_notebook
from aries_lib.study.local import Outcome

_CONNECT_SECONDS = 15
_POLL_SECONDS = 0.2
# A run that takes this many workers down with it is taken to be the cause.
_ATTEMPTS = 3


@dataclass(frozen=True)
class _Parcel:
    notebook: bytes
    profile_name: str
    profile: bytes
    parameters: dict[str, Any]
    threads: int
    workers_on_host: int


@dataclass(frozen=True)
class _Reply:
    executed_notebook: str = ""
    records: tuple[tuple[str, str], ...] = ()
    error: str | None = None


def run_on_cluster(jobs: Sequence[Job], address: str, limit: int | None) -> Generator[Outcome, None, None]:
    """Jobs are handed to named, idle workers. Dask alone would give a worker one for each of its threads."""
    from distributed import Client

    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise AriesError(
            f"No Dask scheduler answers at {address} ({error}). Start one with `dask scheduler`."
        ) from None
    waiting, attempts = deque(jobs), Counter[str]()
    running: dict[str, tuple[Job, Any]] = {}
    with client:
        while waiting or running:
            workers = _workers(client, address)
            for worker, (job, future) in list(running.items()):
                if future.status == "finished" and (reply := _collect(future)):
                    del running[worker]
                    yield job, _deliver(job, reply)
                elif worker not in workers or future.status in ("cancelled", "lost"):
                    del running[worker]
                    future.cancel()
                    if attempts[job.identity] < _ATTEMPTS:
                        waiting.appendleft(job)
                    else:
                        yield job, f"{_ATTEMPTS} workers were lost while they ran it. Give them more memory or time."
                elif future.status == "error":
                    del running[worker]
                    yield job, f"The worker {worker} could not start it: {future.exception()!r}"
            for worker, facts in workers.items():
                if waiting and worker not in running and len(running) < (limit or len(workers)):
                    job = waiting.popleft()
                    attempts[job.identity] += 1
                    neighbours = sum(other["host"] == facts["host"] for other in workers.values())
                    parcel = _pack(job, facts["nthreads"], neighbours)
                    running[worker] = job, client.submit(_execute, parcel, workers=[worker], pure=False)
            time.sleep(_POLL_SECONDS)


def _workers(client: Any, address: str) -> dict[str, dict[str, Any]]:
    try:
        return dict(client.sync(client.scheduler.identity, n_workers=-1)["workers"])
    except (OSError, AttributeError, RuntimeError):
        raise AriesError(f"The scheduler at {address} is gone. Finished runs are kept: run this again.") from None


def _collect(future: Any) -> _Reply | None:
    """None if the worker died between finishing and answering."""
    try:
        return future.result(timeout=60)
    except (TimeoutError, OSError):
        return None


def _pack(job: Job, threads: int, neighbours: int) -> _Parcel:
    notebook, profile = job.notebook.read_bytes(), job.profile.read_bytes()
    return _Parcel(notebook, job.profile.name, profile, job.notebook_parameters(), threads, neighbours)


def _execute(parcel: _Parcel) -> _Reply:
    """On the worker, with its own ARIES_DATA and whichever GPU its environment shows."""
    threads = max(1, min(parcel.threads, usable_cores() // parcel.workers_on_host))
    with tempfile.TemporaryDirectory(prefix="aries-") as scratch:
        source, target, profile, results = (
            Path(scratch, name) for name in ("source.ipynb", "executed.ipynb", parcel.profile_name, "results")
        )
        source.write_bytes(parcel.notebook)
        profile.write_bytes(parcel.profile)
        error = None
        try:
            parameters = parcel.parameters | {"profile": str(profile), "results": str(results)}
            # Dask itself sets OMP_NUM_THREADS=1 in a worker. The user's limit is the worker's --nthreads.
            execute_notebook(source, target, parameters, thread_limits(threads, within_users_limits=False))
        except AriesError as failure:
            error = str(failure)
        records = tuple((path.name, path.read_text("utf-8")) for path in find_files(results, "*.json"))
        return _Reply(target.read_text("utf-8") if target.exists() else "", records, error)


def _deliver(job: Job, reply: _Reply) -> str | None:
    if reply.executed_notebook:
        write_text(job.executed_notebook, reply.executed_notebook)
    if reply.error is not None:
        return reply.error
    if job.record.name not in (records := dict(reply.records)):
        return "The worker made another run than the planned one. Give it the same corpora and release as here."
    write_text(job.record, records[job.record.name])
    return None
