"""The plots of a single run."""

from collections.abc import Iterable, Sequence
from itertools import cycle

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.ticker import MaxNLocator

from aries_lib.figures.colours import BLUE as BLUE
from aries_lib.figures.colours import COLOURS as COLOURS
from aries_lib.figures.colours import GREY as GREY
from aries_lib.figures.colours import ORANGE as ORANGE
from aries_lib.figures.colours import colour_of
from aries_lib.metrics import Evaluation, SpanEvaluation
from aries_lib.names import short_name


def plot_curve(curve: Sequence[dict[str, float]]) -> None:
    """Draw the training loss and the development score, epoch by epoch.

    Args:
        curve: What `fit` or `fit_tagger` returned, or a record's `curve`.

    Example:
        >>> plot_curve([{"epoch": 1, "train_loss": 0.9, "dev_macro_f1": 0.4}])
    """
    _, (loss_axes, score_axes) = plt.subplots(1, 2, figsize=(7, 2.6), layout="constrained")
    epochs = [point["epoch"] for point in curve]
    scores = [key for key in curve[0] if key.startswith("dev_")]
    loss_axes.plot(epochs, [point["train_loss"] for point in curve], ".-", color=BLUE)
    for key, colour in zip(scores, cycle(COLOURS)):
        label = short_name(key.removeprefix("dev_span_f1_")).replace("$", r"\$")
        score_axes.plot(epochs, [point[key] for point in curve], ".-", color=colour, label=label)
    if len(scores) > 1:
        score_axes.legend(fontsize="x-small")
    loss_axes.set_title("training loss")
    score_axes.set_title("development macro-F1" if "dev_macro_f1" in scores else "development span F1")
    for axes in (loss_axes, score_axes):
        axes.set_xlabel("epoch")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    plt.show()


def plot_evaluations(evaluations: Iterable[Evaluation]) -> None:
    """Draw a bar of macro-F1 for each set of pairs.

    Args:
        evaluations: One system's results.

    Example:
        >>> from aries_lib.study import load_records
        >>> plot_evaluations(load_records()[0].evaluations)
    """
    rows = list(evaluations)
    _, axes = plt.subplots(figsize=(7, 0.9 + 0.3 * len(rows)), layout="constrained")
    values = [row.scores["macro_f1"] for row in rows]
    bars = axes.barh(range(len(rows)), values, color=[colour_of(row.subset) for row in rows])
    axes.bar_label(bars, fmt="%.2f", padding=3)
    names = [f"{_set_name(row)} *" if row.collapsed else _set_name(row) for row in rows]
    axes.set_yticks(range(len(rows)), names, parse_math=False)
    any_collapsed = any(row.collapsed for row in rows)
    axes.set(xlim=(0, 1), xlabel="macro-F1 (* related or neutral only)" if any_collapsed else "macro-F1")
    axes.invert_yaxis()
    plt.show()


def plot_outcomes(evaluations: Iterable[SpanEvaluation]) -> None:
    """Draw what became of the gold spans, and how many predicted ones touch none.

    Args:
        evaluations: One tagger's results.

    Example:
        >>> from aries_lib.study import load_tagging_records
        >>> plot_outcomes(load_tagging_records()[0].evaluations)
    """
    table = pd.DataFrame({_set_name(evaluation): evaluation.errors for evaluation in evaluations}).T
    axes = table.plot.barh(stacked=True, color=list(COLOURS), figsize=(7, 1.4 + 0.3 * len(table)), xlabel="spans")
    axes.set_yticklabels(table.index, parse_math=False)
    axes.legend(ncols=4, loc="lower center", bbox_to_anchor=(0.5, 1), frameon=False)
    axes.invert_yaxis()
    plt.show()


def _set_name(evaluation: Evaluation | SpanEvaluation) -> str:
    return f"{short_name(evaluation.corpus)} {evaluation.subset}"
