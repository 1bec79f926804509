"""Sources that list pairs and have no running text: a user's table, and AMPERSAND's files."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from aries_lib.corpora.document import Document, Link, Unit
from aries_lib.corpora.sharing import connected, sharing_groups, text_key
from aries_lib.errors import AriesError
from aries_lib.io.label_mapping import LabelMapping, check_labels, first_places
from aries_lib.io.reading import read_lines
from aries_lib.io.tables import named, pair_ids, read_columns, split_names
from aries_lib.labels import IGNORE, NEUTRAL, RELATED, SYNONYMS

PAIR_COLUMNS = named("premise", "conclusion", "label")
# What `aries data pairs` writes.
EXPORT_COLUMNS = ["id", "document", "split", "premise", "conclusion", "label"]
AMPERSAND_FILES = ("interdev.tsv", "intertrain.tsv", "intradev.tsv", "intratrain.tsv")
_AMPERSAND_LABELS = {"0": NEUTRAL, "1": RELATED}


class ListedPair(NamedTuple):
    id: str
    premise: str
    conclusion: str
    label: str
    document: str = ""
    split: str = ""


def read_pair_table(path: Path, mapping: LabelMapping) -> list[Document]:
    meanings = {**SYNONYMS, **mapping}
    lines, columns = read_columns(path, PAIR_COLUMNS, named("id", "document", "split"))
    premises, conclusions, given_labels, ids, document_names, splits = columns
    check_labels(first_places(path, lines, given_labels), meanings)
    labels = [meanings[label.lower()] for label in given_labels]
    ids, splits = pair_ids(path, lines, ids), split_names(path, lines, splits)

    rows = map(ListedPair, ids, premises, conclusions, labels, document_names, splits)
    documents = _documents([row for row in rows if row.label != IGNORE])
    if documents and IGNORE in labels:
        note = f"{path}: rows skipped, because labels.yml ignores their label: {labels.count(IGNORE):,}."
        documents[0] = replace(documents[0], notes=(note,))
    return documents


def read_ampersand(paths: Sequence[Path], _: LabelMapping) -> list[Document]:
    """Premise, conclusion and 0 or 1, with tabs between, no header and no quoting."""
    rows = []
    for path in sorted(paths, key=lambda path: path.name):
        for count, (number, line) in enumerate(read_lines(path), 1):
            cells = [cell.strip() for cell in line.split("\t")]
            if len(cells) < 3 or cells[2] not in _AMPERSAND_LABELS or not all(cells[:2]):
                raise AriesError(
                    f"{path}, line {number}: expected premise, conclusion and 0 or 1, with tabs between. "
                    "Mend the line, or get the file again."
                )
            rows.append(ListedPair(f"{path.stem}-{count}", cells[0], cells[1], _AMPERSAND_LABELS[cells[2]]))
    return _documents(rows)


def _documents(rows: Sequence[ListedPair]) -> list[Document]:
    members = defaultdict(list)
    for row, name in zip(rows, _document_names(rows), strict=True):
        members[name].append(row)
    return [_document(name, its_rows) for name, its_rows in members.items()]


def _document_names(rows: Sequence[ListedPair]) -> list[str]:
    """Rows that name no document form one with all the rows that they share a unit with."""
    if all(row.document for row in rows):
        return [row.document for row in rows]
    groups = sharing_groups((row.premise, row.conclusion) for row in rows)

    # Under the table's own split, a group decides nothing but what an interval resamples. One that holds most of the
    # test pairs would leave nothing to resample, so there only the repeats of a pair stay together.
    tested = Counter(group for row, group in zip(rows, groups, strict=True) if row.split == "test")
    dominant = {group for group, size in tested.items() if 2 * size > tested.total()}
    if dominant:
        repeats = connected([[(text_key(row.premise), text_key(row.conclusion))] for row in rows])
        groups = [repeat if group in dominant else group for group, repeat in zip(groups, repeats, strict=True)]
    return [f"group-{rows[first].id}" for first in groups]


def _document(name: str, rows: Sequence[ListedPair]) -> Document:
    texts = dict.fromkeys(text for row in rows for text in (row.premise, row.conclusion))
    units = {text: Unit(f"u{number}", text) for number, text in enumerate(texts, 1)}
    links = [Link(units[row.premise].id, units[row.conclusion].id, row.label, row.id, row.split) for row in rows]
    return Document(name, None, tuple(units.values()), tuple(links), lists_pairs=True)
