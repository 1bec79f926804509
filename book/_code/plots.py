"""How a plot gets onto a page, and the kinds of plot that several chapters draw."""

import io
import math
import re
import textwrap
import warnings
from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from html import escape

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from aries_lib.figures.colours import BLUE, COLOURS, ORANGE
from aries_lib.metrics.intervals import Estimate
from book._code.markup import Table, captioned, data_address, percent
from book._code.not_run import NOT_RUN

# For each row's name, its two scores.
ScorePairs = Mapping[str, tuple[float, float]]
# So that no series is told from another by its colour alone.
MARKERS = "os^DvP"
_DUMBBELL_ENDS = (BLUE, "o"), (ORANGE, "D")
# In inches. At this width, a phone shows a plot's text at about the size of a caption.
_PHONE_WIDTH = 4.4
_PHONE_LABEL_LENGTH = 20
_GREY = re.compile(r"((?:fill|stroke): ?)#([0-9a-f]{2})\2\2")
# What white and black become in the dark theme: its page and its text.
_DARK_PAGE, _DARK_INK = (20, 24, 30), (206, 214, 221)


@dataclass(frozen=True)
class Plot:
    """`data` is offered as a download. A phone shows `phone`, or else the same figure laid out at its own width."""

    figure: Figure
    alt: str
    caption: str
    data: Table | None = None
    phone: Figure | None = None

    def _repr_html_(self) -> str:
        wide = _svg(self.figure)
        narrow = _svg(self.phone or _narrowed(self.figure))
        pictures = self._picture("light", wide, narrow) + self._picture("dark", _darkened(wide), _darkened(narrow))
        return captioned(pictures, self.caption, "study-plot", self.data.downloads() if self.data else "").markup

    def _picture(self, theme: str, wide: str, narrow: str) -> str:
        wide, narrow = (data_address("image/svg+xml", drawing.encode()) for drawing in (wide, narrow))
        source = f'<source media="(max-width: 34rem)" srcset="{narrow}">'
        return f'<picture class="{theme}">{source}<img src="{wide}" alt="{escape(self.alt)}"></picture>'


def _svg(figure: Figure) -> str:
    """Its text stays text, which the browser sets. So a name in any script is shown, whatever fonts we have."""
    image = io.StringIO()
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "book"}), warnings.catch_warnings():
        # Matplotlib's own font only measures the text.
        warnings.filterwarnings("ignore", r"Glyph \d+ .*missing from|Matplotlib currently does not support")
        # Where a layout fails for want of room, the tight box still keeps every label in the picture.
        warnings.filterwarnings("ignore", "constrained_layout not applied")
        figure.savefig(image, format="svg", transparent=True, bbox_inches="tight", metadata={"Date": None})
    return image.getvalue()


def _narrowed(wide: Figure) -> Figure:
    """A copy at a phone's width. Long labels wrap, and a lone panel's legend goes above it, to leave the data room."""
    figure = deepcopy(wide)
    figure.set_figwidth(min(wide.get_figwidth(), _PHONE_WIDTH))
    for axes in figure.axes:
        labels = [label.get_text() for label in axes.get_yticklabels()]
        if any(len(label) > _PHONE_LABEL_LENGTH for label in labels):
            wrapped = [label if "\n" in label else textwrap.fill(label, _PHONE_LABEL_LENGTH) for label in labels]
            axes.set_yticks(axes.get_yticks(), wrapped, linespacing=0.95)
        if (legend := axes.get_legend()) and len(figure.axes) == 1 and not figure.legends:
            names = [text.get_text() for text in legend.get_texts()]
            figure.legend(filter(None, legend.legend_handles), names, loc="outside upper left", ncols=2, frameon=False)
            legend.remove()
    return figure


def _darkened(drawing: str) -> str:
    """Black, white and the greys change places. Every other colour stays, since it may stand for a label."""

    def swapped(match: re.Match[str]) -> str:
        lightness = int(match[2], 16) / 255
        channels = (ink + (page - ink) * lightness for ink, page in zip(_DARK_INK, _DARK_PAGE, strict=True))
        return f"{match[1]}#{bytes(map(round, channels)).hex()}"

    # Matplotlib names no fill where it is black.
    return _GREY.sub(swapped, drawing.replace("<svg ", '<svg style="fill: #000000" ', 1))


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
        for value, offset, side in ((low, -8, "right"), (high, 8, "left")):
            axes.annotate(f"{value:.0f}", (value, row), (offset, 0), textcoords="offset points", va="center", ha=side)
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


def forest_plot(labels: Sequence[str], series: Mapping[str, Sequence[Estimate]], unit: str) -> tuple[Figure, Axes]:
    """A row for each label, in which each series has a dot and its interval."""
    figure = Figure(figsize=(6.8, 1.3 + len(labels) * (0.14 + 0.13 * len(series))), layout="constrained")
    axes = figure.subplots()
    for place, (name, estimates) in enumerate(series.items()):
        offset = 0.6 * (place - (len(series) - 1) / 2) / len(series)
        heights = [row + offset for row in range(len(labels))]
        lows = [100 * estimate.low for estimate in estimates]
        highs = [100 * estimate.high for estimate in estimates]
        values = [100 * estimate.value for estimate in estimates]
        axes.hlines(heights, lows, highs, COLOURS[place], linewidth=1.6)
        axes.scatter(values, heights, 34, COLOURS[place], marker="oDs^"[place % 4], label=name, zorder=3)
    axes.set_yticks(range(len(labels)), labels)
    axes.set(ylim=(len(labels) - 0.5, -0.5), xlabel=unit)
    axes.legend(loc="lower left", bbox_to_anchor=(-0.02, 1), ncols=2, frameon=False, handletextpad=0.1)
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.tick_params(left=False)
    axes.grid(axis="x", color="#eee")
    axes.set_axisbelow(True)
    return figure, axes
