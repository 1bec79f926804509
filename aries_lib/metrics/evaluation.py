"""One system's result on one set of pairs, in a form that holds no text and no gold label."""

import hashlib
from collections.abc import Sequence
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, model_validator

from aries_lib.errors import unknown_choice
from aries_lib.labels import COLLAPSED, RELATED, collapse
from aries_lib.metrics.batch_scores import RESCORINGS
from aries_lib.metrics.relations import class_scores, confusions, label_axis, scores_from_confusion

Subset = Literal["dev", "test", "matched"]


class Evaluation(BaseModel):
    """`counts` has, for each document, its confusion matrix over `labels`, gold row by gold row.

    `predicted` has the first letter of each pair's predicted label, before any collapse.
    `pairs` is a digest of the pairs' ids: two evaluations of the same data can be paired if it is equal.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    corpus: str
    subset: Subset
    pairs: str
    classes: tuple[str, ...]
    labels: tuple[str, ...]
    collapsed: bool
    scores: dict[str, float]
    predicted: str
    counts: list[list[int]]

    @model_validator(mode="after")
    def _counts_are_whole(self) -> Self:
        if any(len(row) != len(self.labels) ** 2 for row in self.counts):
            raise ValueError("each row of counts needs a cell for every two labels")
        if sum(map(sum, self.counts)) != len(self.predicted):
            raise ValueError("counts and predicted cover different numbers of pairs")
        return self

    @property
    def confusions(self) -> NDArray[np.int64]:
        return np.array(self.counts, dtype=np.int64).reshape(-1, len(self.labels), len(self.labels))

    @property
    def test_set(self) -> tuple[str, ...]:
        return self.pairs, str(len(self.counts)), *self.classes

    def rescored(self, weights: NDArray[np.float64], metric: str | None) -> NDArray[np.float64]:
        """Any of `scores` or RESCORINGS, for each row of weights on the documents."""
        totals = np.tensordot(weights, self.confusions, 1)
        if (metric := metric or "macro_f1") in RESCORINGS:
            return RESCORINGS[metric](totals)
        if metric not in self.scores:
            raise unknown_choice("metric", metric, [*self.scores, *RESCORINGS])
        by_class = class_scores(totals, len(self.classes))
        first, second = metric.split("_")
        return by_class[second].mean(-1) if first == "macro" else by_class[first][:, self.classes.index(second)]


def ids_digest(ids: Sequence[str]) -> str:
    return hashlib.sha256("\n".join(ids).encode()).hexdigest()[:16]


def count_labels(
    documents: Sequence[str],
    gold: Sequence[str],
    predicted: Sequence[str],
    corpus_classes: Sequence[str],
    system_classes: Sequence[str],
) -> tuple[tuple[str, ...], tuple[str, ...], NDArray[np.int64]]:
    """The classes, the matrices' labels, and each document's matrix.

    Where either side knows only related and neutral, both are collapsed to those.
    """
    classes = tuple(corpus_classes)
    if RELATED in (*corpus_classes, *system_classes):
        classes, gold, predicted = COLLAPSED, list(map(collapse, gold)), list(map(collapse, predicted))
    labels = label_axis(classes, predicted)
    return classes, labels, confusions(gold, predicted, documents, labels)


def evaluate_labels(
    corpus: str,
    subset: Subset,
    *,
    ids: Sequence[str],
    documents: Sequence[str],
    gold: Sequence[str],
    predicted: Sequence[str],
    corpus_classes: Sequence[str],
    system_classes: Sequence[str],
) -> Evaluation:
    classes, labels, counts = count_labels(documents, gold, predicted, corpus_classes, system_classes)
    return Evaluation(
        corpus=corpus,
        subset=subset,
        pairs=ids_digest(ids),
        classes=classes,
        labels=labels,
        collapsed=RELATED in classes,
        scores={name: round(value, 6) for name, value in scores_from_confusion(counts.sum(0), classes).items()},
        predicted="".join(label[0] for label in predicted),
        counts=counts.reshape(len(counts), -1).tolist(),
    )
