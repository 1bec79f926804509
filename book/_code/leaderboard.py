"""In-dataset scores, ranked. Only systems that were scored on the very same data share a table."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from aries_lib.corpora.registry import CORPORA, SAMPLES
from aries_lib.metrics import Evaluation, interval, paired_test
from aries_lib.names import short_name
from aries_lib.relations.runs import Record
from aries_lib.relations.settings import EXTERNAL
from book._code.markup import Cell, Paragraph, Row, Table, seeds_note
from book._code.verdicts import gap_cell


def leaderboard(records: Iterable[Record]) -> Iterator[Paragraph | Table]:
    """Of two records for one place, the first counts. The sample is shown only where a user has added to it."""
    boards: dict[tuple[str, ...], dict[tuple[str, str, str], dict[int, Evaluation]]] = defaultdict(dict)
    for record in records:
        own = record.parameters
        if evaluation := record.evaluation(own.train):
            data = own.train, own.split, record.data[own.train], ", ".join(evaluation.classes)
            boards[data].setdefault((own.task, own.model, own.label), {}).setdefault(own.seed, evaluation)
    order = {name: place for place, name in enumerate(CORPORA)}
    heading = None
    for (corpus, split, fingerprint, classes), systems in sorted(
        boards.items(), key=lambda item: (order.get(item[0][0], len(order)), item[0])
    ):
        if corpus in SAMPLES and not any(task == EXTERNAL for task, _, _ in systems):
            continue
        if corpus != heading:
            yield Paragraph(short_name(heading := corpus), "h2")
        caption = (
            f"Test macro-F1 in percent over {classes}, with 95% intervals. Split by {split}, fingerprint {fingerprint}."
            + " This is the built-in sample, so no score here is a finding." * (corpus in SAMPLES)
        )
        rows = _ranked({key: list(seeds.values()) for key, seeds in systems.items()})
        yield Table(caption, ["rank", "system", "macro-F1", "against the first"], rows, True, f"leaderboard-{corpus}")


def _ranked(systems: dict[tuple[str, str, str], list[Evaluation]]) -> list[Row]:
    estimates = {key: interval(seeds) for key, seeds in systems.items()}
    order = sorted(systems, key=lambda key: -estimates[key].value)
    rows: list[Row] = []
    for key in order:
        (task, model, profile), own, behind = key, estimates[key], Cell("")
        if key != order[0] and systems[key][0].test_set == systems[order[0]][0].test_set:
            behind = gap_cell(paired_test(systems[key], systems[order[0]]))
        system = (
            Cell(model, "added by a user")
            if task == EXTERNAL
            else Cell(short_name(model), f"{task}, {profile} profile, {seeds_note([len(systems[key])])}")
        )
        rank = 1 + sum(other.value > own.value for other in estimates.values())
        rows.append(
            [str(rank), system, Cell(f"{100 * own.value:.1f}", f"{100 * own.low:.1f}–{100 * own.high:.1f}"), behind]
        )
    return rows
