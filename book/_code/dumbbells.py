"""Two scores for each row, joined by a bar."""

from matplotlib.axes import Axes

from aries_lib.figures.plots import BLUE, ORANGE
from book._code.markup import NOT_RUN, percent

Scores = dict[str, tuple[float | None, float | None]]


def draw_dumbbells(axes: Axes, scores: Scores, names: tuple[str, str], title: str, unit: str) -> None:
    for row, pair in enumerate(scores.values()):
        if pair[0] is None or pair[1] is None:
            axes.text(50, row, NOT_RUN, color="#555", va="center", ha="center")
            continue
        values = [100 * pair[0], 100 * pair[1]]
        axes.plot(values, [row, row], color="#bbb", linewidth=2.5, zorder=1)
        for side, value in enumerate(values):
            axes.scatter(value, row, 60, (BLUE, ORANGE)[side], marker="oD"[side], zorder=2)
            right = (value, side) == max(zip(values, (0, 1), strict=True))
            axes.text(
                value + (2.2 if right else -2.2), row, f"{value:.0f}", va="center", ha="left" if right else "right"
            )
    for name, colour, marker in zip(names, (BLUE, ORANGE), "oD", strict=True):
        axes.scatter([], [], 50, colour, marker=marker, label=name)
    axes.set_yticks(range(len(scores)), list(scores))
    axes.set(xlim=(0, 90), ylim=(len(scores) - 0.4, -0.6), xlabel=unit)
    axes.set_title(title, loc="left", fontweight="bold", fontsize=11, pad=24)
    axes.legend(loc="lower left", bbox_to_anchor=(-0.02, 0.98), ncols=2, frameon=False, handletextpad=0.1)
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.tick_params(left=False)


def describe_dumbbells(scores: Scores, names: tuple[str, str]) -> str:
    return " ".join(
        f"{' '.join(name.split())}: {percent(first)} {names[0]}, {percent(second)} {names[1]}."
        for name, (first, second) in scores.items()
    )
