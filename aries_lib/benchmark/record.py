"""What every benchmark's record has."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict

from aries_lib.experiment import machine
from aries_lib.experiment.record import Fact
from aries_lib.io.reading import read_json
from aries_lib.io.writing import write_text
from aries_lib.validation import STORED, validated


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
