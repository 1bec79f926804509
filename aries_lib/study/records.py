"""Result records: one JSON file for each run."""

import json
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from aries_lib.audit.settings import AUDIT
from aries_lib.errors import AriesError
from aries_lib.io.reading import find_files, read_json
from aries_lib.io.writing import write_text
from aries_lib.metrics import LinkEvaluation, SpanEvaluation
from aries_lib.metrics.evaluation import Evaluation, Subset
from aries_lib.names import slug
from aries_lib.study import machine
from aries_lib.study.folders import published_folder
from aries_lib.study.parameters import (
    COMPONENTS,
    RELATIONS,
    TRANSFER,
    AuditParameters,
    Parameters,
    RunParameters,
    TaggingParameters,
    TransferParameters,
    file_stem,
    method_version,
    run_identity,
)
from aries_lib.validation import validated
from aries_lib.views import PLAIN

FORMAT_VERSION = 1
Fact = str | int | float | None


class BaseRecord(BaseModel):
    """`data` has the fingerprint of each corpus. `chosen` has what was chosen on development data."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    format_version: int = FORMAT_VERSION
    id: str
    method_version: int
    parameters: RunParameters
    data: dict[str, str]
    model: dict[str, Fact]
    versions: dict[str, str]
    hardware: dict[str, Fact]
    finished: datetime
    seconds: float
    chosen: dict[str, float]
    curve: list[dict[str, float]]


class Record(BaseRecord):
    parameters: Parameters
    training_pairs: int
    evaluations: list[Evaluation]

    def evaluation(self, corpus: str, subset: Subset = "test") -> Evaluation | None:
        return next((own for own in self.evaluations if (own.corpus, own.subset) == (corpus, subset)), None)


class TaggingRecord(BaseRecord):
    parameters: TaggingParameters
    training_words: int
    evaluations: list[SpanEvaluation]

    def evaluation(self, corpus: str, subset: str = "test") -> SpanEvaluation | None:
        return next((own for own in self.evaluations if (own.corpus, own.subset) == (corpus, subset)), None)


class Trial(BaseModel):
    """One of a run's conditions or systems. `tried` has the development score of each candidate that it chose among."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str
    training_pairs: int
    chosen: dict[str, float | str] = {}
    tried: dict[str, float] = {}
    evaluations: list[Evaluation | LinkEvaluation]


class TrialRecord(BaseRecord):
    parameters: AuditParameters | TransferParameters = Field(discriminator="study")
    trials: list[Trial]

    def trial(self, name: str = PLAIN) -> Trial | None:
        return next((own for own in self.trials if own.name == name), None)

    def evaluation(self, corpus: str, subset: str = "test", trial: str = PLAIN) -> Evaluation | LinkEvaluation | None:
        among = own.evaluations if (own := self.trial(trial)) else []
        return next((one for one in among if (one.corpus, one.subset) == (corpus, subset)), None)


AnyRecord = Record | TaggingRecord | TrialRecord


def shared_fields(
    parameters: RunParameters, fingerprints: Mapping[str, str], seconds: float, curve: Sequence[dict[str, float]]
) -> dict[str, Any]:
    """What every record has, for a run that ends now, on this machine."""
    return {
        "id": run_identity(parameters, fingerprints),
        "method_version": method_version(parameters.task),
        "parameters": parameters,
        "data": fingerprints,
        "model": {},
        "versions": machine.versions(),
        "hardware": {**machine.hardware(), "peak_memory_gb": machine.peak_memory_gb()},
        "finished": datetime.now(UTC),
        "seconds": round(seconds, 1),
        "chosen": {},
        "curve": [{name: round(value, 6) for name, value in point.items()} for point in curve],
    }


def record_path(results: Path, parameters: RunParameters, identity: str) -> Path:
    return results / parameters.study / slug(parameters.profile) / f"{file_stem(parameters, identity)}.json"


def write_record(record: AnyRecord, results: Path) -> Path:
    """A line for each field and each evaluation or trial: small, and still readable in a diff."""
    fields = record.model_dump(mode="json")
    last = "trials" if isinstance(record, TrialRecord) else "evaluations"
    scored = ",\n".join(f"  {json.dumps(own, separators=(',', ':'))}" for own in fields.pop(last))
    lines = [f" {json.dumps(name)}: {json.dumps(value)}," for name, value in fields.items()]
    path = record_path(results, record.parameters, record.id)
    write_text(path, "\n".join(["{", *lines, f' "{last}": [', scored, " ]", "}", ""]))
    return path


def read_record(path: Path) -> AnyRecord:
    values = read_json(path)
    version = values.get("format_version") if isinstance(values, dict) else None
    if not isinstance(version, int):
        raise AriesError(f"{path} is not a result record. Move it out of this folder.")
    if version > FORMAT_VERSION:
        raise AriesError(f"{path} has format {version}, from a later release. Upgrade to read it.")
    place = f"{path} is damaged, so delete it and run it again"
    if "training_words" in values:
        return validated(TaggingRecord, values, place)
    if "trials" in values:
        return validated(TrialRecord, values, place)
    return validated(Record, values, place)


def _load(results: str | Path | None, study: str) -> list[AnyRecord]:
    folder = published_folder() if results is None else Path(results)
    if not folder.is_dir():
        raise AriesError(f"{folder} is not a folder. Give the one that `aries run` wrote its records to.")
    records = map(read_record, find_files(folder / study, "*.json"))
    latest = {record.parameters.slot: record for record in sorted(records, key=lambda record: record.finished)}
    return [latest[slot] for slot in sorted(latest)]


def load_records(results: str | Path | None = None) -> list[Record]:
    """A folder's records of relations, by default the published ones. Of two for one place in a table, the later."""
    return [record for record in _load(results, RELATIONS) if isinstance(record, Record)]


def load_tagging_records(results: str | Path | None = None) -> list[TaggingRecord]:
    """The same, for component extraction."""
    return [record for record in _load(results, COMPONENTS) if isinstance(record, TaggingRecord)]


def load_trial_records(results: str | Path | None = None) -> list[TrialRecord]:
    """The same, for the audit and the transfer study."""
    return [own for study in (AUDIT, TRANSFER) for own in _load(results, study) if isinstance(own, TrialRecord)]


def all_records(results: str | Path | None = None) -> list[AnyRecord]:
    return [*load_records(results), *load_tagging_records(results), *load_trial_records(results)]
