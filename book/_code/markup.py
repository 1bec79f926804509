"""Numbers, tables and words as a page shows them. Whatever comes from a record is escaped."""

import base64
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape
from types import SimpleNamespace

from aries_lib.io.reading import BYTE_ORDER_MARK
from book._code.board import Measurement
from book._code.exports import as_csv, as_latex
from book._code.not_run import NOT_RUN, NotRunNotice, unless_not_run

NOT_GIVEN, NOT_APPLICABLE = "not given", "n/a"
COLLAPSED_NOTE = "* Related against neutral only."
_WORDS_IN_A_FILE_NAME = 8


class InlineText(str):
    """A value for a chapter's sentence. MyST's `eval` role shows it without quotes."""

    def __repr__(self) -> str:
        return str(self)


class InlineValues(SimpleNamespace):
    """Several values for a chapter's sentences, by name."""

    def __init__(self, **values: object) -> None:
        super().__init__(**{name: InlineText(value) for name, value in values.items()})


def percent(value: float, decimals: int = 0) -> InlineText:
    return InlineText(NOT_RUN if math.isnan(value) else f"{100 * value:z.{decimals}f}")


def counted(count: int, singular: str, plural: str = "") -> str:
    noun = singular if count == 1 else plural or f"{singular}s"
    return f"{count} {noun}"


def seeds_note(counts: Iterable[int]) -> str:
    """How many seeds a row's cells have, leaving aside those that were not run."""
    seen = sorted(set(counts) - {0})
    if not seen:
        return ""
    return counted(seen[0], "seed") if len(seen) == 1 else f"{seen[0]} to {seen[-1]} seeds"


def with_commas(*parts: str) -> str:
    """The parts that are not empty."""
    return ", ".join(filter(None, parts))


def distinct_names(paths: Iterable[str]) -> dict[str, str]:
    """For each name or path, as few of its last parts as tell it from the others: en/test.csv beside de/test.csv."""
    parts_by_path = {path: re.split(r"[/\\]", path.rstrip("/\\")) for path in paths}
    names = {}
    for path, parts in parts_by_path.items():
        others = [other_parts for other, other_parts in parts_by_path.items() if other != path]
        names[path] = path
        for length in range(1, len(parts)):
            if all(other_parts[-length:] != parts[-length:] for other_parts in others):
                names[path] = "/".join(parts[-length:])
                break
    return names


@dataclass(frozen=True)
class TableCell:
    """A value, with a smaller line under it."""

    text: str
    note: str = ""

    def html(self, tag: str, attributes: str = "") -> str:
        note = f"<small>{escape(self.note)}</small>" if self.note else ""
        gap = ' class="gap"' if self.text in (NOT_RUN, NOT_GIVEN, NOT_APPLICABLE) else ""
        return f"<{tag}{attributes}{gap}>{escape(self.text)}{note}</{tag}>"


TableEntry = TableCell | str | NotRunNotice
TableRow = Sequence[TableEntry]


def _starred(text: str, measurement: Measurement) -> str:
    return f"{text}*" if measurement.is_collapsed else text


def mean_cell(measurement: Measurement) -> TableCell:
    return TableCell(_starred(percent(measurement.mean()), measurement))


@unless_not_run
def estimate_cell(measurement: Measurement, metric: str | None = None) -> TableCell:
    """A score over its interval."""
    estimate = measurement.estimate(metric)
    return TableCell(
        _starred(percent(estimate.value), measurement), f"{percent(estimate.low)}–{percent(estimate.high)}"
    )


class Table:
    """The first cell of a row is its heading. A `prose` table is aligned left, and wraps. `name` is its files'."""

    def __init__(
        self, caption: str, header: TableRow, rows: Iterable[TableRow], *, prose: bool = False, name: str = ""
    ) -> None:
        self.header = _cells(header, len(header))
        self.rows = [_cells(row, len(header)) for row in rows]
        self.prose = prose
        self.name = name
        has_a_star = any(re.fullmatch(r"\d+\*", cell.text) for row in self.rows for cell in row[1:])
        self.caption = f"{caption} {COLLAPSED_NOTE}" if has_a_star and COLLAPSED_NOTE not in caption else caption

    def _repr_html_(self) -> str:
        head = "".join(cell.html("th", ' scope="col"') for cell in self.header)
        body = "".join(map(_row_html, self.rows))
        table = f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
        kind = "study-table prose" if self.prose else "study-table"
        caption = f'{escape(self.caption)} <span class="downloads">Download {self._download_links()}</span>'
        return f'<figure class="{kind}"><div tabindex="0">{table}</div><figcaption>{caption}</figcaption></figure>'

    def _download_links(self) -> str:
        words = re.findall(r"[^\W_]+", (self.name or self.caption).lower())
        stem = "-".join(words[:_WORDS_IN_A_FILE_NAME]) or "table"
        grid = [[(cell.text, cell.note) for cell in row] for row in (self.header, *self.rows)]
        csv = data_address("text/csv", (BYTE_ORDER_MARK + as_csv(grid)).encode())
        latex = data_address("text/x-tex", as_latex(grid, self.caption, self.prose).encode())
        return f'<a download="{stem}.csv" href="{csv}">CSV</a> or <a download="{stem}.tex" href="{latex}">LaTeX</a>'


def _cells(row: TableRow, width: int) -> list[TableCell]:
    cells = []
    for entry in row:
        if isinstance(entry, NotRunNotice):
            cells += [TableCell(NOT_RUN)] * (1 + width - len(row))
        else:
            cells.append(entry if isinstance(entry, TableCell) else TableCell(entry))
    return cells


def _row_html(row: Sequence[TableCell]) -> str:
    heading = row[0].html("th", ' scope="row"')
    values = "".join(cell.html("td") for cell in row[1:])
    return f"<tr>{heading}{values}</tr>"


@dataclass(frozen=True)
class TextBlock:
    """A heading, a quotation or a note that comes from the data, and so cannot be written in the chapter."""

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


def captioned(markup: str, caption: str, css_class: str) -> Html:
    return Html(f'<figure class="{css_class}">{markup}<figcaption>{escape(caption)}</figcaption></figure>')


def data_address(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"
