"""A corpus as the relation protocol sees it: pairs, splits, the matched test set and a fingerprint."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path

import pandas as pd

from aries_lib.corpora import Document, load_documents
from aries_lib.draws import draw
from aries_lib.errors import AriesError, unknown_choice
from aries_lib.labels import COLLAPSED, LABELS, NEUTRAL, RELATED
from aries_lib.relations.pairs import Pair, linked_pairs, matched_pairs, neutral_pairs, related_texts
from aries_lib.relations.splits import PERCENT, SPLIT_KINDS, assign_splits


@dataclass(frozen=True, eq=False)
class RelationData:
    """`pairs`, `matched` and `left_out` (the pairs with two labels) have a column for each field of Pair."""

    name: str
    classes: tuple[str, ...]
    fingerprint: str
    documents: dict[str, Document] = field(repr=False)
    pairs: pd.DataFrame = field(repr=False)
    matched: pd.DataFrame = field(repr=False)
    left_out: pd.DataFrame = field(repr=False)

    @property
    def has_positions(self) -> bool:
        return bool(self.pairs["distance"].notna().all())

    def part(self, split: str, limit: int | None = None) -> pd.DataFrame:
        """The train, dev or test pairs. `limit` takes a fixed sample, which holds every smaller one."""
        if split not in PERCENT:
            raise unknown_choice("split", split, PERCENT)
        return fixed_sample(self.pairs[self.pairs["split"] == split], limit)


def fixed_sample(pairs: pd.DataFrame, limit: int | None) -> pd.DataFrame:
    if limit is not None and limit < len(pairs):
        pairs = pairs[pairs["id"].isin(sorted(pairs["id"], key=lambda name: draw("sample", name))[:limit])]
    return pairs.reset_index(drop=True)


def load_pairs(source: str | Path, split: str = "document") -> RelationData:
    """Apply the protocol to a corpus name or a path. `split` is "document" or "pair"."""
    return build_pairs(str(source), load_documents(source), split)


def build_pairs(name: str, documents: Sequence[Document], split: str = "document") -> RelationData:
    if split not in SPLIT_KINDS:
        raise unknown_choice("kind of split", split, SPLIT_KINDS)
    pairs, left_out = linked_pairs(documents)
    if not pairs:
        raise AriesError(f"{name}: no pair of units has exactly one label. Check that the links are annotated.")
    positioned = [document for document in documents if document.text is not None]
    barred = related_texts(positioned)
    linked = _by_document(pairs)
    for document in positioned:
        pairs += neutral_pairs(document, len(linked[document.id]), barred)
    if positioned:
        pairs = _in_reading_order(pairs)
    if not all(pair.split for pair in pairs):
        splits = assign_splits(pairs, documents, split)
        pairs = [replace(pair, split=own) for pair, own in zip(pairs, splits, strict=True)]

    # A match must be new to the model, which under the pair split it need not be.
    barred |= {pair.texts for pair in pairs if pair.split != "test"}
    tested = _by_document(pair for pair in pairs if pair.split == "test" and pair.label != NEUTRAL)
    matched = _in_reading_order(
        pair for own in positioned if own.id in tested for pair in matched_pairs(own, tested[own.id], barred)
    )
    return RelationData(
        name=name,
        classes=_classes(name, pairs),
        fingerprint=_fingerprint(documents, pairs, matched),
        documents={document.id: document for document in documents},
        pairs=pair_frame(pairs),
        matched=pair_frame(matched),
        left_out=pair_frame(left_out),
    )


def require_pairs(data: RelationData, train: pd.DataFrame, dev: pd.DataFrame) -> None:
    for name, pairs in (("training", train), ("development", dev)):
        if pairs.empty:
            raise AriesError(f"{data.name} has no {name} pairs. Add documents, or use the pair split.")


def _by_document(pairs: Iterable[Pair]) -> dict[str, list[Pair]]:
    grouped = defaultdict(list)
    for pair in pairs:
        grouped[pair.document].append(pair)
    return grouped


def _in_reading_order(pairs: Iterable[Pair]) -> list[Pair]:
    """So that a row's place says nothing about its label."""
    return sorted(pairs, key=lambda pair: (pair.document, pair.premise_unit, pair.conclusion_unit))


def _classes(name: str, pairs: Sequence[Pair]) -> tuple[str, ...]:
    present = {pair.label for pair in pairs}
    if RELATED in present and not present <= set(COLLAPSED):
        raise AriesError(f"{name}: 'related' stands beside inference or conflict. Label every link one way.")
    return tuple(label for label in LABELS if label in present)


def pair_frame(pairs: Sequence[Pair]) -> pd.DataFrame:
    frame = pd.DataFrame([vars(pair) for pair in pairs], columns=[column.name for column in fields(Pair)])
    return frame.astype({"distance": "Int64"})


def _fingerprint(documents: Sequence[Document], pairs: Sequence[Pair], matched: Sequence[Pair]) -> str:
    """Covers the running texts too, since token classification reads them."""
    texts = [(own.id, own.text, [unit.spans for unit in own.units]) for own in documents]
    rows = [
        [(p.id, p.document, p.split, p.premise, p.conclusion, p.label, p.distance) for p in part]
        for part in (pairs, matched)
    ]
    return hashlib.sha256(json.dumps([texts, rows]).encode()).hexdigest()[:16]
