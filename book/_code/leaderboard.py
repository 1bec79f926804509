"""In-dataset scores, ranked. Only systems that were scored on the very same data share a table."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from typing import NamedTuple

from aries_lib.corpora.registry import CORPORA, SAMPLES
from aries_lib.experiment.folders import published_folder
from aries_lib.metrics import Evaluation, interval, paired_test
from aries_lib.relations.runs import Record
from aries_lib.relations.settings import EXTERNAL
from aries_lib.relations.study import RelationStudy
from aries_lib.study import load_records
from book._code.markup import Table, TableCell, TableRow, TextBlock, counted, distinct_names, percent, with_commas
from book._code.results import book_records, users_folder
from book._code.verdicts import gap_cell


class RankedData(NamedTuple):
    """What the systems of one table have in common."""

    corpus: str
    split: str
    fingerprint: str
    classes: str


class Entrant(NamedTuple):
    """What tells one row of a table from another."""

    task: str
    model: str
    label: str
    variant: str


def ranked_records() -> list[Record]:
    """The book's records, the systems that the user has added, and the published ones to set those against."""
    folder = users_folder()
    users_records = load_records(folder) if folder else []
    added = [record for record in users_records if record.parameters.task == EXTERNAL]
    rivals = load_records() if added and published_folder().is_dir() else []
    return [*book_records(RelationStudy.name), *added, *rivals]


def leaderboard(records: Iterable[Record]) -> Iterator[TextBlock | Table]:
    """A heading for each corpus, and its tables. The sample is shown only where a user has added to it."""
    rankings = {
        data: entrants
        for data, entrants in _rankings(records).items()
        if data.corpus not in SAMPLES or any(entrant.task == EXTERNAL for entrant in entrants)
    }
    places = {corpus: place for place, corpus in enumerate(CORPORA)}
    in_order = sorted(rankings, key=lambda data: (places.get(data.corpus, len(places)), data))
    names = distinct_names(data.corpus for data in in_order)
    header = ["rank", "system", "macro-F1", "against the first"]
    for corpus, its_data in groupby(in_order, key=lambda data: data.corpus):
        yield TextBlock(names[corpus], "h2")
        for data in its_data:
            yield Table(_caption(data), header, _rows(rankings[data]), prose=True, name=f"leaderboard-{names[corpus]}")


def _rankings(records: Iterable[Record]) -> dict[RankedData, dict[Entrant, dict[int, Evaluation]]]:
    """Each entrant's evaluations, by seed. Of two records for one place, the first counts."""
    rankings: dict[RankedData, dict[Entrant, dict[int, Evaluation]]] = defaultdict(lambda: defaultdict(dict))
    for record in records:
        run = record.parameters
        if evaluation := record.evaluation(run.train):
            data = RankedData(run.train, run.split, record.data[run.train], ", ".join(evaluation.classes))
            entrant = Entrant(run.task, run.model, run.label, run.variant)
            rankings[data][entrant].setdefault(run.seed, evaluation)
    return rankings


def _caption(data: RankedData) -> str:
    caption = (
        f"Test macro-F1 in percent over {data.classes}, with 95% intervals. "
        f"Split by {data.split}, fingerprint {data.fingerprint}."
    )
    if data.corpus in SAMPLES:
        caption += " This is the built-in sample, so no score here is a finding."
    return caption


def _rows(entrants: Mapping[Entrant, Mapping[int, Evaluation]]) -> list[TableRow]:
    seeds = {entrant: list(by_seed.values()) for entrant, by_seed in entrants.items()}
    estimates = {entrant: interval(seeds[entrant]) for entrant in entrants}
    ranked = sorted(entrants, key=lambda entrant: -estimates[entrant].value)
    first = ranked[0]
    model_names = distinct_names(entrant.model for entrant in entrants if entrant.task != EXTERNAL)
    rows: list[TableRow] = []
    for entrant in ranked:
        estimate = estimates[entrant]
        rank = 1 + sum(other.value > estimate.value for other in estimates.values())
        if entrant.task == EXTERNAL:
            system = TableCell(entrant.model, with_commas("added by a user", entrant.variant))
        else:
            note = f"{entrant.task}, {entrant.label} profile, {counted(len(seeds[entrant]), 'seed')}"
            system = TableCell(model_names[entrant.model], note)
        score = TableCell(percent(estimate.value, 1), f"{percent(estimate.low, 1)}–{percent(estimate.high, 1)}")
        can_be_paired = entrant != first and seeds[entrant][0].test_set == seeds[first][0].test_set
        rows.append(
            [str(rank), system, score, gap_cell(paired_test(seeds[entrant], seeds[first])) if can_be_paired else ""]
        )
    return rows
