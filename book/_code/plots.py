"""How a plot gets onto a page: wide and narrow, for the light theme and the dark."""

import io
import re
import textwrap
import warnings
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np
import seaborn as sns
from matplotlib import rc_context, rcParams
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from aries_lib.figures.theme import THEME
from book._code.markup import Table, captioned, data_address

# A page draws nothing but the book's plots, so a new one has the theme without asking.
rcParams.update(THEME)

# In inches. At this width, a phone shows a plot's text at about the size of a caption.
_PHONE_WIDTH = 4.4
_PHONE_LABEL_LENGTH = 20
_GREY = re.compile(r"((?:fill|stroke): ?)#([0-9a-f]{2})\2\2")
# What white and black become in the dark theme. A plot's text, which is dark grey, then has the page's text colour.
_DARK_PAGE, _DARK_INK = (20, 24, 30), (238, 247, 254)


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


def draw_lines(axes: Axes, x: Sequence[float], y: Sequence[float], names: Sequence[str], **looks: Any) -> None:
    """Each point belongs to the line that `names` gives it. A line has a gap where a score was not run."""
    # seaborn would join a line across the gap, so each stretch is a unit of its own.
    stretches = np.isnan(y).cumsum()
    sns.lineplot(x=x, y=y, hue=names, style=names, units=stretches, estimator=None, ms=5, mew=0, ax=axes, **looks)
    axes.grid(axis="y")


def share_legend(figure: Figure, columns: int) -> None:
    """One legend above the panels, in place of the one that seaborn gives each."""
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=columns)
    for legend in filter(None, map(Axes.get_legend, figure.axes)):
        legend.remove()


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
    if len(figure.axes) == 1 and figure.axes[0].get_legend():
        share_legend(figure, 2)
    return figure


def _darkened(drawing: str) -> str:
    """Black, white and the greys change places. Every other colour stays, since it may stand for a label."""

    def swapped(match: re.Match[str]) -> str:
        lightness = int(match[2], 16) / 255
        channels = (ink + (page - ink) * lightness for ink, page in zip(_DARK_INK, _DARK_PAGE, strict=True))
        return f"{match[1]}#{bytes(map(round, channels)).hex()}"

    # Matplotlib names no fill where it is black.
    return _GREY.sub(swapped, drawing.replace("<svg ", '<svg style="fill: #000000" ', 1))
