"""The plots of the two chapters on components."""

from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from aries_lib.components.settings import FINETUNE, MTL, NUDGE, STL
from aries_lib.corpora.registry import CONLL, SIZES
from aries_lib.figures.plots import COLOURS, GREY
from aries_lib.names import short_name
from book._code.board import SystemKey
from book._code.markup import Paragraph, Picture, percent
from book._code.tagging_board import ELMO_RUNGS, LADDER, LARGEST, TaggingBoard

_MARKERS = "os^Dv"
_LINES: dict[str, Literal["-", "--"]] = {STL: "-", MTL: "--"}
_NUDGED = {"span_f1": "span F1", "tag_f1": "tag F1", "overlap_f1": "overlap F1"}
_NOTHING = Paragraph("No tagger was run in these results, so there is nothing to draw.")


def _rungs(board: TaggingBoard) -> Iterator[tuple[str, dict[str, str]]]:
    """Each rung that was run, with a colour and a marker that are its own in every plot."""
    for rung, colour, marker in zip((*LADDER, *ELMO_RUNGS), COLOURS, _MARKERS, strict=False):
        if any(system.model == rung for system in board.systems):
            yield rung, {"color": colour, "marker": marker}


def _draw_sizes(axes: Axes, scores: Sequence[float | None], task: str, style: dict[str, str]) -> None:
    values, filling = 100 * np.array(scores, dtype=float), style["color"] if task == STL else "white"
    (line,) = axes.plot(list(SIZES.values()), values, _LINES[task], markersize=4.5, markerfacecolor=filling)
    line.set(**style)
    axes.set_xticks(list(SIZES.values()), list(SIZES))
    axes.grid(axis="y", color="#e5e5e5")
    axes.spines[["top", "right"]].set_visible(False)


def _legend(board: TaggingBoard) -> list[Line2D]:
    rungs = [Line2D([], [], label=rung, color=own["color"], marker=own["marker"]) for rung, own in _rungs(board)]
    return [*rungs, *(Line2D([], [], color="black", linestyle=line, label=task) for task, line in _LINES.items())]


def sizes_plot(board: TaggingBoard) -> Picture | Paragraph:
    """The counterpart of Joshi et al.'s Figure 1."""
    if not list(_rungs(board)):
        return _NOTHING
    figure = Figure(figsize=(7, 5.2), layout="constrained")
    panels = figure.subplots(2, 3, sharex=True, sharey=True)
    for axes, corpus in zip(panels.flat, board.corpora, strict=False):
        for rung, style in _rungs(board):
            for task in _LINES:
                _draw_sizes(axes, [board.score(SystemKey(task, rung), corpus, size) for size in SIZES], task, style)
        axes.set(title=corpus, ylim=(0, 80))
    for axes in panels[:, 0]:
        axes.set_ylabel("span F1 (%)")
    panels[1, 1].set_xlabel("training words")
    figure.legend(handles=_legend(board), loc="outside upper center", ncols=5, frameon=False)
    top = SystemKey(STL, LADDER[-1])
    ends = ", ".join(f"{name} {percent(board.score(top, name))}" for name in board.corpora)
    alt = f"Span F1 against training size, a panel for each corpus. At {LARGEST}, {top} has: {ends}."
    return Picture(figure, alt, f"Test span F1 by training size, {board.profile} profile. A missing point was not run.")


def means_plot(board: TaggingBoard) -> Picture | Paragraph:
    """The counterpart of Joshi et al.'s Figure 2, on the full range as there."""
    if not list(_rungs(board)):
        return _NOTHING
    figure = Figure(figsize=(6.4, 3.8), layout="constrained")
    axes = figure.subplots()
    for rung, style in _rungs(board):
        for task in _LINES:
            _draw_sizes(axes, [board.mean_score(SystemKey(task, rung), size) for size in SIZES], task, style)
    top = SystemKey(STL, LADDER[-1])
    if control := board.score(top, CONLL):
        axes.axhline(100 * control, color=GREY, linestyle=":")
        axes.text(SIZES["1k"], 100 * control + 2, f"named entities, from {LARGEST} words", color="#444")
    axes.set(ylim=(0, 100), xlabel="training words", ylabel="mean span F1 (%)")
    figure.legend(handles=_legend(board), loc="outside right center", frameon=False)
    steps = ", ".join(f"{percent(board.mean_score(top, size))} at {size}" for size in SIZES)
    alt = f"Mean span F1 against training size. {top} has {steps}. On named entities it has {percent(control)}."
    return Picture(figure, alt, f"Test span F1, as a mean over the corpora, {board.profile} profile.")


