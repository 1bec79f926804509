"""Measuring speed, and the records of it: training side by side with other recipes, and the commands that score."""

import multiprocessing
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from threading import Barrier
from typing import Any, ClassVar, Literal, Self

import psutil
from pydantic import BaseModel, ConfigDict

from aries_lib.errors import AriesError
from aries_lib.experiment import machine
from aries_lib.experiment.record import Fact
from aries_lib.io.reading import read_json
from aries_lib.io.writing import make_folder, write_text
from aries_lib.labels import CONFLICT, INFERENCE, NEUTRAL
from aries_lib.relations import Settings, load_pairs
from aries_lib.relations.runs import RelationParameters
from aries_lib.study.resolver import resolve
from aries_lib.validation import STORED, validated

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

_ARIES = [sys.executable, "-c", "from aries_lib.cli import main; main()"]
_SCORED_SIZES, _REPEATS = (100_000, 1_000_000), 3
_UNIT_TEXT = "a unit of about the length that the corpora have"


class BenchmarkRecord(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    file_name: ClassVar[str]

    format_version: Literal[1] = 1
    versions: dict[str, str]
    hardware: dict[str, Fact]
    finished: datetime

    @classmethod
    def read(cls, results: Path) -> Self | None:
        path = results / "benchmark" / cls.file_name
        return validated(cls, read_json(path), f"{path} is damaged, so run it again", STORED) if path.exists() else None

    @classmethod
    def finishing_now(cls, hardware: dict[str, Fact], **fields: Any) -> Self:
        return cls(
            versions=machine.versions(), hardware=machine.hardware() | hardware, finished=datetime.now(UTC), **fields
        )

    def write(self, results: Path) -> Path:
        path = results / "benchmark" / self.file_name
        write_text(path, self.model_dump_json(indent=1) + "\n")
        return path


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


class CommandTiming(BaseModel):
    command: str
    predictions: int
    seconds: float
    memory_gb: float


class ScoringRecord(BenchmarkRecord):
    file_name = "scoring.json"

    timings: list[CommandTiming]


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

    from aries_lib.relations import recipes

    torch.set_num_threads(threads)
    data = load_pairs(parameters.train, parameters.split, parameters.neutrals)
    shared = parameters.model, data, data.part("train", parameters.train_pairs), parameters.settings, start_line.wait
    if recipe == TUNED:
        return dict(zip((TUNED, FIRST_EPOCH), recipes.time_tuned(*shared), strict=True))
    pad_fully, tuned = recipe == "padded", recipe == "trainer-tuned"
    return {recipe: recipes.time_trainer(*shared, pad_fully=pad_fully, tuned=tuned, seconds=seconds)}


def benchmark_scoring(results: Path) -> Iterator[str]:
    """Yields a line for each measurement, and writes the record."""
    make_folder(results)
    timings = []
    with tempfile.TemporaryDirectory() as scratch:
        cases = [(None, 0), *((make, size) for make in (_relation_files, _span_file) for size in _SCORED_SIZES)]
        for make, size in cases:
            arguments = make(Path(scratch), size) if make else ["--help"]
            seconds, memory = sorted(_time_command(arguments) for _ in range(_REPEATS))[_REPEATS // 2]
            command = " ".join(["aries", *arguments[:2]])
            timings.append(CommandTiming(command=command, predictions=size, seconds=seconds, memory_gb=memory))
            yield f"{command:24}{size:10,} predictions {seconds:7.2f} s {memory:6.2f} GB"
    yield f"Wrote {ScoringRecord.finishing_now({}, timings=timings).write(results)}"


def _time_command(arguments: list[str]) -> tuple[float, float]:
    """The seconds of a whole process, and its largest memory in GB, as seen every 10 ms."""
    started, peak = time.perf_counter(), 0
    process = psutil.Popen([*_ARIES, *arguments], stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, process.memory_info().rss)
        time.sleep(0.01)
    if process.returncode:
        raise AriesError(f"`aries {' '.join(arguments)}` failed, so it cannot be timed.")
    return round(time.perf_counter() - started, 2), round(peak / 1e9, 2)


def _relation_files(folder: Path, count: int) -> list[str]:
    """An export with its texts, ten pairs a document, and shuffled predictions."""
    rng, labels = random.Random(0), (NEUTRAL, NEUTRAL, NEUTRAL, INFERENCE, CONFLICT)
    gold = (f"p{n},d{n // 10},test,{_UNIT_TEXT},{_UNIT_TEXT},{rng.choice(labels)}\n" for n in range(count))
    write_text(folder / "gold.csv", "id,document,split,premise,conclusion,label\n" + "".join(gold))
    predicted = (f"p{n},{rng.choice(labels)}\n" for n in rng.sample(range(count), count))
    write_text(folder / "predicted.csv", "id,label\n" + "".join(predicted))
    return ["score", "relations", str(folder / "gold.csv"), str(folder / "predicted.csv")]


def _span_file(folder: Path, count: int) -> list[str]:
    rng, tags = random.Random(0), ("O", "B-Claim", *["I-Claim"] * 8)
    lines = (f"word {rng.choice(tags)} {rng.choice(tags)}\n" + "\n" * (n % 25 == 24) for n in range(count))
    write_text(folder / "tags.txt", "".join(lines))
    return ["score", "spans", str(folder / "tags.txt")]
