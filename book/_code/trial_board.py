"""A profile's audit and transfer records, beside what the profile plans."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from aries_lib.audit.settings import TFIDF
from aries_lib.audit.study import AuditParameters
from aries_lib.metrics.intervals import AnyEvaluation
from aries_lib.names import short_name
from aries_lib.relations.trials import TrialRecord
from aries_lib.study.profiles import expand, load_profile
from aries_lib.transfer.settings import LEFT_OUT, POOLED
from aries_lib.views import PLAIN
from book._code.board import whole
from book._code.markup import Cell, seeds_note


@dataclass(frozen=True)
class Line:
    """A planned system, with those of its runs that have a record. `corpora` are those that it is tested on."""

    task: str
    model: str
    variant: str
    millions: float
    fine_tuned: bool
    conditions: tuple[str, ...]
    corpora: list[str]
    records: list[TrialRecord]

    @property
    def name(self) -> str:
        return "TF-IDF" if self.model == TFIDF else short_name(self.model)

    @property
    def heading(self) -> Cell:
        seeds = seeds_note(len(self.runs(name)) for name in self.corpora)
        tuned = ", ".join(filter(None, ["fine-tuned", seeds]))
        return Cell(self.name, tuned if self.fine_tuned else "" if self.model == TFIDF else "frozen")

    @property
    def is_whole(self) -> bool:
        return all(map(self.runs, self.corpora))

    def runs(self, corpus: str) -> list[TrialRecord]:
        return [record for record in self.records if corpus in record.parameters.tests]

    def cell(self, corpus: str, trial: str = PLAIN, subset: str = "test") -> list[AnyEvaluation]:
        """An evaluation for each seed."""
        return [own for record in self.runs(corpus) if (own := record.evaluation(corpus, subset, trial))]

    def over(self, trial: str = PLAIN, subset: str = "test", corpora: Sequence[str] = ()) -> list[AnyEvaluation]:
        """By default over all its corpora. Empty unless every one was run."""
        return whole([self.cell(name, trial, subset) for name in corpora or self.corpora])


class TrialBoard:
    """A run counts only if the profile plans it, so one on other corpora cannot pass for it."""

    def __init__(self, records: Iterable[TrialRecord], profile: str) -> None:
        by_slot = {record.parameters.slot: record for record in records}
        self._lines: dict[tuple[str, str, str], Line] = {}
        for run in expand(load_profile(profile)):
            if (own := run.parameters).study in ("audit", "transfer"):
                key = own.task, own.model, own.variant
                conditions = own.settings.conditions if isinstance(own, AuditParameters) else ()
                planned = Line(*key, run.system.millions, own.depends_on_seed, conditions, [], [])
                line = self._lines.setdefault(key, planned)
                line.corpora.extend(name for name in own.tests if name not in line.corpora)
                if (record := by_slot.get(own.slot)) and record.parameters.tests == own.tests:
                    line.records.append(record)

    def lines(self, task: str, variant: str = "") -> list[Line]:
        return [own for own in self._lines.values() if (own.task, own.variant) == (task, variant)]

    def main(self, task: str, trial: str = PLAIN, subset: str = "test") -> Line:
        """The last in the profile that has this trial on every corpus, or else the first. No score decides it."""
        lines = self.lines(task)
        return next((own for own in reversed(lines) if own.over(trial, subset)), lines[0])

    def transfer_pair(self) -> tuple[Line, Line]:
        """The pooled and the left-out system of one model: the last that has both in full, or else the first."""
        pairs = list(zip(self.lines(POOLED), self.lines(LEFT_OUT), strict=True))
        return next((own for own in reversed(pairs) if all(line.is_whole for line in own)), pairs[0])
