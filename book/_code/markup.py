"""Tables, figures and words as a page shows them. Whatever comes from a record is escaped."""

import base64
import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape

from matplotlib.figure import Figure

from aries_lib.io.reading import BYTE_ORDER_MARK
from aries_lib.metrics.intervals import SystemEvaluations, interval
from book._code.exports import as_csv, as_latex

NOT_RUN, NOT_GIVEN, NOT_APPLICABLE = "not run", "not given", "n/a"
COLLAPSED_NOTE = "* Related against neutral only."


class Words(str):
    """Text that MyST's eval role shows without quotes."""

    def __repr__(self) -> str:
        return str(self)


def percent(value: float | None) -> Words:
    return Words(NOT_RUN if value is None else f"{100 * value:z.0f}")


@dataclass(frozen=True)
class Cell:
    """A value, with a smaller line under it."""

    text: str
    note: str = ""

    def html(self, tag: str, attributes: str = "") -> str:
        note = f"<small>{escape(self.note)}</small>" if self.note else ""
        gap = ' class="gap"' if self.text in (NOT_RUN, NOT_GIVEN, NOT_APPLICABLE) else ""
        return f"<{tag}{attributes}{gap}>{escape(self.text)}{note}</{tag}>"


Row = Sequence[Cell | str]


def estimate_cell(evaluations: SystemEvaluations, metric: str | None = None, mark: str = "") -> Cell:
    """A score over its interval."""
    if not evaluations:
        return Cell(NOT_RUN)
    own = interval(evaluations, metric)
    return Cell(percent(own.value) + mark, f"{percent(own.low)}–{percent(own.high)}")


def seeds_note(counts: Iterable[int]) -> str:
    """How many seeds a row's cells have, leaving aside those that were not run."""
    if not (seen := sorted(set(counts) - {0})):
        return ""
    return f"{seen[0]} to {seen[-1]} seeds" if len(seen) > 1 else f"{seen[0]} seed{'s' * (seen[0] > 1)}"


@dataclass(frozen=True)
class Table:
    """The first cell of a row is its heading. A `prose` table is aligned left, and wraps. `name` is its files'."""

    caption: str
    header: Row
    rows: Sequence[Row]
    prose: bool = False
    name: str = ""

    def _repr_html_(self) -> str:
        def cells(row: Row) -> list[Cell]:
            return [cell if isinstance(cell, Cell) else Cell(cell) for cell in row]

        head = "".join(cell.html("th", ' scope="col"') for cell in cells(self.header))
        body = "".join(
            "<tr>" + first.html("th", ' scope="row"') + "".join(cell.html("td") for cell in rest) + "</tr>"
            for first, *rest in map(cells, self.rows)
        )
        table = f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
        kind = "study-table prose" if self.prose else "study-table"
        grid = [[(cell.text, cell.note) for cell in cells(row)] for row in (self.header, *self.rows)]
        name = "-".join(re.findall(r"[a-z0-9]+", (self.name or self.caption or "table").lower())[:8])
        downloads = [
            f'<a download="{name}.{suffix}" href="{_data_address(media, text.encode())}">{label}</a>'
            for label, suffix, media, text in (
                ("CSV", "csv", "text/csv", BYTE_ORDER_MARK + as_csv(grid)),
                ("LaTeX", "tex", "text/x-tex", as_latex(grid, self.caption, self.prose)),
            )
        ]
        caption = f'{escape(self.caption)} <span class="downloads">Download {" or ".join(downloads)}</span>'
        return f'<figure class="{kind}"><div tabindex="0">{table}</div><figcaption>{caption}</figcaption></figure>'


@dataclass(frozen=True)
class Picture:
    figure: Figure
    alt: str
    caption: str

    def _repr_html_(self) -> str:
        image = io.BytesIO()
        self.figure.savefig(image, format="png", dpi=170, facecolor="white")
        source, width = _data_address("image/png", image.getvalue()), round(100 * self.figure.get_figwidth())
        picture = f'<img src="{source}" width="{width}" alt="{escape(self.alt)}">'
        caption = f"<figcaption>{escape(self.caption)}</figcaption>"
        return f'<figure class="study-plot"><div tabindex="0">{picture}</div>{caption}</figure>'


@dataclass(frozen=True)
class Paragraph:
    """A sentence that depends on the results, and so is written when the book is built."""

    text: str
    tag: str = "p"

    def _repr_html_(self) -> str:
        return f"<{self.tag}>{escape(self.text)}</{self.tag}>"


@dataclass(frozen=True)
class Html:
    """Markup whose maker has escaped the text in it."""

    markup: str

    def _repr_html_(self) -> str:
        return self.markup


def _data_address(media: str, content: bytes) -> str:
    return f"data:{media};base64,{base64.b64encode(content).decode()}"
