"""Whole structures: every ordered pair of a document within a window, at the true rate of neutral pairs."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from aries_lib.corpora import Document, Link
from aries_lib.draws import draw
from aries_lib.labels import NEUTRAL
from aries_lib.metrics.evaluation import ids_digest
from aries_lib.metrics.link_evaluation import LinkCounts, LinkEvaluation, scores_from_links
from aries_lib.relations.data import RelationData

# Units further apart than this are never linked, and a gold link between them counts as missed.
WINDOW = 8
_COLUMNS = ["id", "document", "premise", "conclusion", "label", "premise_unit", "conclusion_unit", "distance"]


def window_pairs(documents: Iterable[Document], window: int | None = WINDOW) -> pd.DataFrame:
    """Whatever is not a link is neutral, a reversed link too. With no `window`, every ordered pair."""
    rows = []
    for document in documents:
        labels, units = {(link.premise, link.conclusion): link.label for link in document.links}, document.units
        reach = window or len(units)
        for first, premise in enumerate(units):
            for second in range(max(first - reach, 0), min(first + reach + 1, len(units))):
                if first != second:
                    conclusion = units[second]
                    name = f"{document.id}:{premise.id}>{conclusion.id}"
                    label = labels.get((premise.id, conclusion.id), NEUTRAL)
                    rows.append(
                        (name, document.id, premise.text, conclusion.text, label, first, second, second - first)
                    )
    return pd.DataFrame(rows, columns=_COLUMNS)


def split_documents(data: RelationData, split: str, pairs: int | None = None) -> list[Document]:
    """A split's documents that have links, in a fixed random order, until they have that many pairs in the window."""
    documents: list[Document] = []
    total = 0
    for name in sorted(set(data.part(split)["document"]), key=lambda name: draw("structure", name)):
        if pairs is None or total < pairs:
            documents.append(data.documents[name])
            total += len(window_pairs(documents[-1:]))
    return documents


def structure_pairs(data: RelationData, split: str, limit: int | None) -> pd.DataFrame:
    """To learn from: a third links, and then half as many reversed links, and other neutral pairs in the window."""
    pairs = window_pairs(split_documents(data, split))
    pairs = pairs.iloc[sorted(range(len(pairs)), key=[draw("structure", name) for name in pairs["id"]].__getitem__)]
    linked = pairs["label"] != NEUTRAL
    keys = pd.MultiIndex.from_frame(pairs[["document", "premise_unit", "conclusion_unit"]])
    reversed_link = keys.isin(keys[linked].swaplevel(1, 2)) & ~linked
    links = pairs[linked].head(max(limit // 3, 1) if limit else len(pairs))
    turned = pairs[reversed_link].head(len(links) // 2)
    others = pairs[~linked & ~reversed_link].head(2 * len(links) - len(turned))
    return pd.concat([links, turned, others], ignore_index=True)


def link_scores(gold: Sequence[Document], predicted: Sequence[Document]) -> dict[str, float]:
    """`link_f1` asks only which units are linked, and in which direction. `labelled_link_f1` asks for the label too.

    A predicted unit stands for the gold unit that it overlaps by more than half of the longer one.
    """
    scores = scores_from_links(np.reshape(_link_counts(gold, predicted), (-1, 4)).sum(0))
    return {name: float(scores[name]) for name in ("link_f1", "labelled_link_f1")}


def evaluate_links(corpus: str, gold: Sequence[Document], predicted: Sequence[Document]) -> LinkEvaluation:
    """For links between the gold units."""
    counts, shown = _link_counts(gold, predicted), window_pairs(predicted)
    return LinkEvaluation(
        corpus=corpus,
        pairs=ids_digest(list(shown["id"])),
        beyond=sum(own[-1] for own in counts) - int((window_pairs(gold)["label"] != NEUTRAL).sum()),
        scores={name: round(float(own), 6) for name, own in scores_from_links(np.sum(counts, 0)).items()},
        predicted="".join(label[0] for label in shown["label"]),
        counts=counts,
    )


def with_links(documents: Sequence[Document], labels: Sequence[str]) -> list[Document]:
    """Each pair's label taken as it comes. `labels` are for window_pairs(documents)."""
    pairs = window_pairs(documents).assign(label=list(labels))
    linked = pairs[pairs["label"] != NEUTRAL]
    found = []
    for own in documents:
        rows = linked.loc[linked["document"] == own.id, ["premise_unit", "conclusion_unit", "label"]].to_numpy()
        links = (Link(own.units[first].id, own.units[second].id, label) for first, second, label in rows)
        found.append(replace(own, links=tuple(links)))
    return found


def _link_counts(gold: Sequence[Document], predicted: Sequence[Document]) -> list[LinkCounts]:
    counts = []
    for true, found in zip(gold, predicted, strict=True):
        same = _matching_units(true, found)
        links = {Link(same[own.premise], same[own.conclusion], own.label) for own in found.links}
        ends = [{(own.premise, own.conclusion) for own in side} for side in (true.links, links)]
        counts.append((len(ends[0] & ends[1]), len(links & set(true.links)), len(found.links), len(ends[0])))
    return counts


def _matching_units(gold: Document, predicted: Document) -> dict[str, str]:
    """The gold id of each predicted unit, or "" if it has none."""
    if gold.units == predicted.units:
        return {unit.id: unit.id for unit in gold.units}
    same = dict.fromkeys((unit.id for unit in predicted.units), "")
    for found in predicted.units:
        for true in gold.units:
            starts, ends = (found.spans[0][0], true.spans[0][0]), (found.spans[-1][1], true.spans[-1][1])
            if 2 * (min(ends) - max(starts)) > max(ends[0] - starts[0], ends[1] - starts[1]):
                same[found.id] = true.id
    return same
