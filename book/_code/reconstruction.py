"""From the benchmark's score to ARIES's."""

from collections.abc import Iterator

from aries_lib.audit.settings import AUDIT, WAY
from aries_lib.metrics.intervals import Estimate
from book._code.audit import classifier_heading, classifier_name, classifiers_planned_for
from book._code.board import Board, SystemKey
from book._code.in_dataset import in_dataset_table
from book._code.markup import (
    InlineValues,
    Table,
    TableCell,
    TableRow,
    TextBlock,
    estimate_cell,
    percent,
)
from book._code.not_run import required, unless_not_run
from book._code.papers import aries_encoder_mean
from book._code.plots import Plot, forest_plot
from book._code.relations import ENCODER
from book._code.results import relations_board
from book._code.verdicts import gap_cell, shortfall

# Each step keeps those before it. It is a condition, and the metric that sums it up.
_STEPS = {
    "the benchmark": (WAY[0], "macro_f1"),
    "split by pair": (WAY[1], "macro_f1"),
    "all training pairs": (WAY[2], "macro_f1"),
    "no class weights": (WAY[3], "macro_f1"),
    "if macro-F1 per batch": (WAY[3], "batch_macro_f1"),
    "or weighted F1 per batch": (WAY[3], "batch_weighted_f1"),
}


def _steps(board: Board, system: SystemKey) -> list[Estimate]:
    return [board.measure(system, trial=condition).estimate(metric) for condition, metric in _STEPS.values()]


@unless_not_run
def way_plot(board: Board) -> Plot:
    classifiers = [system for system in classifiers_planned_for(board, WAY) if board.measure(system).is_whole]
    required(classifiers, "the whole way, on every corpus")
    series = {classifier_name(system): _steps(board, system) for system in classifiers}
    figure, axes = forest_plot(list(_STEPS), series, "reported figure (%)")
    papers_figure = 100 * aries_encoder_mean(board.corpora)
    axes.axvline(papers_figure, color="#222", linestyle="--", linewidth=1.2)
    axes.text(papers_figure - 0.6, -0.3, f"ARIES's figure: {papers_figure:.1f}", ha="right", va="top")
    axes.axhspan(len(WAY) - 0.5, len(_STEPS) - 0.5, color="#f0f0f0", zorder=0)
    alt = f"Dot plot of {len(_STEPS)} steps towards ARIES's {papers_figure:.1f}."
    for name, steps in series.items():
        alt += f" {name}: {', '.join(percent(step.value) for step in steps)}."
    caption = (
        f"Means over {', '.join(board.corpora)}, with 95% intervals. Each step keeps those above it. The two shaded "
        "rows are alternatives, and score the predictions of the row above them again. ARIES's figure is quoted from "
        "its Table 2, for RoBERTa-large."
    )
    return Plot(figure, alt, caption)


def _shortfalls(board: Board, system: SystemKey) -> list[Estimate]:
    """From the paper's figure: at the start, after the three steps, and then under each supposition."""
    start, _, _, *ends = _steps(board, system)
    return [shortfall(aries_encoder_mean(board.corpora), step) for step in (start, *ends)]


@unless_not_run
def _shortfall_cells(board: Board, system: SystemKey) -> list[TableCell]:
    return [gap_cell(gap) for gap in _shortfalls(board, system)]


def unexplained_table(board: Board) -> Table:
    classifiers = classifiers_planned_for(board, WAY)
    rows = [[classifier_heading(board, system), *_shortfall_cells(board, system)] for system in classifiers]
    header: TableRow = [
        "",
        TableCell("at the start", "the benchmark"),
        TableCell("after", "the three steps"),
        TableCell("if macro", "per batch"),
        TableCell("if weighted", "per batch"),
    ]
    papers_figure = percent(aries_encoder_mean(board.corpora), 1)
    caption = f"Points that stay unexplained: ARIES's {papers_figure} on these corpora minus ours, with 95% intervals."
    return Table(caption, header, rows, name="unexplained", metric="points of F1")


@unless_not_run
def unexplained_points(board: Board) -> InlineValues:
    """The main classifier's row of the table above."""
    system = board.main_system(AUDIT, trial=WAY[-1])
    start, after, if_macro, if_weighted = (percent(gap.value) for gap in _shortfalls(board, system))
    return InlineValues(
        classifier=classifier_name(system),
        corpora=len(board.corpora),
        start=start,
        after=after,
        if_macro=if_macro,
        if_weighted=if_weighted,
    )


# The steps profile's variants, after the benchmark's own runs.
_FINE_TUNED_STEPS = {
    "cpu": "the benchmark",
    "steps+pair-split": "split by pair",
    "steps+other-documents": "neutral pairs from other documents",
    "steps+all-pairs": "all training pairs",
}


def tables_of_closer_runs() -> Iterator[object]:
    """A table for each of the steps, reconstructed and paper profiles, if it has any record."""
    boards = {name: relations_board(label) for label, name in _FINE_TUNED_STEPS.items()}
    first, *later = boards.values()
    if any(board.records for board in later):
        rows = [
            [name, *(estimate_cell(board.measure(ENCODER, corpus)) for corpus in board.corpora)]
            for name, board in boards.items()
        ]
        caption = f"Test macro-F1 in percent of {ENCODER.name}, with 95% intervals. Each step keeps those above it."
        yield Table(caption, ["", *first.corpora], rows, name="fine-tuned-steps")
    for profile in ("reconstructed", "paper"):
        if (board := relations_board(profile)).records:
            yield TextBlock(f"The {profile} profile", "h3")
            yield in_dataset_table(board, paper=True)
