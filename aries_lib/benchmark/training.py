"""The tuned path beside the usual ways to use transformers' Trainer, on all the cores."""

import multiprocessing
import os
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from threading import Barrier

from pydantic import BaseModel

from aries_lib.benchmark.record import BenchmarkRecord
from aries_lib.errors import AriesError
from aries_lib.experiment import machine
from aries_lib.io.writing import make_folder
from aries_lib.relations import Settings, load_pairs
from aries_lib.relations.runs import RelationParameters
from aries_lib.study.resolver import resolve

TUNED, FIRST_EPOCH = "tuned", "tuned-first-epoch"
RECIPES = {
    "padded": "float32, padded to 512 tokens",
    "trainer": "Trainer's defaults, padded per batch",
    "trainer-tuned": "Trainer with bfloat16 and length grouping",
    FIRST_EPOCH: "the tuned path, first epoch only",
    TUNED: "the tuned path",
}


# A process of the padded recipe needs some 8 GB, so a large machine times these many with more threads each.
_MOST_PROCESSES = 2
_READY_SECONDS = 600


class Timing(BaseModel):
    """`pairs_per_second` is the sum over processes that ran at the same time."""

    recipe: str
    processes: int
    threads: int
    pairs_per_second: float


class SpeedRecord(BenchmarkRecord):
    file_name = "speed.json"

    corpus: str
    fingerprint: str
    pairs: int
    model: str
    settings: Settings
    timings: list[Timing]

    def best(self, recipe: str) -> float:
        """Each recipe is credited with whichever use of the cores suits it."""
        return max(timing.pairs_per_second for timing in self.timings if timing.recipe == recipe)


def benchmark_training(corpus: str, profile: str, seconds: float, results: Path) -> Iterator[str]:
    """Yields a line for each measurement, then the ratios, and writes the record."""
    from aries_lib.pretrained.devices import choose_device, has_bfloat16

    parameters = resolve("seqcls", {"profile": profile, "model": "encoder", "train": corpus, "tests": ""})
    data = load_pairs(corpus, parameters.split, parameters.neutrals)
    pairs = len(data.part("train", parameters.train_pairs))
    if pairs < 2 * parameters.settings.batch_size:
        raise AriesError(f"{corpus} has {pairs} training pairs, too few to time. Choose a larger corpus.")
    make_folder(results)
    cores, timings = machine.usable_cores(), []
    for recipe in (name for name in RECIPES if name != FIRST_EPOCH):
        for processes in sorted({1, min(cores, _MOST_PROCESSES)}):
            threads = machine.allowed_threads(cores // processes)
            for name, rate in _time_in_processes(recipe, parameters, seconds, processes, threads).items():
                timings.append(
                    Timing(recipe=name, processes=processes, threads=threads, pairs_per_second=round(rate, 3))
                )
                yield f"{RECIPES[name]:45}{processes} x {threads} threads {rate:8.2f} pairs a second"
    record = SpeedRecord.finishing_now(
        {"bfloat16": "yes" if has_bfloat16(choose_device("cpu")) else "no"},
        corpus=corpus,
        fingerprint=data.fingerprint,
        pairs=pairs,
        model=parameters.model,
        settings=parameters.settings,
        timings=timings,
    )
    path = record.write(results)
    for recipe in (name for name in RECIPES if name not in (TUNED, FIRST_EPOCH)):
        yield f"The tuned path is {record.best(TUNED) / record.best(recipe):.1f} times as fast as: {RECIPES[recipe]}"
    yield f"Wrote {path}"


def _time_in_processes(
    recipe: str, parameters: RelationParameters, seconds: float, processes: int, threads: int
) -> dict[str, float]:
    context = multiprocessing.get_context("spawn")
    with context.Manager() as manager, ProcessPoolExecutor(processes, context) as pool:
        start_line = manager.Barrier(processes, timeout=_READY_SECONDS)
        futures = [
            pool.submit(_time_recipe, recipe, parameters, seconds, threads, start_line) for _ in range(processes)
        ]
        rates = [future.result() for future in futures]
    return {name: sum(rate[name] for rate in rates) for name in rates[0]}


def _time_recipe(
    recipe: str, parameters: RelationParameters, seconds: float, threads: int, start_line: Barrier
) -> dict[str, float]:
    os.environ.update(machine.thread_limits(threads))
    import torch

    from aries_lib.benchmark import recipes

    torch.set_num_threads(threads)
    data = load_pairs(parameters.train, parameters.split, parameters.neutrals)
    shared = parameters.model, data, data.part("train", parameters.train_pairs), parameters.settings, start_line.wait
    if recipe == TUNED:
        return dict(zip((TUNED, FIRST_EPOCH), recipes.time_tuned(*shared), strict=True))
    pad_fully, tuned = recipe == "padded", recipe == "trainer-tuned"
    return {recipe: recipes.time_trainer(*shared, pad_fully=pad_fully, tuned=tuned, seconds=seconds)}
