"""One profile's records, by system and corpus."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import mean
from typing import TypeVar

from aries_lib.corpora.registry import CORPORA
from aries_lib.metrics.evaluation import Evaluation, Subset
from aries_lib.names import short_name
from aries_lib.pretrained import DECODER, ENCODER, ENCODER_DECODER
from aries_lib.relations.runs import Record
from aries_lib.relations.settings import BASELINE, BASELINES, EXTERNAL
from aries_lib.relations.study import RelationStudy
from aries_lib.studies import studies_by_task

Item = TypeVar("Item")
_ORDER = {ENCODER: 0, DECODER: 1, ENCODER_DECODER: 2}


@dataclass(frozen=True)
class SystemKey:
    task: str
    model: str

    def __str__(self) -> str:
        return self.model if self.task == BASELINE else f"{short_name(self.model)}, {self.task}"


class Board:
    """Holds one profile only, so that no table can mix two. `corpora` gives the columns and their order."""

    def __init__(self, records: Iterable[Record], profile: str, corpora: Sequence[str] = ()) -> None:
        self.profile = profile
        self.records = [record for record in records if record.parameters.label == profile]
        seen = (name for record in self.records for name in record.parameters.corpora)
        self.corpora = list(dict.fromkeys([*corpora, *seen]))
        self.architectures: dict[SystemKey, str] = {}
        self._runs: dict[tuple[SystemKey, str], list[Record]] = defaultdict(list)
        for record in self.records:
            system = SystemKey(record.parameters.task, record.parameters.model)
            self.architectures[system] = str(record.model.get("architecture", ""))
            self._runs[system, record.parameters.train].append(record)

    @property
    def baselines(self) -> list[SystemKey]:
        return [key for name in BASELINES if (key := SystemKey(BASELINE, name)) in self.architectures]

    @property
    def models(self) -> list[SystemKey]:
        models = [system for system in self.architectures if system.task != BASELINE]
        tasks = [*studies_by_task(), EXTERNAL]
        return sorted(models, key=lambda own: (tasks.index(own.task), _ORDER.get(self.architectures[own], 0)))

    def applies(self, system: SystemKey, corpus: str, subset: Subset = "test") -> bool:
        wants_positions = subset == "matched" or RelationStudy().needs_positions(system.task, system.model)
        return not (wants_positions and corpus in CORPORA and not CORPORA[corpus].has_positions)

    def columns(self, system: SystemKey, subset: Subset = "test") -> list[str]:
        return [corpus for corpus in self.corpora if self.applies(system, corpus, subset)]

    def runs(self, system: SystemKey, train: str) -> list[Record]:
        return self._runs.get((system, train), [])

    def cell(self, system: SystemKey, train: str, test: str, subset: Subset = "test") -> list[Evaluation]:
        """An evaluation for each seed."""
        return [own for record in self.runs(system, train) if (own := record.evaluation(test, subset))]

    def in_dataset(self, system: SystemKey, corpora: Sequence[str], subset: Subset = "test") -> list[Evaluation]:
        return whole([self.cell(system, corpus, corpus, subset) for corpus in corpora])

    def score(self, system: SystemKey, train: str, test: str, subset: Subset = "test") -> float | None:
        return whole_mean(own.scores["macro_f1"] for own in self.cell(system, train, test, subset))

    def mean_in_dataset(self, system: SystemKey, subset: Subset = "test") -> float | None:
        return whole_mean(self.score(system, corpus, corpus, subset) for corpus in self.columns(system, subset))

    def cross_dataset(self, system: SystemKey, train: str) -> float | None:
        """The mean of a row without its diagonal, as in the paper."""
        return whole_mean(self.score(system, train, test) for test in self.columns(system) if test != train)

    def mean_cross_dataset(self, system: SystemKey) -> float | None:
        return whole_mean(self.cross_dataset(system, train) for train in self.columns(system))


def whole(cells: Sequence[Sequence[Item]]) -> list[Item]:
    """Empty unless every cell was run, since a mean over some of them would pass for the whole."""
    return [own for cell in cells for own in cell] if all(cells) else []


def whole_mean(values: Iterable[float | None]) -> float | None:
    """None if any value is missing, or all are."""
    listed = list(values)
    present = [value for value in listed if value is not None]
    return mean(present) if present and len(present) == len(listed) else None
