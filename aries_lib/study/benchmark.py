"""`aries benchmark`: training speed, side by side, with every core in use."""

import multiprocessing
import os
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, datetime
from pathlib import Path
from threading import Barrier

from aries_lib.errors import AriesError
from aries_lib.io.writing import make_folder, write_text
from aries_lib.relations import load_pairs
from aries_lib.study import machine
from aries_lib.study.notebook_parameters import resolve
from aries_lib.study.parameters import Parameters
from aries_lib.study.speed_record import FIRST_EPOCH, RECIPES, TUNED, SpeedRecord, Timing, speed_record_path

# A process of the padded recipe needs some 8 GB, so a large machine times these many with more threads each.
_MOST_PROCESSES = 2
_READY_SECONDS = 600


def run_benchmark(corpus: str, profile: str, seconds: float, results: Path) -> Iterator[str]:
    """Yields a line for each measurement, then the ratios, and writes the record."""
    from aries_lib.pretrained.devices import choose_device, has_bfloat16

    own = resolve("seqcls", {"profile": profile, "model": "encoder", "train": corpus, "tests": ""})
    data = load_pairs(corpus, own.split)
    pairs = len(data.part("train", own.train_pairs))
    if pairs < 2 * own.settings.batch_size:
        raise AriesError(f"{corpus} has {pairs} training pairs, too few to time. Choose a larger corpus.")
    make_folder(results)
    cores, timings = machine.usable_cores(), []
    for recipe in (name for name in RECIPES if name != FIRST_EPOCH):
        for processes in sorted({1, min(cores, _MOST_PROCESSES)}):
            threads = cores // processes
            for name, rate in _side_by_side(recipe, own, seconds, processes, threads).items():
                timings.append(
                    Timing(recipe=name, processes=processes, threads=threads, pairs_per_second=round(rate, 3))
                )
                yield f"{RECIPES[name]:45}{processes} x {threads} threads {rate:8.2f} pairs a second"
    record = SpeedRecord(
        corpus=corpus,
        fingerprint=data.fingerprint,
        pairs=pairs,
        model=own.model,
        settings=own.settings,
        versions=machine.versions(),
        hardware={**machine.hardware(), "bfloat16": "yes" if has_bfloat16(choose_device("cpu")) else "no"},
        finished=datetime.now(UTC),
        timings=timings,
    )
    write_text(speed_record_path(results), record.model_dump_json(indent=1) + "\n")
    for recipe in (name for name in RECIPES if name not in (TUNED, FIRST_EPOCH)):
        yield f"The tuned path is {record.best(TUNED) / record.best(recipe):.1f} times as fast as: {RECIPES[recipe]}"
    yield f"Wrote {speed_record_path(results)}"


def _side_by_side(recipe: str, own: Parameters, seconds: float, processes: int, threads: int) -> dict[str, float]:
    context = multiprocessing.get_context("spawn")
    with context.Manager() as manager, ProcessPoolExecutor(processes, context) as pool:
        start_line = manager.Barrier(processes, timeout=_READY_SECONDS)
        futures = [pool.submit(_measure, recipe, own, seconds, threads, start_line) for _ in range(processes)]
        rates = [future.result() for future in futures]
    return {name: sum(rate[name] for rate in rates) for name in rates[0]}


def _measure(recipe: str, own: Parameters, seconds: float, threads: int, start_line: Barrier) -> dict[str, float]:
    os.environ.update(machine.thread_limits(threads))
    import torch

    from aries_lib.relations import recipes

    torch.set_num_threads(threads)
    data = load_pairs(own.train, own.split)
    shared = own.model, data, data.part("train", own.train_pairs), own.settings, start_line.wait
    if recipe == TUNED:
        return dict(zip((TUNED, FIRST_EPOCH), recipes.time_tuned(*shared), strict=True))
    pad_fully, tuned = recipe == "padded", recipe == "trainer-tuned"
    return {recipe: recipes.time_trainer(*shared, pad_fully=pad_fully, tuned=tuned, seconds=seconds)}
