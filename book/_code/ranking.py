"""What the leaderboard's tables share: a row for each system, its rank, and which rows are folded away."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, NamedTuple

from aries_lib.comparing.systems import POSITIONS, Result, System, SystemKey
from aries_lib.corpora.registry import CORPORA, SAMPLES
from aries_lib.names import distinct_names, metric_name
from aries_lib.relations.settings import EXTERNAL
from aries_lib.relations.trials import PLAIN
from aries_lib.study.profiles import expand, load_profile
from book._code.board import Measurement, with_positions
from book._code.exports import PARTLY_RUN
from book._code.markup import NOT_APPLICABLE, Folded, Table, TableCell, counted, score_cell, seeds_note, with_commas
from book._code.names import built_in_profiles, chapter_of, facets_of, system_title, task_name
from book._code.not_run import NOT_RUN
from book._code.results import TOGETHER
from book._code.taggers import LARGEST
from book._code.values import Number
from book._code.verdicts import gap_cell

# Marks a column that is about all of a table's corpora, and so is hidden when the page shows only some.
SUMMARY = (("summary", ""),)


class Entrant(NamedTuple):
    """A system, with a result for each seed on each corpus where it met its table's data."""

    system: System
    results: Mapping[str, Sequence[Result]]

    def on(self, corpora: Iterable[str]) -> Measurement:
        return Measurement(str(self.system.key), [dict(enumerate(self.results.get(one, ()))) for one in corpora])


@dataclass(frozen=True)
class Ranking:
    """A table with a column for each of `corpora`. Without `averaged`, it has no mean and no rank.

    `more` has any other columns, each with what makes its cell. `notes` has a line for under a corpus's name.
    """

    name: str
    caption: str
    metric: str
    corpora: Sequence[str]
    averaged: Sequence[str] = ()
    more: Mapping[TableCell, Callable[[System], TableCell]] = field(default_factory=dict)
    notes: Mapping[str, str] = field(default_factory=dict)

    def tables(self, entrants: Sequence[Entrant]) -> Iterator[Table | Folded]:
        """The main systems, and then their variants, which have no rank."""
        main = [entrant for entrant in entrants if self._is_main(entrant)] or entrants
        yield self.table(main)
        if variants := [entrant for entrant in entrants if not any(entrant is other for other in main)]:
            against = ", against the first system above" if self.averaged else ""
            caption = f"Variants, and systems for a few corpora{against}. {self.caption}"
            table = replace(self, name=f"{self.name}-variants", caption=caption).table(variants, leaders=main)
            yield Folded(f"Show {len(variants)} more: variants, and systems for a few corpora", table)

    def table(self, entrants: Sequence[Entrant], leaders: Sequence[Entrant] = ()) -> Table:
        """With `leaders`, nobody has a rank, and the first is the best of those."""
        ranked = self._best_first(leaders or entrants)
        means = [entrant.on(self.averaged).mean(self.metric) for entrant in ranked]
        rows = []
        for entrant in self._best_first(entrants):
            standing = self._standing(entrant, ranked[0], means) if self.averaged else []
            more = [cell_of(entrant.system) for cell_of in self.more.values()]
            scores = [self._score(entrant, corpus) for corpus in self._columns]
            rows.append([_heading(entrant), *standing[bool(leaders) :], *more, *scores])
        names = distinct_names(self.corpora)
        corpora = [TableCell(names[one], self.notes.get(one, ""), marks=facets_of(one)) for one in self._columns]
        header: list[TableCell | str] = ["system", *self._standing_header[bool(leaders) :], *self.more, *corpora]
        metric = f"{metric_name(self.metric)} in percent"
        return Table(self.caption, header, rows, name=self.name, metric=metric, best="column", sortable=True)

    @property
    def _columns(self) -> Sequence[str]:
        """One corpus's score is its own mean."""
        return () if len(self.corpora) == len(self.averaged) == 1 else self.corpora

    @property
    def _standing_header(self) -> list[TableCell]:
        if not self._columns:
            score = TableCell(metric_name(self.metric), marks=facets_of(self.corpora[0]))
            return [TableCell("rank"), score, TableCell("to the first")]
        return [TableCell(title, marks=SUMMARY) for title in ("rank", "mean", "to the first") if self.averaged]

    def _best_first(self, entrants: Sequence[Entrant]) -> list[Entrant]:
        def place(entrant: Entrant) -> tuple[float, int, str]:
            overall = entrant.on(self.averaged)
            return -overall.mean(self.metric) if overall.is_whole else 1, -len(entrant.results), _heading(entrant).text

        return sorted(entrants, key=place)

    def _standing(self, entrant: Entrant, first: Entrant, means: Sequence[float]) -> list[TableCell | str]:
        """Its rank among `means`, its own mean, and how far that is from the first's."""
        own, best = entrant.on(self.averaged), first.on(self.averaged)
        if not own.is_whole:
            is_due = all(_gap(entrant.system, corpus) == NOT_RUN for corpus in self.averaged)
            done = f"{sum(map(bool, own.cells))} of {len(own.cells)}"
            return ["", TableCell(PARTLY_RUN if is_due else NOT_APPLICABLE, done), ""]
        rank = TableCell(Number(1 + sum(other > own.mean(self.metric) for other in means)), competes=False)
        lead: TableCell | str = ""
        if entrant is not first and best.is_whole:
            lead = replace(gap_cell(own.minus(best, self.metric)), competes=False)
        return [rank, score_cell(own, self.metric, decimals=1), lead]

    def _score(self, entrant: Entrant, corpus: str) -> TableCell:
        """Beside a mean, only that has its interval."""
        if corpus not in entrant.results:
            return TableCell(_gap(entrant.system, corpus))
        cell = score_cell(entrant.on([corpus]), self.metric, decimals=1)
        return replace(cell, note="", bounds=None) if self.averaged else cell

    def _is_main(self, entrant: Entrant) -> bool:
        system = entrant.system
        if not system.is_published:
            return True
        is_plain = system.view == PLAIN and system.records[0].parameters.variant in ("", TOGETHER)
        is_for_all = entrant.on(self.averaged).is_whole or set(self.averaged) <= set(_planned_corpora(system) or ())
        return is_plain and is_for_all and system.key.size in ("", LARGEST)


