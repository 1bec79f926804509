"""One profile's taggers, by system, corpus and size."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import mean

from aries_lib.components.runs import TaggingRecord
from aries_lib.components.settings import FINETUNE, NUDGE
from aries_lib.corpora.registry import FULL, SIZES
from aries_lib.metrics import SpanEvaluation
from book._code.board import SystemKey, whole_mean

LARGEST = "21k"
# The ladder that the cpu profile climbs, and the paper's two upper rungs, which need ELMo's weights.
LADDER = ("chars", "chars+glove", "chars+glove+bert")
ELMO_RUNGS = ("chars+glove+elmo", "chars+glove+elmo+bert")


@dataclass(frozen=True)
class Point:
    """A system on one test set, with an evaluation for each seed."""

    system: SystemKey
    corpus: str
    size: str
    seeds: list[SpanEvaluation]

    def score(self, metric: str) -> float:
        return mean(own.scores[metric] for own in self.seeds)


class TaggingBoard:
    """Holds one profile only. `corpora` gives the columns and their order, by default all that were run."""

    def __init__(self, records: Iterable[TaggingRecord], profile: str, corpora: Sequence[str] = ()) -> None:
        self.profile = profile
        self.records = [record for record in records if record.parameters.label == profile]
        self._runs: dict[tuple[SystemKey, str, str], list[TaggingRecord]] = defaultdict(list)
        for record in self.records:
            own = record.parameters
            for corpus in own.corpora:
                self._runs[SystemKey(own.task, own.model), corpus, own.size].append(record)
        self.corpora = list(corpora or dict.fromkeys(corpus for _, corpus, _ in self._runs))
        self.sizes = [
            size for size in (*SIZES, FULL) if any(key[1:] == (c, size) for key in self._runs for c in self.corpora)
        ]
        self.systems = sorted(
            {system for system, _, _ in self._runs if system.task != NUDGE},
            key=lambda own: (own.task == FINETUNE, own.task != "stl", len(own.model), own.model),
        )

    def runs(self, system: SystemKey, corpus: str, size: str = LARGEST) -> list[TaggingRecord]:
        return self._runs.get((system, corpus, size), [])

    def cell(self, system: SystemKey, corpus: str, size: str = LARGEST, subset: str = "test") -> list[SpanEvaluation]:
        return [own for record in self.runs(system, corpus, size) if (own := record.evaluation(corpus, subset))]

    def score(
        self, system: SystemKey, corpus: str, size: str = LARGEST, metric: str = "span_f1", subset: str = "test"
    ) -> float | None:
        return whole_mean(own.scores[metric] for own in self.cell(system, corpus, size, subset))

    def mean_score(self, system: SystemKey, size: str = LARGEST) -> float | None:
        return whole_mean(self.score(system, corpus, size) for corpus in self.corpora)

    def best(self, task: str, corpus: str) -> SystemKey | None:
        """The task's model with the highest development span F1 at the largest size."""
        scores = {own: self.score(own, corpus, subset="dev") for own in self.systems if own.task == task}
        return max((own for own in scores if scores[own] is not None), key=lambda own: scores[own] or 0, default=None)

    def best_cells(self, task: str) -> list[list[SpanEvaluation]]:
        return [self.cell(best, corpus) if (best := self.best(task, corpus)) else [] for corpus in self.corpora]

    def best_mean(self, task: str, metric: str = "span_f1") -> float | None:
        return whole_mean(whole_mean(own.scores[metric] for own in cell) for cell in self.best_cells(task))

    def points(self) -> list[Point]:
        return [
            Point(system, corpus, size, seeds)
            for corpus in self.corpora
            for size in self.sizes
            for system in self.systems
            if (seeds := self.cell(system, corpus, size))
        ]

    def seed_spread(self) -> float | None:
        """The largest range between seeds of a system's mean over the corpora, if any has several."""
        spreads = []
        for system in self.systems:
            seeds = [[own.scores["span_f1"] for own in self.cell(system, corpus)] for corpus in self.corpora]
            if len(means := [mean(own) for own in zip(*seeds, strict=False)]) > 1:
                spreads.append(max(means) - min(means))
        return max(spreads, default=None)
