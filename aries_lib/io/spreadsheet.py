"""CSV in which a user's text stays text when a spreadsheet opens it."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

# Spreadsheets run a cell that opens with one of these signs. Apostrophes in front of a sign are
# guarded too, which is what makes `unguard` an exact inverse.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def guard(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) else cell


def unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def csv_text(
    header: Sequence[str], rows: Iterable[Sequence[object]], *, guarded: bool = True, delimiter: str = ","
) -> str:
    out = io.StringIO()
    writer = csv.writer(out, delimiter=delimiter)
    writer.writerow(header)
    for row in rows:
        writer.writerow(guard(cell) if guarded and isinstance(cell, str) else cell for cell in row)
    return out.getvalue()
