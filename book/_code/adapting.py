"""What a new genre costs in labelled text: a parser learns from a growing share of it, afresh or with a head start."""

from collections.abc import Sequence
from itertools import product

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from aries_lib.figures.theme import MARKERS
from aries_lib.studies import AuditStudy
from book._code.board import Measurement, joined
from book._code.documents import WHOLE, main_linker
from book._code.markup import NOT_APPLICABLE, InlineValues, RowGroup, Table, TableLine, estimate_cell, percent
from book._code.new_genres import parser_for, unadapted_parser
from book._code.not_run import NotRunNotice, required, unless_not_run
from book._code.plots import Plot, draw_lines, share_legend
from book._code.results import NEW_GENRES, adapting_board
from book._code.verdicts import comparison, difference_cell

HEAD_START, AFRESH = "head-start", "afresh"
_STARTS = {HEAD_START: "with a head start", AFRESH: "afresh"}
# In percent of the training documents. Only a parser with a head start can answer after none.
SHARES = (0, 6, 12, 25, 50, 100)
_SUBSETS = {"macro-F1": "test", "link F1": WHOLE}


def adapted(start: str, share: int, corpus: str, subset: str) -> Measurement:
    if share == 0:
        return unadapted_parser(corpus, subset) if start == HEAD_START else Measurement("a parser without training")
    variant = f"{start}-{share}" if share < 100 else start.removeprefix(AFRESH)
    return adapting_board(variant).measure(parser_for(corpus), corpus, subset=subset)


def _overall(start: str, share: int) -> Measurement:
    return joined(adapted(start, share, corpus, WHOLE) for corpus in NEW_GENRES)


def against_afresh(start: str, share: int, afresh_share: int) -> InlineValues | NotRunNotice:
    """In mean link F1: one start with its share of the text, against starting afresh with another share."""
    return comparison(_overall(start, share), _overall(AFRESH, afresh_share))


def _linear_rival(corpora: str | Sequence[str] = NEW_GENRES) -> Measurement:
    """It counts words and sees where the units stand, and may learn from all the labelled text."""
    board = adapting_board(study=AuditStudy.name)
    return board.measure(main_linker(board), corpora, subset=WHOLE)


def against_linear_rival(share: int) -> InlineValues | NotRunNotice:
    """In mean link F1, with a head start."""
    return comparison(_overall(HEAD_START, share), _linear_rival())


def gains_table() -> Table:
    shares = SHARES[1:]
    head_start, afresh = ([_overall(start, share) for share in shares] for start in (HEAD_START, AFRESH))
    rows: list[TableLine] = [
        ["afresh, with as much text", *map(difference_cell, head_start, afresh)],
        ["afresh, with twice as much", *map(difference_cell, head_start, afresh[1:]), NOT_APPLICABLE],
    ]
    caption = (
        "Link F1 with a head start, minus that of starting afresh, in points with 95% intervals. Each is a mean over "
        "the three corpora, and a column is the share of the text that the parser with a head start had."
    )
    return Table(caption, ["against", *(f"{share}%" for share in shares)], rows, name="head-start-gains")


def scores_table() -> Table:
    rows: list[TableLine] = []
    for (score, subset), corpus in product(_SUBSETS.items(), NEW_GENRES):
        rows.append(RowGroup(f"{score} on {corpus}"))
        for start, name in _STARTS.items():
            shares = [share for share in SHARES if share or start == HEAD_START]
            cells = {share: estimate_cell(adapted(start, share, corpus, subset)) for share in shares}
            rows.append([name, *(cells.get(share, NOT_APPLICABLE) for share in SHARES)])
        if subset == WHOLE:
            rival = estimate_cell(_linear_rival(corpus))
            rows.append(["a linear classifier", *[NOT_APPLICABLE] * (len(SHARES) - 1), rival])
    caption = "Test scores in percent, with 95% intervals, by the share of the labelled text that a parser learnt from."
    return Table(caption, ["", *(f"{share}%" for share in SHARES)], rows, name="adapting")


def _draw_curves(axes: Axes, corpus: str, subset: str) -> None:
    points = list(product(_STARTS, SHARES))
    scores = [100 * adapted(start, share, corpus, subset).mean() for start, share in points]
    places, lines = [SHARES.index(share) for _, share in points], [_STARTS[start] for start, _ in points]
    draw_lines(axes, places, scores, lines, markers=list(MARKERS[:2]))
    axes.set_xticks(range(len(SHARES)), map(str, SHARES))


def _panels(is_wide: bool) -> Figure:
    """A panel for each score and corpus. A phone has a row for each corpus."""
    figure = Figure(figsize=(7, 4.6) if is_wide else (4.4, 6))
    shape = (len(_SUBSETS), len(NEW_GENRES))
    panels = figure.subplots(*(shape if is_wide else shape[::-1]), sharex=True, sharey=True)
    in_order = panels.flat if is_wide else panels.T.flat
    for axes, ((score, subset), corpus) in zip(in_order, product(_SUBSETS.items(), NEW_GENRES), strict=True):
        _draw_curves(axes, corpus, subset)
        axes.set_title(f"{corpus}: {score}", size=10)
        axes.set_ylim(0, 100)
    figure.supylabel("score (%)", size=10)
    figure.supxlabel("labelled text (% of the training documents)", size=10)
    share_legend(figure, len(_STARTS))
    return figure


@unless_not_run
def adapting_plot() -> Plot:
    means = {(start, share): _overall(start, share) for start, share in product(_STARTS, SHARES)}
    whole = {point: scores.mean() for point, scores in means.items() if scores.is_whole}
    required([share for _, share in whole if share], "a parser that learns from the new genres")
    said = "; ".join(f"{_STARTS[start]} on {share}%, {percent(score)}" for (start, share), score in whole.items())
    caption = "A parser's test scores as it gets more labelled text of a new genre. Each step doubles the text."
    return Plot(_panels(True), f"Line plots by corpus. Mean link F1: {said}.", caption, scores_table(), _panels(False))
