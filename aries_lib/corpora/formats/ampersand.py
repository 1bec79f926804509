"""AMPERSAND's TSV: premise, conclusion and 0 or 1, with no header and no quoting."""

from collections.abc import Sequence
from pathlib import Path

from aries_lib.corpora.document import Document
from aries_lib.corpora.formats.rows import Row, documents_from_rows
from aries_lib.errors import AriesError
from aries_lib.io.reading import read_lines
from aries_lib.labels import NEUTRAL, RELATED

FILE_NAMES = ("interdev.tsv", "intertrain.tsv", "intradev.tsv", "intratrain.tsv")
_LABELS = {"0": NEUTRAL, "1": RELATED}


def read_ampersand(paths: Sequence[Path]) -> list[Document]:
    rows = []
    for path in sorted(paths, key=lambda path: path.name):
        for row, (number, line) in enumerate(read_lines(path), 1):
            cells = [cell.strip() for cell in line.split("\t")]
            if len(cells) < 3 or cells[2] not in _LABELS or not all(cells[:2]):
                raise AriesError(
                    f"{path}, line {number}: expected premise, conclusion and 0 or 1, with tabs between. "
                    "Mend the line, or get the file again."
                )
            rows.append(Row(f"{path.stem}-{row}", cells[0], cells[1], _LABELS[cells[2]]))
    return documents_from_rows(rows)