def both_scores_plot(board: TaggingBoard) -> Picture | Paragraph:
    if not (points := board.points()):
        return _NOTHING
    figure = Figure(figsize=(6.2, 4.6), layout="constrained")
    axes = figure.subplots()
    for corpus, colour, marker in zip(board.corpora, COLOURS, "os^DvP", strict=False):
        own = [point for point in points if point.corpus == corpus]
        spans, tags = ([100 * point.score(metric) for point in own] for metric in ("span_f1", "tag_f1"))
        axes.scatter(spans, tags, 22, colour, marker=marker, alpha=0.85, linewidths=0, label=corpus)
    axes.axline((0, 0), slope=1, color=GREY, linewidth=1, zorder=0)
    axes.text(3, 76, "tag F1 is higher", color="#444")
    axes.text(77, 3, "span F1 is higher", color="#444", ha="right")
    axes.set(xlim=(0, 80), ylim=(0, 80), xlabel="span F1 (%)", ylabel="tag F1 (%)", aspect="equal")
    figure.legend(loc="outside right center", frameon=False)
    above = sum(point.score("tag_f1") > point.score("span_f1") for point in points)
    alt = f"Tag F1 against span F1. Of {len(points)} points, {above} lie above the diagonal, where tag F1 is higher."
    tasks = ", ".join(task for task in (STL, MTL, FINETUNE) if any(own.system.task == task for own in points))
    return Picture(figure, alt, f"Both scores of the same test predictions: each corpus, size and model of {tasks}.")


def nudging_plot(board: TaggingBoard) -> Picture | Paragraph:
    records = [own for name in board.corpora for own in board.runs(SystemKey(NUDGE, "gold"), name)[:1]]
    if not records:
        return Paragraph("The boundaries were not nudged in these results.")
    curves = pd.concat(pd.DataFrame(record.curve) for record in records)
    figure = Figure(figsize=(7, 3.3), layout="constrained")
    left, right = figure.subplots(1, 2, sharey=True)
    by_share, by_words = curves[curves["words"] == 1], curves[curves["share"] == 1]
    for axes, rows, column, scale in ((left, by_share, "share", 100), (right, by_words, "words", 1)):
        for (metric, name), colour, marker in zip(_NUDGED.items(), COLOURS, _MARKERS, strict=False):
            own = 100 * rows.groupby(column)[metric].agg(["mean", "min", "max"])
            axes.fill_between(scale * own.index, own["min"], own["max"], color=colour, alpha=0.2, linewidth=0)
            axes.plot(scale * own.index, own["mean"], color=colour, marker=marker, markersize=4, label=name)
        axes.spines[["top", "right"]].set_visible(False)
    left.set(xlabel="spans that end one word off (%)", ylabel="score (%)", ylim=(-3, 103))
    right.set(xlabel="words by which every span is off")
    figure.legend(*left.get_legend_handles_labels(), loc="outside upper center", ncols=3, frameon=False)
    last = by_words[by_words["words"] == 1].mean()
    ends = ", ".join(f"{name} {percent(last[metric])}" for metric, name in _NUDGED.items())
    names = ", ".join(short_name(record.parameters.train) for record in records)
    return Picture(
        figure,
        f"Scores as gold spans are nudged. With every span one word off: {ends}.",
        f"The gold development spans, scored after nudging. Lines are means, and bands run over {names}.",
    )
