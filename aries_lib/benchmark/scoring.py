"""The commands that score, timed on generated files."""

import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil
from pydantic import BaseModel

from aries_lib.benchmark.record import BenchmarkRecord
from aries_lib.errors import AriesError
from aries_lib.io.writing import make_folder, write_text
from aries_lib.labels import CONFLICT, INFERENCE, NEUTRAL

_ARIES = [sys.executable, "-c", "from aries_lib.cli import main; main()"]
_SCORED_SIZES, _REPEATS = (100_000, 1_000_000), 3
_UNIT_TEXT = "a unit of about the length that the corpora have"


class CommandTiming(BaseModel):
    command: str
    predictions: int
    seconds: float
    memory_gb: float


class ScoringRecord(BenchmarkRecord):
    file_name = "scoring.json"

    timings: list[CommandTiming]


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
