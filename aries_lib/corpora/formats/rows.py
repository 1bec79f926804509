"""Documents from sources that list pairs and have no running text."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from aries_lib.corpora.document import Document, Link, Unit
from aries_lib.corpora.sharing import sharing_groups


@dataclass(frozen=True)
class Row:
    id: str
    premise: str
    conclusion: str
    label: str
    document: str = ""
    split: str = ""


def documents_from_rows(rows: Sequence[Row]) -> list[Document]:
    """Rows that name no document form one with all the rows that they share a unit with."""
    groups = sharing_groups((row.premise, row.conclusion) for row in rows)
    members = defaultdict(list)
    for row, first in zip(rows, groups, strict=True):
        members[row.document or f"group-{rows[first].id}"].append(row)
    documents = []
    for name, own in members.items():
        texts = dict.fromkeys(text for row in own for text in (row.premise, row.conclusion))
        units = {text: Unit(f"u{number}", text) for number, text in enumerate(texts, 1)}
        links = (Link(units[r.premise].id, units[r.conclusion].id, r.label, r.id, r.split) for r in own)
        documents.append(Document(name, None, tuple(units.values()), tuple(links)))
    return documents
