"""How a plot gets onto a page, and the kinds of plot that several chapters draw."""

import io
import math
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from html import escape

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from aries_lib.figures.plots import BLUE, ORANGE
from book._code.markup import captioned, data_address, percent
from book._code.not_run import NOT_RUN

# For each row's name, its two scores.
ScorePairs = Mapping[str, tuple[float, float]]
# So that no series is told from another by its colour alone.
MARKERS = "os^DvP"
_DUMBBELL_ENDS = (BLUE, "o"), (ORANGE, "D")


@dataclass(frozen=True)
class Plot:
    figure: Figure
    alt: str
    caption: str

    def svg(self) -> bytes:
        """Its text stays text, which the browser sets. So a name in any script is shown, whatever fonts we have."""
        image = io.BytesIO()
        with rc_context({"svg.fonttype": "none", "svg.hashsalt": "book"}), warnings.catch_warnings():
            # Matplotlib's own font only measures the text.
            warnings.filterwarnings("ignore", r"Glyph \d+ .*missing from|Matplotlib currently does not support")
            self.figure.savefig(image, format="svg", facecolor="white", metadata={"Date": None})
        return image.getvalue()

    def _repr_html_(self) -> str:
        source = data_address("image/svg+xml", self.svg())
        width = round(100 * self.figure.get_figwidth())
        image = f'<div tabindex="0"><img src="{source}" width="{width}" alt="{escape(self.alt)}"></div>'
        return captioned(image, self.caption, "study-plot").markup


def draw_dumbbells(axes: Axes, scores: ScorePairs, end_names: tuple[str, str], title: str, unit: str) -> str:
    """Two scores for each row, joined by a bar. Returns the same in words, for the plot's alt text."""
    for row, pair in enumerate(scores.values()):
        if any(map(math.isnan, pair)):
            axes.text(50, row, NOT_RUN, color="#555", va="center", ha="center")
            continue
        values = [100 * score for score in pair]
        axes.plot(values, [row, row], color="#bbb", linewidth=2.5, zorder=1)
        for value, (colour, marker) in zip(values, _DUMBBELL_ENDS, strict=True):
            axes.scatter(value, row, 60, colour, marker=marker, zorder=2)
        low, high = sorted(values)
        axes.text(low - 2.2, row, f"{low:.0f}", va="center", ha="right")
        axes.text(high + 2.2, row, f"{high:.0f}", va="center", ha="left")
    for name, (colour, marker) in zip(end_names, _DUMBBELL_ENDS, strict=True):
        axes.scatter([], [], 50, colour, marker=marker, label=name)
    axes.set_yticks(range(len(scores)), list(scores))
    axes.set(xlim=(0, 90), ylim=(len(scores) - 0.4, -0.6), xlabel=unit)
    axes.set_title(title, loc="left", fontweight="bold", fontsize=11, pad=24)
    axes.legend(loc="lower left", bbox_to_anchor=(-0.02, 0.98), ncols=2, frameon=False, handletextpad=0.1)
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.tick_params(left=False)

    sentences = []
    for name, (first, second) in scores.items():
        one_line_name = name.replace("\n", " ")
        sentences.append(f"{one_line_name}: {percent(first)} {end_names[0]}, {percent(second)} {end_names[1]}.")
    return " ".join(sentences)
