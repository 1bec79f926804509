"""Relations across corpora."""

import math

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from numpy.typing import NDArray

from book._code.board import Board, SystemKey
from book._code.markup import (
    COLLAPSED_NOTE,
    NOT_APPLICABLE,
    NOT_GIVEN,
    Table,
    TableEntry,
    TableRow,
    TextBlock,
    distinct_names,
    estimate_cell,
    mean_cell,
    percent,
)
from book._code.not_run import NOT_RUN, required, unless_not_run
from book._code.papers import COLLAPSED_CORPUS, CROSS_DATASET, IN_DATASET, aries_matrix, aries_row
from book._code.plots import Plot
from book._code.relations import (
    from_one_corpus,
    measure_in,
    models,
    paper_cell,
    paper_heading,
    system_heading,
    systems_table,
)

# Every heatmap has this one scale, in percent. From the last figure up, a cell is light enough for black text.
_LOWEST, _HIGHEST, _LIGHT = 10, 90, 60


@unless_not_run
def heatmap(board: Board, system: SystemKey) -> Plot:
    """Macro-F1 by training and test corpus."""
    corpora = board.columns(system)
    cells = [[board.measure(system, test, train=train) for test in corpora] for train in corpora]
    required([cell for row in cells for cell in row if cell.is_whole], str(system))
    scores = np.array([[cell.mean() for cell in row] for row in cells])
    stars = np.array([[cell.is_collapsed for cell in row] for row in cells])
    return _heatmap_plot(scores, stars, corpora, str(system), f"{system}, {board.label} profile.")


def paper_heatmap(board: Board, system: SystemKey) -> Plot | TextBlock:
    """The paper's figures for the same task and architecture."""
    corpora = board.columns(system)
    architecture = board.architectures[system]
    matrix = aries_matrix(system.task, architecture, corpora)
    if matrix is None:
        return TextBlock(f"The paper gives no cross-dataset cells for {system.task}.")
    stars = np.array([[COLLAPSED_CORPUS in (train, test) for test in corpora] for train in corpora])
    title = f"ARIES's figures: {aries_row(system.task, architecture, IN_DATASET).model}, {system.task}"
    return _heatmap_plot(
        matrix.to_numpy(dtype=float), stars, corpora, title, f"{title}, from its tables. Not our runs."
    )


def _heatmap_plot(
    scores: NDArray[np.float64], stars: NDArray[np.bool_], corpora: list[str], title: str, caption: str
) -> Plot:
    """`scores` and `stars` have the shape (training corpus, test corpus)."""
    labels = list(distinct_names(corpora).values())
    room_for_labels = 0.09 * max(0, max(map(len, labels)) - 8)
    size = 3 + 0.48 * len(corpora) + room_for_labels, 1.9 + 0.42 * len(corpora) + room_for_labels / 2
    figure = Figure(figsize=size, layout="constrained")
    axes = figure.subplots()
    mesh = axes.pcolormesh(100 * scores, cmap="viridis", vmin=_LOWEST, vmax=_HIGHEST, edgecolors="white", linewidth=1)
    figure.colorbar(mesh, label="macro-F1 (%)").outline.set_linewidth(0)
    for (row, column), score in np.ndenumerate(scores):
        if math.isnan(score):
            text, colour, font_size = NOT_RUN.replace(" ", "\n"), "#555", 8
        else:
            text = f"{percent(score)}*" if stars[row, column] else percent(score)
            colour, font_size = "black" if 100 * score >= _LIGHT else "white", 10
        # Leaving the cells' text out of the layout spares measuring it.
        axes.text(
            column + 0.5, row + 0.5, text, ha="center", va="center", size=font_size, color=colour, in_layout=False
        )
    for place in range(len(corpora)):
        axes.add_patch(Rectangle((place + 0.04, place + 0.04), 0.92, 0.92, fill=False, edgecolor="#D55E00", lw=2))
    ticks = np.arange(len(corpora)) + 0.5
    axes.set_xticks(ticks, labels, rotation=35, ha="right", rotation_mode="anchor", parse_math=False)
    axes.set_yticks(ticks, labels, parse_math=False)
    axes.set(xlabel="tested on", ylabel="trained on", ylim=(len(corpora), 0))
    axes.spines[:].set_visible(False)
    axes.set_title(title, parse_math=False, size=min(12, 110 * figure.get_figwidth() / len(title)))

    is_diagonal = np.eye(len(corpora), dtype=bool)
    mean_off_diagonal = scores[~is_diagonal].mean() if len(corpora) > 1 else math.nan
    alt = (
        f"Heatmap of macro-F1 by training and test corpus. {title}. "
        f"Mean on the diagonal: {percent(scores[is_diagonal].mean())}. Mean off it: {percent(mean_off_diagonal)}."
    )
    caption += " The outlined cells are in-dataset."
    return Plot(figure, alt, f"{caption} {COLLAPSED_NOTE}" if stars.any() else caption)


@unless_not_run
def cross_dataset_table(board: Board) -> Table:
    def cells_of(system: SystemKey) -> list[TableEntry]:
        cells = [
            mean_cell(from_one_corpus(board, system, train)) if train in board.columns(system) else NOT_APPLICABLE
            for train in board.corpora
        ]
        return [*cells, mean_cell(measure_in(board, system, "cross-dataset"))]

    caption = f"Mean macro-F1 in percent on the other corpora, by training corpus, {board.label} profile."
    return systems_table(board, cells_of, caption, "cross-dataset", CROSS_DATASET)


@unless_not_run
def trained_on_table(board: Board, train: str) -> Table:
    """One row of each heatmap, for the systems that have it."""
    systems = [system for system in models(board) if board.runs(system, train)]
    tests = [corpus for corpus in board.corpora if corpus != train]
    rows: list[TableRow] = []
    for system in required(systems, f"the {board.label} profile, on {train}"):
        cells = [
            estimate_cell(board.measure(system, test, train=train)) if test in board.columns(system) else NOT_APPLICABLE
            for test in tests
        ]
        rows.append([system_heading(board, system), *cells, mean_cell(from_one_corpus(board, system, train))])
        rows.append(_papers_row(board, system, train, tests))
    caption = (
        f"Macro-F1 in percent after training on {train}, by test corpus, {board.label} profile, with 95% intervals "
        "from resampling documents. ARIES's means are from its Table 2."
    )
    return Table(caption, ["", *tests, "mean"], rows, name=f"trained-on-{train}")


def _papers_row(board: Board, system: SystemKey, train: str, tests: list[str]) -> TableRow:
    architecture = board.architectures[system]
    papers_model, means = aries_row(system.task, architecture, CROSS_DATASET)
    matrix = aries_matrix(system.task, architecture, board.columns(system))
    if matrix is None:
        cells = [NOT_GIVEN for _ in tests]
    else:
        scores = {test: matrix[test][train] for test in matrix.columns}
        cells = [paper_cell(scores, test) for test in tests]
    return [paper_heading(system, papers_model), *cells, percent(means[train])]
