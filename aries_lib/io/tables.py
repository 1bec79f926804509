"""Tables as spreadsheets and programs save them: CSV, TSV, JSON Lines and xlsx."""

import csv
import json
import sys
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from operator import itemgetter
from pathlib import Path
from typing import Any

from aries_lib.errors import AriesError
from aries_lib.io.reading import MAX_FILE_BYTES, open_text
from aries_lib.io.spreadsheet import unguard
from aries_lib.labels import SPLIT_NAMES

JSON_LINES, WORKBOOK = (".jsonl", ".ndjson"), (".xlsx",)
SUFFIXES = (".csv", ".tsv", *JSON_LINES, *WORKBOOK)
_REPETITIVE = ("label", "split", "document")
_TITLE_LINES, _ROWS_AT_ONCE = 50, 500
# Each column that is read, with the names that a file may give it. The first name that it has is taken.
Columns = Mapping[str, Sequence[str]]
# A line number, and the cells that start there.
Row = tuple[int, list[str]]
Rows = Iterator[Row]


def named(*names: str) -> Columns:
    return {name: (name,) for name in names}


def repeated_id(path: Path, name: str, line: int, first: int) -> AriesError:
    return AriesError(f"{path}, line {line}: the id {name!r} is on line {first} too. Keep one row for each pair.")


def rows_by_id(path: Path, lines: Sequence[int], ids: Sequence[str]) -> dict[str, int]:
    """Refuses an id that two rows have."""
    rows = dict(zip(ids, range(len(ids)), strict=True))
    if len(rows) < len(ids):
        first = next(row for row, name in enumerate(ids) if rows[name] != row)
        raise repeated_id(path, ids[first], lines[ids.index(ids[first], first + 1)], lines[first])
    return rows


def pair_ids(path: Path, lines: Sequence[int], cells: Sequence[str]) -> list[str]:
    """A table without ids has its rows numbered from 1."""
    return list(rows_by_id(path, lines, [cell or str(count) for count, cell in enumerate(cells, 1)]))


def split_names(path: Path, lines: Sequence[int], cells: Sequence[str]) -> list[str]:
    """train, dev or test for each cell that is not empty."""
    parts = {cell: SPLIT_NAMES.get(cell.lower(), "") for cell in dict.fromkeys(cells)}
    for cell in (cell for cell, part in parts.items() if cell and not part):
        raise AriesError(f"{path}, line {lines[cells.index(cell)]}: unknown split {cell!r}. Use train, dev or test.")
    return list(map(parts.__getitem__, cells))


def read_columns(path: Path, required: Columns, optional: Columns) -> tuple[list[int], list[list[str]]]:
    """The rows' line numbers, and the required and then the optional columns. One that is not there is all "".

    Passes over title rows, empty rows and repeats of the header. Refuses an empty cell in a column that it reads.
    """
    rows = _rows(path, required)
    header_line, header = next(rows)
    names, wanted = _column_names(header), {**required, **optional}
    places = {}
    for key, own in wanted.items():
        for name in [name for name in own if name in names][:1]:
            if names.count(name) > 1:
                raise AriesError(f"{path}, line {header_line}: two columns are called {name!r}. Rename one.")
            places[key] = names.index(name)
    lines: list[int] = []
    columns: dict[str, list[str]] = {key: [] for key in places}
    while batch := list(islice(rows, _ROWS_AT_ONCE)):
        if (found := _if_plain(batch, names, places)) is None:
            batch = list(_checked(path, batch, names, places))
            found = {key: [unguard(row[place].strip()) for _, row in batch] for key, place in places.items()}
        lines += map(itemgetter(0), batch)
        for key, cells in found.items():
            # Labels and splits repeat. One object for each value saves memory, and time in whatever reads them.
            columns[key] += map(sys.intern, cells) if key in _REPETITIVE else cells
    if not lines:
        raise AriesError(f"{path}: there are no rows under the header. Add a row for each pair.")
    return lines, [columns.get(key) or [""] * len(lines) for key in wanted]


def read_header(path: Path, required: Columns) -> list[str]:
    """The names of a table's columns, in lower case, as `read_columns` knows them."""
    _, header = next(_rows(path, required))
    return _column_names(header)


def _rows(path: Path, required: Columns) -> Rows:
    suffix = path.suffix.lower()
    return (_json_lines if suffix in JSON_LINES else _workbook if suffix in WORKBOOK else _delimited)(path, required)


def _if_plain(batch: Sequence[Row], names: list[str], places: dict[str, int]) -> dict[str, list[str]] | None:
    """The columns, if no row needs a closer look. It checks a column at a time, which is several times as fast."""
    rows = list(map(itemgetter(1), batch))
    if set(map(len, rows)) != {len(names)}:
        return None
    found = {key: list(map(str.strip, map(itemgetter(place), rows))) for key, place in places.items()}
    for key, cells in found.items():
        text = "\n" + "\n".join(cells).lower() + "\n"
        if "\n\n" in text or "\n'" in text or f"{names[places[key]]}\n" in text:
            return None
    return found


