"""From a classifier's scores for pairs to a document's graph. It is calibrated on whole development documents."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict
from scipy.special import log_softmax, softmax
from sklearn.linear_model import LogisticRegression

from aries_lib.corpora import Document, Link
from aries_lib.corpora.unit_tags import unit_type
from aries_lib.errors import AriesError
from aries_lib.labels import NEUTRAL
from aries_lib.relations.structures import link_scores, window_pairs

_THRESHOLDS = [step / 20 for step in range(1, 16)]
Logits = NDArray[np.float64]


class Linker(BaseModel):
    """A logistic regression over the classifier's log-probabilities and `cues`: two units' places and types."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    labels: tuple[str, ...]
    cues: tuple[str, ...]
    weights: list[list[float]]
    biases: list[float]
    threshold: float

    def link(self, documents: Sequence[Document], logits: Logits) -> list[Document]:
        """`logits` are for window_pairs(documents). Each unit gets at most one conclusion, and there is no cycle."""
        pairs = window_pairs(documents)
        if pairs.empty:
            return [replace(document, links=()) for document in documents]
        inputs = _inputs(logits, _cues(documents, pairs), self.cues)
        return _forests(documents, self._ranked(pairs, inputs), self.threshold)

    def _ranked(self, pairs: pd.DataFrame, inputs: NDArray[np.float64]) -> pd.DataFrame:
        chances = pd.DataFrame(softmax(inputs @ np.array(self.weights).T + self.biases, 1), columns=list(self.labels))
        pairs = pairs.assign(chance=1 - chances.pop(NEUTRAL), label=chances.idxmax(axis=1))
        return pairs.sort_values("chance", ascending=False, kind="stable")


def _forests(documents: Sequence[Document], ranked: pd.DataFrame, threshold: float) -> list[Document]:
    likely = defaultdict(list)
    columns = ["document", "premise_unit", "conclusion_unit", "label"]
    for name, *link in ranked.loc[ranked["chance"] >= threshold, columns].to_numpy():
        likely[name].append(link)
    return [_forest(document, likely[document.id]) for document in documents]


def _cues(documents: Sequence[Document], pairs: pd.DataFrame) -> list[set[str]]:
    by_id, cues = {document.id: document for document in documents}, []
    for name, first, second in zip(pairs["document"], pairs["premise_unit"], pairs["conclusion_unit"], strict=True):
        premise, conclusion = by_id[name].units[first], by_id[name].units[second]
        start, end = sorted((premise.spans[0][0], conclusion.spans[0][0]))
        line = "across lines" if "\n" in (by_id[name].text or "")[start:end] else "on one line"
        types = f"{unit_type(premise)} to {unit_type(conclusion)}"
        cues.append({f"distance {second - first}", line, types, f"{types} {line}"})
    return cues


def _inputs(logits: Logits, cues: Sequence[set[str]], known: Sequence[str]) -> NDArray[np.float64]:
    return np.hstack([log_softmax(logits, 1), np.array([[name in own for name in known] for own in cues], dtype=float)])


def _forest(document: Document, likeliest_first: Sequence[Sequence[Any]]) -> Document:
    parents: dict[int, int] = {}
    links = []
    for first, second, label in likeliest_first:
        root = second
        while root in parents:
            root = parents[root]
        if first not in parents and root != first:
            parents[first] = second
            links.append(Link(document.units[first].id, document.units[second].id, label))
    return replace(document, links=tuple(links))


def fit_linker(documents: Sequence[Document], logits: Logits, *, with_cues: bool = True) -> Linker:
    pairs = window_pairs(documents)
    if pairs["label"].nunique() < 2 or NEUTRAL not in set(pairs["label"]):
        raise AriesError("The development documents need both linked and unlinked units. Add documents.")
    cues = _cues(documents, pairs)
    known = sorted(set().union(*cues)) if with_cues else []
    inputs = _inputs(logits, cues, known)
    fitted = LogisticRegression(max_iter=1000).fit(inputs, list(pairs["label"]))
    weights, biases = fitted.coef_.tolist(), fitted.intercept_.tolist()
    if len(weights) == 1:  # with two labels, scikit-learn keeps only the second's weights
        weights, biases = [[0.0] * len(weights[0]), *weights], [0.0, *biases]
    labels = tuple(map(str, fitted.classes_))
    linker = Linker(labels=labels, cues=tuple(known), weights=weights, biases=biases, threshold=0)
    ranked = linker._ranked(pairs, inputs)
    best = max(_THRESHOLDS, key=lambda own: link_scores(documents, _forests(documents, ranked, own))["link_f1"])
    return linker.model_copy(update={"threshold": best})
