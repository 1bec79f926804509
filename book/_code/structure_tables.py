"""Links in whole documents."""

from aries_lib.audit.settings import BENCHMARK, STRUCTURE
from aries_lib.labels import NEUTRAL
from aries_lib.metrics import Evaluation, LinkEvaluation, interval
from aries_lib.metrics.intervals import AnyEvaluation
from aries_lib.views import PLAIN, POSITION_ONLY, TEXT_ONLY
from book._code.board import whole
from book._code.markup import NOT_RUN, Cell, Paragraph, Row, Table, estimate_cell, percent
from book._code.trial_board import Line, TrialBoard
from book._code.verdicts import plain_comparison

WHOLE = "whole"
_ROWS = {
    (BENCHMARK, "test"): Cell("benchmark's reader", "on the benchmark's pairs"),
    (BENCHMARK, WHOLE): Cell("benchmark's reader", "on whole documents"),
    (TEXT_ONLY, WHOLE): Cell("text only", "calibrated"),
    (POSITION_ONLY, WHOLE): Cell("position only", "calibrated"),
    (PLAIN, WHOLE): Cell("text and position", "calibrated"),
}
_METRICS = {"link_f1": "Link F1", "labelled_link_f1": "Labelled-link F1"}


def _as_links(own: AnyEvaluation) -> AnyEvaluation:
    """Labelled pairs, counted as links are."""
    if not isinstance(own, Evaluation):
        return own
    related = [label != NEUTRAL for label in own.labels]
    counts = [
        (
            int((both := one[related][:, related]).sum()),
            int(both.trace()),
            int(one[:, related].sum()),
            int(one[related].sum()),
        )
        for one in own.confusions
    ]
    return LinkEvaluation(
        corpus=own.corpus, pairs=own.pairs, beyond=0, scores={}, predicted=own.predicted, counts=counts
    )


def _links(line: Line, trial: str, subset: str) -> list[list[AnyEvaluation]]:
    return [list(map(_as_links, line.cell(name, trial, subset))) for name in line.corpora]


def link_f1(line: Line, trial: str, subset: str = WHOLE, metric: str = "link_f1") -> float | None:
    return interval(own, metric).value if (own := whole(_links(line, trial, subset))) else None


def samples_table(board: TrialBoard) -> Table:
    line = board.main(STRUCTURE, subset=WHOLE)
    rows: list[Row] = []
    for name in line.corpora:
        own = next(iter(line.cell(name, subset=WHOLE)), None)
        if not isinstance(own, LinkEvaluation):
            rows.append([name, *[NOT_RUN] * 5])
            continue
        links, pairs = sum(gold for *_, gold in own.counts), len(own.predicted)
        shares = (links - own.beyond) / pairs, own.beyond / links
        rows.append([name, *(f"{count:,}" for count in (len(own.counts), pairs, links)), *map(percent, shares)])
    header: Row = ["", "documents", "pairs", "links", Cell("linked", "% of pairs"), Cell("beyond reach", "% of links")]
    return Table("The whole test documents. A link beyond the window counts as missed.", header, rows, name="documents")


def links_table(line: Line, metric: str) -> Table | Paragraph:
    if not line.records:
        return Paragraph(f"{line.name} was not run on whole documents.")
    rows: list[Row] = []
    for (trial, subset), heading in _ROWS.items():
        cells = _links(line, trial, subset)
        shown = [estimate_cell(own, metric) for own in cells]
        shown = [
            Cell(cell.text, "one document") if own and len(own[0].counts) == 1 else cell
            for cell, own in zip(shown, cells, strict=True)
        ]
        rows.append([heading, *shown, estimate_cell(whole(cells), metric)])
    caption = f"{_METRICS[metric]} in percent, with 95% intervals. The reader is {line.name}, {line.heading.note}."
    return Table(caption, ["", *line.corpora, "mean"], rows, name=f"{metric}-{line.name}")


def benchmark_fall(board: TrialBoard) -> Paragraph:
    line = board.main(STRUCTURE, subset=WHOLE)
    values = [
        link_f1(line, BENCHMARK, subset, own) for own in ("link_f1", "link_precision") for subset in ("test", WHOLE)
    ]
    if None in values:
        return Paragraph("Whole structures were not run on every corpus.")
    return Paragraph(
        "The benchmark's reader has a link F1 of {} on the benchmark's pairs, and {} on whole documents. Of every "
        "hundred links that it draws, {} are right there, and {} here.".format(*map(percent, values))
    )


def text_gain(board: TrialBoard) -> Paragraph:
    line = board.main(STRUCTURE, subset=WHOLE)
    both, position = (line.over(trial, WHOLE) for trial in (PLAIN, POSITION_ONLY))
    return plain_comparison(both, position, "“text and position”", "“position only”", seeded=line.fine_tuned)