def _heading(entrant: Entrant) -> TableCell:
    system = entrant.system
    is_added = system.key.task == EXTERNAL
    counts = [len(results) for results in entrant.results.values()]
    size = system.key.size and ("all the training words" if system.key.size == "full" else f"{system.key.size} words")
    whose = task_name(EXTERNAL) if is_added else "" if system.is_published else "your run"
    note = with_commas(size, seeds_note(counts) if max(counts) > 1 or not is_added else "", whose)
    return TableCell(system_title(system), note, link=chapter_of(system))


def _gap(system: System, corpus: str) -> str:
    """Whether a missing score has yet to be run, or is none that the system is meant to have."""
    planned = _planned_corpora(system)
    is_unreadable = not with_positions([corpus]) and system.sees == POSITIONS
    return NOT_APPLICABLE if is_unreadable or (planned is not None and corpus not in planned) else NOT_RUN


def _planned_corpora(system: System) -> set[str] | None:
    """Those on which a published system's profile gives it a score of its own, if that is known."""
    run = system.records[0].parameters
    if not system.is_published or run.profile not in built_in_profiles():
        return None
    return _plan(run.profile).get((system.key, run.label))


@cache
def _plan(profile: str) -> dict[tuple[SystemKey, str], set[str]]:
    corpora: dict[tuple[SystemKey, str], set[str]] = defaultdict(set)
    for run in (planned.parameters for planned in expand(load_profile(profile))):
        corpora[SystemKey.of(run), run.label].update(run.trains if len(run.trains) == 1 else run.tests)
    return dict(corpora)


def without_repeats(systems: Iterable[System]) -> list[System]:
    """A published view that reads no words is the same under every model, and is kept once."""
    kept: list[System] = []
    for system in systems:
        is_view = system.is_published and system.view != PLAIN
        if not (is_view and any(_is_repeated(system, other) for other in kept)):
            kept.append(system)
    return kept


def _is_repeated(system: System, other: System) -> bool:
    def evaluations(one: System) -> dict[object, list[Any]]:
        return {place: [evaluation for _, evaluation in one.results(place)] for place in one.seeds_by_place}

    return (system.key.task, system.label) == (other.key.task, other.label) and evaluations(system) == evaluations(
        other
    )


def beyond_ranking(name: str, metric: str, entrants: Sequence[Entrant], **options: Any) -> Iterator[Table | Folded]:
    """The table of the built-in corpora that are no part of the benchmark, if anybody was tested on one."""
    if corpora := [corpus for corpus in CORPORA if any(corpus in entrant.results for entrant in entrants)]:
        caption = (
            f"Beyond the benchmark: test {metric_name(metric)} in percent, with 95% intervals, on "
            f"{counted(len(corpora), 'corpus', 'corpora')} that no mean includes."
        )
        notes = {corpus: f"{CORPORA[corpus].language} {CORPORA[corpus].genre}" for corpus in corpora}
        yield from Ranking(f"{name}-beyond", caption, metric, corpora, notes=notes, **options).tables(entrants)


def is_users_contest(corpus: str, entrants: Iterable[Entrant]) -> bool:
    """Whether data outside the benchmark gets a table: a user has a system on it, and on the sample, an added one."""
    systems = [entrant.system for entrant in entrants]
    return any(system.key.task == EXTERNAL if corpus in SAMPLES else not system.is_published for system in systems)


def with_sample_warning(caption: str, corpus: str) -> str:
    return f"{caption} This is the built-in sample, so no score here is a finding." if corpus in SAMPLES else caption
