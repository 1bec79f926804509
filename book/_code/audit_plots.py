"""The audit's two pictures: one change at a time, and the way to the paper's figure."""

from collections.abc import Mapping, Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from aries_lib.figures.plots import COLOURS, GREY
from aries_lib.metrics.intervals import Estimate, interval
from book._code.audit_tables import CHANGES, STEPS, change_gap, changed_lines, paper_figure, way_lines
from book._code.markup import Paragraph, Picture, percent
from book._code.trial_board import TrialBoard
from book._code.verdicts import signed


def _forest(labels: Sequence[str], series: Mapping[str, Sequence[Estimate]], unit: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(6.8, 1.3 + len(labels) * (0.14 + 0.13 * len(series))), layout="constrained")
    axes = figure.subplots()
    for place, (name, estimates) in enumerate(series.items()):
        rows = [row + 0.6 * (place - (len(series) - 1) / 2) / len(series) for row in range(len(labels))]
        values, lows, highs = ([100 * getattr(own, key) for own in estimates] for key in ("value", "low", "high"))
        axes.hlines(rows, lows, highs, COLOURS[place], linewidth=1.6)
        axes.scatter(values, rows, 34, COLOURS[place], marker="oDs^"[place % 4], label=name, zorder=3)
    axes.set_yticks(range(len(labels)), labels)
    axes.set(ylim=(len(labels) - 0.5, -0.5), xlabel=unit)
    axes.legend(loc="lower left", bbox_to_anchor=(-0.02, 1), ncols=2, frameon=False, handletextpad=0.1)
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.tick_params(left=False)
    axes.grid(axis="x", color="#eee")
    axes.set_axisbelow(True)
    return figure, axes


def changes_plot(board: TrialBoard) -> Picture | Paragraph:
    series = {
        line.name: [gap for name in CHANGES if (gap := change_gap(line, name, line.corpora))]
        for line in changed_lines(board)
        if line.is_whole
    }
    if not series:
        return Paragraph("The audit was not run on every corpus.")
    figure, axes = _forest(list(CHANGES.values()), series, "change in macro-F1 (points)")
    axes.axvline(0, color=GREY, linewidth=1)
    alt = " ".join(
        f"{name}: "
        + "; ".join(f"{words} {signed(100 * gap.value)}" for words, gap in zip(CHANGES.values(), gaps, strict=True))
        + "."
        for name, gaps in series.items()
    )
    corpora = ", ".join(changed_lines(board)[0].corpora)
    caption = f"Each change against this study's protocol, as a mean over {corpora}, with 95% intervals."
    return Picture(figure, f"Dot plot of changes in points. {alt}", caption)


def way_plot(board: TrialBoard) -> Picture | Paragraph:
    lines = [line for line in way_lines(board) if line.is_whole]
    if not lines:
        return Paragraph("No reader has gone the whole way on every corpus.")
    series = {line.name: [interval(line.over(name), metric) for _, name, metric in STEPS] for line in lines}
    figure, axes = _forest([words for words, _, _ in STEPS], series, "reported figure (%)")
    theirs = 100 * paper_figure(lines[0].corpora)
    axes.axvline(theirs, color="#222", linestyle="--", linewidth=1.2)
    axes.text(theirs - 0.6, -0.3, f"ARIES's figure: {theirs:.1f}", ha="right", va="top")
    axes.axhspan(3.5, len(STEPS) - 0.5, color="#f0f0f0", zorder=0)
    alt = " ".join(f"{name}: {', '.join(percent(own.value) for own in steps)}." for name, steps in series.items())
    caption = (
        f"Means over {', '.join(lines[0].corpora)}, with 95% intervals. Each step keeps those above it. The two shaded "
        "rows are alternatives, and score the predictions of the row above them again. ARIES's figure is quoted from "
        "its Table 2, for RoBERTa-large."
    )
    return Picture(figure, f"Dot plot of {len(STEPS)} steps towards ARIES's {theirs:.1f}. {alt}", caption)
