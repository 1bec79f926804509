"""Scores by training and test corpus, on the one scale that every heatmap has."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh
from matplotlib.patches import Rectangle
from numpy.typing import NDArray

from aries_lib.figures.colours import GREY, RED

# In percent. From the last figure up, a cell is light enough for black text.
LOWEST, HIGHEST, LIGHT = 10, 90, 60
# Not quite greys, which the book's dark theme would swap although the cells keep their colours.
_ON_LIGHT, _ON_DARK = "#000001", "#fffffe"


def draw_heatmap(
    axes: Axes, scores: NDArray[np.float64], stars: NDArray[np.bool_], corpora: Sequence[str], title: str, missing: str
) -> QuadMesh:
    """`scores` and `stars` have the shape (training corpus, test corpus). A cell with no score shows `missing`."""
    mesh = axes.pcolormesh(100 * scores, cmap="viridis", vmin=LOWEST, vmax=HIGHEST, edgecolors="white", linewidth=1)
    for (row, column), score in np.ndenumerate(scores):
        if math.isnan(score):
            text, colour, size = missing, GREY, 8
        else:
            text = f"{100 * score:.0f}" + "*" * bool(stars[row, column])
            colour, size = _ON_LIGHT if 100 * score >= LIGHT else _ON_DARK, 10
        # Leaving the cells' text out of the layout spares measuring it.
        axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", size=size, color=colour, in_layout=False)
    for place in range(len(corpora)):
        axes.add_patch(Rectangle((place + 0.04, place + 0.04), 0.92, 0.92, fill=False, edgecolor=RED, lw=2))
    ticks = np.arange(len(corpora)) + 0.5
    axes.set_xticks(ticks, corpora, rotation=35, ha="right", rotation_mode="anchor", parse_math=False)
    axes.set_yticks(ticks, corpora, parse_math=False)
    axes.set(xlabel="tested on", ylabel="trained on", ylim=(len(corpora), 0))
    axes.spines[:].set_visible(False)
    axes.set_title(title, parse_math=False, size=min(12, (200 + 45 * len(corpora)) / len(title)))
    return mesh
