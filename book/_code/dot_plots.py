"""The plots that several chapters draw, with a row of dots for each name."""

import math
from collections.abc import Mapping, Sequence

import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from aries_lib.figures.colours import COLOURS
from aries_lib.figures.theme import MARKERS, MUTED, legend_above
from aries_lib.metrics.intervals import Estimate
from book._code.markup import percent
from book._code.not_run import NOT_RUN

# For each row's name, its two scores.
ScorePairs = Mapping[str, tuple[float, float]]


def _draw_dots(axes: Axes, dots: pd.DataFrame, labels: Sequence[str], unit: str) -> None:
    """Each of the `dots` has a `series`, a `value`, and its `row` among the labels."""
    count = dots["series"].nunique()
    style = {"hue": "series", "style": "series", "markers": list(MARKERS[:count]), "s": 50, "linewidth": 0}
    sns.scatterplot(dots, x="value", y="row", legend=count > 1, zorder=3, ax=axes, **style)
    if axes.get_legend():
        legend_above(axes, 2, handletextpad=0.1)
    axes.set_yticks(range(len(labels)), labels)
    axes.set(ylim=(len(labels) - 0.4, -0.6), xlabel=unit, ylabel="")
    axes.spines["left"].set_visible(False)
    axes.tick_params(left=False)


def draw_dumbbells(axes: Axes, scores: ScorePairs, end_names: tuple[str, str], title: str, unit: str) -> str:
    """Two scores for each row, joined by a bar. Returns the same in words, for the plot's alt text."""
    dots, sentences = [], []
    for row, (name, (first, second)) in enumerate(scores.items()):
        sentences.append(f"{name}: {percent(first)} {end_names[0]}, {percent(second)} {end_names[1]}.")
        if math.isnan(first + second):
            axes.text(50, row, NOT_RUN, color=MUTED, va="center", ha="center")
            continue
        dots += [(end_names[0], row, 100 * first), (end_names[1], row, 100 * second)]
        low, high = sorted([100 * first, 100 * second])
        axes.hlines(row, low, high, "#bbb", linewidth=2.5)
        for value, offset, side in ((low, -8, "right"), (high, 8, "left")):
            axes.annotate(f"{value:.0f}", (value, row), (offset, 0), textcoords="offset points", va="center", ha=side)
    _draw_dots(axes, pd.DataFrame(dots, columns=["series", "row", "value"]), list(scores), unit)
    axes.set_xlim(0, 90)
    axes.set_title(title, loc="left", fontweight="bold", fontsize=11, pad=26)
    return " ".join(sentences).replace("\n", " ")


def forest_plot(
    labels: Sequence[str], series: Mapping[str, Sequence[Estimate | None]], unit: str
) -> tuple[Figure, Axes]:
    """A row for each label, in which each series has a dot and its interval. A lone series has its figures too."""
    figure = Figure(figsize=(6.8, 1.2 + len(labels) * max(0.48, 0.14 + 0.13 * len(series))))
    axes = figure.subplots()
    has_figures = len(series) == 1
    if has_figures:
        axes.margins(x=0.14)  # room for the leftmost figure
    dots = []
    for place, (name, estimates) in enumerate(series.items()):
        offset = 0.6 * (place - (len(series) - 1) / 2) / len(series)
        for row, estimate in enumerate(estimates):
            if estimate:
                dots.append((name, row + offset, 100 * estimate.value))
                # The interval is from resampled documents, which seaborn never sees.
                axes.hlines(row + offset, 100 * estimate.low, 100 * estimate.high, COLOURS[place], linewidth=1.6)
                if has_figures:
                    text, end = percent(estimate.value), (100 * estimate.low, row)
                    axes.annotate(text, end, (-5, 0), textcoords="offset points", ha="right", va="center")
    _draw_dots(axes, pd.DataFrame(dots, columns=["series", "row", "value"]), labels, unit)
    return figure, axes


def mark_papers_figure(axes: Axes, name: str, score: float) -> None:
    axes.axvline(100 * score, color=MUTED, linestyle="--", linewidth=1.2)
    axes.text(100 * score, -0.7, f"{name}: {percent(score)}", ha="center")
