"""Gold and predicted relation labels from two tables, joined on their ids."""

from dataclasses import dataclass, field
from itertools import compress, repeat
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from aries_lib.errors import AriesError
from aries_lib.io.label_mapping import relation_mapping, unknown_label
from aries_lib.io.tables import named, read_columns, repeated_id, rows_by_id, split_names
from aries_lib.labels import IGNORE, SYNONYMS

# An export that has gained a column of predictions still has its gold labels under `label`.
_PREDICTED = {"id": ("id",), "label": ("predicted", "prediction", "predicted_label", "pred", "label")}


@dataclass(frozen=True)
class Gold:
    """`rows` has each id's place in the lists. `lines` is empty if the source is not a file."""

    source: str
    rows: dict[str, int]
    labels: list[str]
    documents: list[str]
    splits: list[str]
    lines: list[int] = field(default_factory=list)


@dataclass(frozen=True)
class Joined:
    """The pairs to score, in the gold table's order. `unscored` counts the predictions for other splits."""

    split: str
    ids: list[str]
    documents: list[str]
    gold: list[str]
    predicted: list[str]
    unscored: int


def _labels(path: Path, lines: list[int], cells: list[str]) -> list[str]:
    known = {name: label for name, label in (SYNONYMS | relation_mapping(path)).items() if label != IGNORE}
    meanings = {cell: known.get(cell.lower(), "") for cell in dict.fromkeys(cells)}
    for cell in (cell for cell, label in meanings.items() if not label):
        raise unknown_label(f"{path}, line {lines[cells.index(cell)]}", "label", cell, known)
    return list(map(meanings.__getitem__, cells))


def read_gold(path: Path) -> Gold:
    """Without a `document` column, each pair is a document of its own."""
    lines, (ids, labels, documents, splits) = read_columns(path, named("id", "label"), named("document", "split"))
    rows, splits = rows_by_id(path, lines, ids), split_names(path, lines, splits)
    return Gold(str(path), rows, _labels(path, lines, labels), documents if documents[0] else ids, splits, lines)


def _read_predictions(gold: Gold, path: Path) -> tuple[NDArray[np.intp], list[str]]:
    """Each prediction's row in `gold`, and its label."""
    lines, (names, labels) = read_columns(path, _PREDICTED, {})
    rows = np.fromiter(map(gold.rows.get, names, repeat(-1)), np.intp, len(names))
    for place in np.flatnonzero(rows < 0)[:1]:
        raise AriesError(
            f"{path}, line {lines[place]}: the id {names[place]!r} is not in {gold.source}. Use the ids as they were "
            "exported; a spreadsheet may have changed them."
        )
    for row in np.flatnonzero(np.bincount(rows) > 1)[:1]:
        first, second = np.flatnonzero(rows == row)[:2]
        raise repeated_id(path, names[first], lines[second], lines[first])
    return rows, _labels(path, lines, labels)


def join_predictions(gold: Gold, path: Path, split: str | None) -> Joined:
    """With no `split`: the one that all the predictions are for, or else all the pairs."""
    rows, labels = _read_predictions(gold, path)
    predicted, splits = np.full(len(gold.labels), "", dtype=object), np.array(gold.splits, dtype=object)
    predicted[rows] = np.array(labels, dtype=object)
    if split is None:
        covered = set(splits[rows])
        split = covered.pop() if len(covered) == 1 else ""
    chosen = splits == split if split else np.ones(len(splits), dtype=bool)
    if not (count := int(chosen.sum())):
        raise AriesError(f"{gold.source} has no {split} pairs. Leave out --split, or name one that it has.")
    if len(missing := np.flatnonzero(chosen & (predicted == ""))):
        place = f"{gold.source}, line {gold.lines[missing[0]]}" if gold.lines else gold.source
        raise AriesError(
            f"{path} has no prediction for {len(missing):,} of {count:,} {split + ' ' if split else ''}pairs. "
            f"The first is the id {list(gold.rows)[missing[0]]!r} ({place}). Give a label for each."
        )
    kept = chosen.tolist()
    ids, documents, true, found = (
        list(compress(own, kept)) for own in (gold.rows, gold.documents, gold.labels, predicted)
    )
    return Joined(split, ids, documents, true, found, len(rows) - count)
