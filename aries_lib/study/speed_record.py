"""The records of the speed benchmark."""

from datetime import datetime
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict

from aries_lib.io.reading import read_json
from aries_lib.relations.settings import Settings
from aries_lib.study.records import Fact
from aries_lib.validation import validated

TUNED, FIRST_EPOCH = "tuned", "tuned-first-epoch"
RECIPES = {
    "padded": "float32, padded to 512 tokens",
    "trainer": "Trainer's defaults, padded per batch",
    "trainer-tuned": "Trainer with bfloat16 and length grouping",
    FIRST_EPOCH: "the tuned path, first epoch only",
    TUNED: "the tuned path",
}


class Timing(BaseModel):
    """`pairs_per_second` is the sum over processes that ran at the same time."""

    recipe: str
    processes: int
    threads: int
    pairs_per_second: float


class SpeedRecord(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    format_version: Literal[1] = 1
    corpus: str
    fingerprint: str
    pairs: int
    model: str
    settings: Settings
    versions: dict[str, str]
    hardware: dict[str, Fact]
    finished: datetime
    timings: list[Timing]

    def best(self, recipe: str) -> float:
        """Each recipe is credited with whichever use of the cores suits it."""
        return max(timing.pairs_per_second for timing in self.timings if timing.recipe == recipe)


def speed_record_path(results: Path) -> Path:
    return results / "benchmark" / "speed.json"


def read_speed_record(results: Path) -> SpeedRecord | None:
    path = speed_record_path(results)
    return validated(SpeedRecord, read_json(path), f"{path} is damaged, so run it again") if path.exists() else None


class CommandTiming(BaseModel):
    command: str
    predictions: int
    seconds: float
    memory_gb: float


class ScoringRecord(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    format_version: Literal[1] = 1
    versions: dict[str, str]
    hardware: dict[str, Fact]
    finished: datetime
    timings: list[CommandTiming]


def scoring_record_path(results: Path) -> Path:
    return results / "benchmark" / "scoring.json"


def read_scoring_record(results: Path) -> ScoringRecord | None:
    path = scoring_record_path(results)
    return validated(ScoringRecord, read_json(path), f"{path} is damaged, so run it again") if path.exists() else None
