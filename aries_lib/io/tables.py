"""The columns of a user's table, whatever its format, and the checks on its ids and splits."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from operator import itemgetter
from pathlib import Path

from aries_lib.errors import AriesError
from aries_lib.io.label_mapping import check_labels, first_places
from aries_lib.io.spreadsheet import unguard
from aries_lib.io.table_formats import (
    Columns,
    NumberedCells,
    StrayQuoteError,
    column_names,
    delimited_rows,
    json_rows,
    workbook_rows,
)
from aries_lib.labels import SPLIT_NAMES

_JSON, _WORKBOOK = (".jsonl", ".ndjson", ".json"), (".xlsx",)
SUFFIXES = (".csv", ".tsv", *_JSON, *_WORKBOOK)
_REPETITIVE = ("label", "split", "document")
_ROWS_AT_ONCE = 500


def named(*names: str) -> Columns:
    """Columns that go by one name each."""
    return {name: (name,) for name in names}


def read_columns(path: Path, required: Columns, optional: Columns) -> tuple[list[int], list[list[str]]]:
    """The rows' line numbers, and the required and then the optional columns. One that is not there is all "".

    Passes over title rows, empty rows and repeats of the header. Refuses an empty cell in a column that it reads.
    """
    wanted = {**required, **optional}
    try:
        return _gather(path, table_rows(path, required), wanted)
    except StrayQuoteError as fault:
        # Many programs join cells with no quoting. If the file is no table that way either, the quote is the fault.
        try:
            return _gather(path, delimited_rows(path, required, standard_quotes=False), wanted)
        except AriesError:
            raise fault from None


def read_header(path: Path, required: Columns) -> list[str]:
    """The names of a table's columns, in lower case, as `read_columns` knows them."""
    _, header = next(table_rows(path, required))
    return column_names(header)


def has_header(path: Path, required: Columns) -> bool:
    try:
        return bool(read_header(path, required))
    except AriesError:
        return False


def repeated_id(path: Path, name: str, line: int, first: int) -> AriesError:
    return AriesError(f"{path}, line {line}: the id {name!r} is on line {first} too. Keep one row for each id.")


def rows_by_id(path: Path, lines: Sequence[int], ids: Sequence[str]) -> dict[str, int]:
    """Refuses an id that two rows have."""
    rows = dict(zip(ids, range(len(ids)), strict=True))
    if len(rows) < len(ids):
        first = next(row for row, name in enumerate(ids) if rows[name] != row)
        second = ids.index(ids[first], first + 1)
        raise repeated_id(path, ids[first], lines[second], lines[first])
    return rows


def pair_ids(path: Path, lines: Sequence[int], cells: Sequence[str]) -> list[str]:
    """A table without ids has its rows numbered from 1."""
    return list(rows_by_id(path, lines, [cell or str(count) for count, cell in enumerate(cells, 1)]))


def split_names(path: Path, lines: Sequence[int], cells: Sequence[str]) -> list[str]:
    """train, dev or test for each cell that is not empty."""
    splits = {cell: SPLIT_NAMES.get(cell.lower(), "") for cell in dict.fromkeys(cells)}
    if any(cell and not split for cell, split in splits.items()):
        check_labels(first_places(path, lines, cells), SPLIT_NAMES, "split", "Each row is in train, dev or test.")
    return list(map(splits.__getitem__, cells))


def table_rows(path: Path, required: Columns) -> Iterator[NumberedCells]:
    suffix = path.suffix.lower()
    if suffix in _JSON:
        return json_rows(path, required)
    if suffix in _WORKBOOK:
        return workbook_rows(path, required)
    return delimited_rows(path, required)


def _gather(path: Path, rows: Iterator[NumberedCells], wanted: Columns) -> tuple[list[int], list[list[str]]]:
    header_line, header = next(rows)
    names = column_names(header)
    places = _places(f"{path}, line {header_line}", names, wanted)
    lines: list[int] = []
    columns: dict[str, list[str]] = {key: [] for key in places}
    while batch := list(islice(rows, _ROWS_AT_ONCE)):
        found = _plain_columns(batch, names, places)
        if found is None:
            batch = list(_checked(path, batch, names, places))
            found = {key: [unguard(row[place].strip()) for _, row in batch] for key, place in places.items()}
        lines += map(itemgetter(0), batch)
        for key, cells in found.items():
            # Labels and splits repeat. One object for each value saves memory, and time in whatever reads them.
            columns[key] += map(sys.intern, cells) if key in _REPETITIVE else cells
    if not lines:
        raise AriesError(f"{path}: there are no rows under the header. Add some.")
    return lines, [columns.get(key) or [""] * len(lines) for key in wanted]


def _places(where: str, names: list[str], wanted: Columns) -> dict[str, int]:
    """The index of each wanted column that the header has."""
    places = {}
    for key, allowed in wanted.items():
        name = next((name for name in allowed if name in names), None)
        if name is None:
            continue
        if names.count(name) > 1:
            raise AriesError(f"{where}: two columns are called {name!r}. Rename one.")
        places[key] = names.index(name)
    return places


def _plain_columns(
    batch: Sequence[NumberedCells], names: list[str], places: dict[str, int]
) -> dict[str, list[str]] | None:
    """The columns, if no row needs a closer look. It checks a column at a time, which is several times as fast."""
    rows = list(map(itemgetter(1), batch))
    if set(map(len, rows)) != {len(names)}:
        return None
    found = {key: list(map(str.strip, map(itemgetter(place), rows))) for key, place in places.items()}
    for key, cells in found.items():
        text = "\n" + "\n".join(cells).lower() + "\n"
        has_empty_cell, has_guarded_cell = "\n\n" in text, "\n'" in text
        if has_empty_cell or has_guarded_cell or f"{names[places[key]]}\n" in text:
            return None
    return found


def _checked(
    path: Path, batch: Iterable[NumberedCells], names: list[str], places: dict[str, int]
) -> Iterator[NumberedCells]:
    for number, row in batch:
        if any(cell.strip() for cell in row[len(names) :]):
            raise AriesError(
                f"{path}, line {number}: {len(row)} cells under {len(names)} columns. "
                "Put double quotes round any text that contains the separator, or name every column."
            )
        row = (row + [""] * len(names))[: len(names)]
        is_blank = not "".join(row).strip().strip("`")  # a language model's answer may end in ```
        if is_blank or column_names(row) == names:
            continue
        if empty := [key for key, place in places.items() if not row[place].strip()]:
            raise AriesError(f"{path}, line {number}: the {empty[0]} is empty. Fill it in, or remove the row.")
        yield number, row
