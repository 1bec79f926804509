"""Boxes and arrows in SVG. They take the page's text colour, so they suit a light and a dark theme."""

import math
import textwrap
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from html import escape

from aries_lib.figures.colours import BLUE, GREEN, GREY, ORANGE

# In pixels. MARGIN is left free above and to the left of a drawing, so that no frame is cut.
MARGIN = 2
_LINE_HEIGHT, _PADDING, _LETTER_WIDTH = 17, 9, 7.2
# A tint is one of these, or a label's own colour. It never carries meaning alone.
TINTS = {"plain": GREY, "blue": BLUE, "orange": ORANGE, "green": GREEN}


@dataclass(frozen=True)
class Box:
    """`x` is its middle and `y` its top."""

    x: float
    y: float
    width: float
    text: str
    tint: str = "plain"

    @property
    def lines(self) -> list[str]:
        return textwrap.wrap(self.text, int((self.width - _PADDING) / _LETTER_WIDTH)) or [""]

    @property
    def bottom(self) -> float:
        return self.y + 2 * _PADDING + _LINE_HEIGHT * len(self.lines)

    def svg(self) -> str:
        colour = TINTS.get(self.tint, self.tint)
        frame = (
            f'<rect x="{self.x - self.width / 2:g}" y="{self.y:g}" width="{self.width:g}" '
            f'height="{self.bottom - self.y:g}" rx="6" fill="{colour}" fill-opacity="0.16" stroke="{colour}"/>'
        )
        texts = []
        for row, line in enumerate(self.lines):
            baseline = self.y + _PADDING + _LINE_HEIGHT * (row + 0.75)
            texts.append(f'<text x="{self.x:g}" y="{baseline:g}">{escape(line)}</text>')
        return frame + "".join(texts)


def arrow(start: tuple[float, float], end: tuple[float, float], label: str = "", tint: str = "plain") -> str:
    """An orange arrow is dashed too. The label stands beside the shaft, on the side that the arrow leans away from."""
    (x1, y1), (x2, y2) = start, end
    colour = TINTS.get(tint, tint)
    angle = math.degrees(math.atan2(y2 - y1, x2 - x1))
    dashes = ' stroke-dasharray="6 4"' if colour == ORANGE else ""
    anchor, offset = ("end", -12) if x1 < x2 else ("start", 12)
    return (
        f'<path d="M{x1:g} {y1:g}L{x2:g} {y2:g}" stroke="{colour}" stroke-width="2"{dashes}/>'
        f'<path d="M0 0l-10 -5v10z" fill="{colour}" transform="translate({x2:g} {y2:g}) rotate({angle:.0f})"/>'
        f'<text x="{x1 + 0.4 * (x2 - x1) + offset:g}" y="{y1 + 0.4 * (y2 - y1):g}" text-anchor="{anchor}" '
        f'font-style="italic">{escape(label)}</text>'
    )


def svg(boxes: Collection[Box], arrows: Iterable[str], alt: str) -> str:
    """A whole drawing, just large enough for its boxes."""
    width = max(box.x + box.width / 2 for box in boxes) + 2 * MARGIN
    height = max(box.bottom for box in boxes) + 2 * MARGIN
    return (
        f'<svg role="img" aria-label="{escape(alt)}" viewBox="0 0 {width:g} {height:g}" width="{width:g}" '
        f'font-size="13.5" font-family="sans-serif" text-anchor="middle" fill="currentColor">'
        f"{''.join(box.svg() for box in boxes)}{''.join(arrows)}</svg>"
    )
