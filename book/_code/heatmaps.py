"""Macro-F1 by training and test corpus: ours, and the paper's."""

import numpy as np
import seaborn as sns
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from numpy.typing import NDArray

from aries_lib.names import short_name
from book._code.board import Board, SystemKey
from book._code.markup import COLLAPSED_NOTE, NOT_RUN, Paragraph, Picture, percent
from book._code.paper import paper_matrix, paper_scores

# Every heatmap has this one scale.
_COLOUR_RANGE = 10, 90


def heatmap(board: Board, system: SystemKey) -> Picture | Paragraph:
    names = board.columns(system)
    values = np.array([[board.score(system, train, test) for test in names] for train in names], dtype=float)
    if np.isnan(values).all():
        return Paragraph(f"{system} was not run in these results.")
    starred = [[any(own.collapsed for own in board.cell(system, train, test)) for test in names] for train in names]
    return _draw(values, starred, names, str(system), f"{system}, {board.profile} profile.")


def paper_heatmap(board: Board, system: SystemKey) -> Picture | Paragraph:
    """The paper's figures for the same task and architecture."""
    names, architecture = board.columns(system), board.architectures[system]
    matrix = paper_matrix(system.task, architecture, names)
    if matrix is None:
        return Paragraph(f"The paper gives no cross-dataset cells for {system.task}.")
    model = paper_scores(system.task, architecture, "ID")[0]
    starred = [["amp" in (train, test) for test in names] for train in names]
    title = f"ARIES's figures: {model}, {system.task}"
    return _draw(matrix.to_numpy(dtype=float), starred, names, title, f"{title}, from its tables. Not our runs.")


def _draw(
    values: NDArray[np.float64], starred: list[list[bool]], names: list[str], title: str, caption: str
) -> Picture:
    figure = Figure(figsize=(3 + 0.48 * len(names), 1.9 + 0.42 * len(names)), layout="constrained")
    axes = figure.subplots()
    sns.heatmap(
        100 * values,
        ax=axes,
        annot=np.char.add(np.char.mod("%.0f", 100 * values), np.where(starred, "*", "")),
        fmt="",
        cmap="viridis",
        vmin=_COLOUR_RANGE[0],
        vmax=_COLOUR_RANGE[1],
        linewidths=1,
        cbar_kws={"label": "macro-F1 (%)"},
    )
    for row, column in np.argwhere(np.isnan(values)):
        axes.text(column + 0.5, row + 0.5, NOT_RUN.replace(" ", "\n"), ha="center", va="center", size=8, color="#555")
    for index in range(len(names)):
        axes.add_patch(Rectangle((index + 0.04, index + 0.04), 0.92, 0.92, fill=False, edgecolor="#D55E00", lw=2))
    ticks, labels = np.arange(len(names)) + 0.5, list(map(short_name, names))
    axes.set_xticks(ticks, labels, rotation=35, ha="right", rotation_mode="anchor", parse_math=False)
    axes.set_yticks(ticks, labels, rotation=0, parse_math=False)
    axes.set(xlabel="tested on", ylabel="trained on")
    axes.set_title(title, parse_math=False, size=min(12, 110 * figure.get_figwidth() / len(title)))

    diagonal = np.eye(len(names), dtype=bool)
    on, off = (
        None if np.isnan(own).any() or not own.size else own.mean() for own in (values[diagonal], values[~diagonal])
    )
    alt = (
        f"Heatmap of macro-F1 by training and test corpus. {title}. "
        f"Mean on the diagonal: {percent(on)}. Mean off it: {percent(off)}."
    )
    return Picture(
        figure, alt, f"{caption} The outlined cells are in-dataset. {COLLAPSED_NOTE * bool(np.any(starred))}"
    )
