"""The plots of a single run."""

from collections.abc import Iterable, Sequence
from itertools import cycle

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.ticker import MaxNLocator

from aries_lib.metrics import Evaluation, SpanEvaluation
from aries_lib.names import short_name

# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE, ORANGE, GREY = "#0072B2", "#E69F00", "#777777"
COLOURS = (BLUE, ORANGE, "#009E73", "#CC79A7", "#56B4E9", "#D55E00", GREY)
_SUBSET_COLOURS = {"test": BLUE, "matched": ORANGE, "dev": GREY}


def plot_curve(curve: Sequence[dict[str, float]]) -> None:
    _, panels = plt.subplots(1, 2, figsize=(7, 2.6), layout="constrained")
    epochs, scores = [point["epoch"] for point in curve], [key for key in curve[0] if key.startswith("dev_")]
    panels[0].plot(epochs, [point["train_loss"] for point in curve], ".-", color=BLUE)
    for key, colour in zip(scores, cycle(COLOURS)):
        label = short_name(key.removeprefix("dev_span_f1_")).replace("$", r"\$")
        panels[1].plot(epochs, [point[key] for point in curve], ".-", color=colour, label=label)
    if len(scores) > 1:
        panels[1].legend(fontsize="x-small")
    titles = "training loss", f"development {'macro-F1' if 'dev_macro_f1' in scores else 'span F1'}"
    for axes, title in zip(panels, titles, strict=True):
        axes.set(xlabel="epoch", title=title)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    plt.show()


def plot_evaluations(evaluations: Iterable[Evaluation]) -> None:
    rows = list(evaluations)
    _, axes = plt.subplots(figsize=(7, 0.9 + 0.3 * len(rows)), layout="constrained")
    values = [own.scores["macro_f1"] for own in rows]
    bars = axes.barh(range(len(rows)), values, color=[_SUBSET_COLOURS[own.subset] for own in rows])
    axes.bar_label(bars, fmt="%.2f", padding=3)
    names = [f"{short_name(own.corpus)} {own.subset}{' *' * own.collapsed}" for own in rows]
    axes.set_yticks(range(len(rows)), names, parse_math=False)
    axes.set(xlim=(0, 1), xlabel="macro-F1" + " (* related or neutral only)" * any(own.collapsed for own in rows))
    axes.invert_yaxis()
    plt.show()


def plot_outcomes(evaluations: Iterable[SpanEvaluation]) -> None:
    """What became of the gold spans, and how many predicted ones touch none."""
    table = pd.DataFrame({f"{short_name(own.corpus)} {own.subset}": own.errors for own in evaluations}).T
    axes = table.plot.barh(stacked=True, color=list(COLOURS), figsize=(7, 1.4 + 0.3 * len(table)), xlabel="spans")
    axes.set_yticklabels(table.index, parse_math=False)
    axes.legend(ncols=4, loc="lower center", bbox_to_anchor=(0.5, 1), frameon=False)
    axes.invert_yaxis()
    plt.show()
