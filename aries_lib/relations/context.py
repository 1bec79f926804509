"""Where a pair stands in its document, for systems that ask. It shows no gold link and no gold type of a unit."""

from typing import Any

import pandas as pd

from aries_lib.corpora import Document
from aries_lib.relations.data import RelationData

CONTEXT_COLUMNS = [
    *("distance", "units"),
    *(f"{side}_{fact}" for side in ("premise", "conclusion") for fact in ("unit", "start", "end", "before", "after")),
]
# The most characters of the text on each side of a unit.
_AROUND = 200


def with_context(data: RelationData, pairs: pd.DataFrame) -> pd.DataFrame:
    """The pairs, with `CONTEXT_COLUMNS`. Where a document has no running text, its numbers are missing."""
    documents = [data.documents[name] for name in pairs["document"]]
    is_placed = pairs["distance"].notna()
    columns: dict[str, Any] = {"units": [len(document.units) for document in documents]}
    for side in ("premise", "conclusion"):
        places = [_place(document, unit) for document, unit in zip(documents, pairs[f"{side}_unit"], strict=True)]
        names = [f"{side}_{fact}" for fact in ("start", "end", "before", "after")]
        columns |= {name: [place[column] for place in places] for column, name in enumerate(names)}
    table = pairs.assign(**columns)
    # In a list of pairs, the units are numbered in the order of its rows, which may follow their labels.
    numbers = [name for name in CONTEXT_COLUMNS if not name.endswith(("_before", "_after"))]
    return table.assign(**{name: table[name].where(is_placed).astype("Int64") for name in numbers})


def _place(document: Document, unit: int) -> tuple[int | None, int | None, str, str]:
    spans = document.units[unit].spans
    if document.text is None or not spans:
        return None, None, "", ""
    start, end = spans[0][0], spans[-1][1]
    return start, end, document.text[max(start - _AROUND, 0) : start], document.text[end : end + _AROUND]


def unit_spans(document: Document) -> list[tuple[int, int] | None]:
    """Each unit's start and end in the text, in reading order. A document with no running text gives none."""
    if document.text is None:
        return []
    return [(unit.spans[0][0], unit.spans[-1][1]) if unit.spans else None for unit in document.units]