def _checked(path: Path, batch: Iterable[Row], names: list[str], places: dict[str, int]) -> Rows:
    for number, row in batch:
        if any(cell.strip() for cell in row[len(names) :]):
            raise AriesError(
                f"{path}, line {number}: {len(row)} cells under {len(names)} columns. "
                "Put double quotes round any text that contains the separator, or name every column."
            )
        row = (row + [""] * len(names))[: len(names)]
        # A language model's answer may end in ```.
        if "".join(row).strip().strip("`") and _column_names(row) != names:
            for key in (key for key, place in places.items() if not row[place].strip()):
                raise AriesError(f"{path}, line {number}: the {key} is empty. Fill it in, or remove the row.")
            yield number, row


def has_header(path: Path, required: Columns) -> bool:
    try:
        return bool(next(_delimited(path, required)))
    except AriesError:
        return False


def _column_names(row: Iterable[str]) -> list[str]:
    return [cell.strip().lstrip("#\ufeff").strip().lower() for cell in row]


def _is_header(row: Iterable[str], required: Columns) -> bool:
    names = set(_column_names(row))
    return all(names.intersection(own) for own in required.values())


def _no_header(path: Path, required: Columns) -> AriesError:
    return AriesError(
        f"{path}: none of the first {_TITLE_LINES} lines is a header. Add one with the columns {', '.join(required)}."
    )


def _delimited(path: Path, required: Columns) -> Rows:
    with open_text(path) as file:
        candidates = (
            (number, delimiter, next(csv.reader([line[:9999]], delimiter=delimiter, skipinitialspace=True), []))
            for number, line in enumerate(islice(file, _TITLE_LINES), 1)
            for delimiter in ",;\t|"
        )
        if not (found := next((own for own in candidates if _is_header(own[2], required)), None)):
            raise _no_header(path, required)
        header_line, delimiter, header = found
        yield header_line, header
        reader = csv.reader(file, delimiter=delimiter, skipinitialspace=True, strict=True)
        number = header_line + 1
        try:
            for row in reader:
                yield number, row
                number = header_line + reader.line_num + 1
        except csv.Error as error:
            raise AriesError(
                f"{path}, line {number}: {error}. Put double quotes round the whole cell, and double those inside it."
            ) from None


def _text(value: Any) -> str:
    """A spreadsheet stores the id 7 as 7.0."""
    return "" if value is None else str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _json_lines(path: Path, required: Columns) -> Rows:
    header: list[str] = []
    with open_text(path) as file:
        for number, line in enumerate(file, 1):
            if not line.strip():
                continue
            try:
                values = json.loads(line)
                row = dict(zip(_column_names(values), values.values(), strict=True))
            except (ValueError, AttributeError, TypeError, RecursionError):
                raise AriesError(f"{path}, line {number}: not a JSON object. Write one whole object a line.") from None
            if not header:
                if not _is_header(header := list(row), required):
                    raise AriesError(f"{path}, line {number}: a key is missing. Give each {', '.join(required)}.")
                yield number, header
            # A list or an object is no text, and so counts as empty.
            yield number, ["" if isinstance(row.get(key), list | dict) else _text(row.get(key)) for key in header]
    if not header:
        raise AriesError(f"{path} is empty. Write one JSON object a line.")


def _workbook(path: Path, required: Columns) -> Rows:
    from openpyxl import load_workbook

    def rows_of(sheet: Any) -> Rows:
        sheet.reset_dimensions()  # some programs state a sheet's size wrongly, which would cut it short
        return ((number, list(map(_text, row))) for number, row in enumerate(sheet.iter_rows(values_only=True), 1))

    try:
        with path.open("rb") as file:
            if sum(member.file_size for member in zipfile.ZipFile(file).infolist()) > MAX_FILE_BYTES:
                raise AriesError(f"{path} unpacks to over {MAX_FILE_BYTES:,} bytes. Split it, or save it as CSV.")
            tables = [
                (sheet, number)
                for sheet in load_workbook(file, read_only=True, data_only=True).worksheets
                for number in [n for n, row in islice(rows_of(sheet), _TITLE_LINES) if _is_header(row, required)][:1]
            ]
            if not tables:
                raise _no_header(path, required)
            if len(tables) > 1:
                sheets = " and ".join(repr(sheet.title) for sheet, _ in tables)
                raise AriesError(f"{path}: the sheets {sheets} each hold a table. Keep one of them.")
            yield from islice(rows_of(tables[0][0]), tables[0][1] - 1, None)
    except (OSError, zipfile.BadZipFile, KeyError, ValueError, SyntaxError) as error:
        reason = " ".join(str(error).split())[:120]
        raise AriesError(f"{path}: not a readable xlsx file ({reason}). Save it again, as xlsx or CSV.") from None
