"""One system's result on one set of pairs, in a form that holds no text and no gold label."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import model_validator

from aries_lib.errors import AriesError
from aries_lib.labels import COLLAPSED, LABELS, PREDICTIONS, RELATED, collapse
from aries_lib.metrics.base_evaluation import BaseEvaluation, require_agreement, require_only, summed_counts
from aries_lib.metrics.relations import confusions, label_axis, require_one_task, scores_from_confusion
from aries_lib.metrics.table import PAIR_METRICS, Floats, PairTotals

Subset = Literal["dev", "test", "matched"]
# Resamples of fewer documents mostly repeat each other. A development set only serves to choose, and may have two.
_LEAST_DOCUMENTS = {"dev": 2, "test": 4, "matched": 4}
# Where pairs are resampled, they are dealt into at most this many groups. It is a prime, so that no pattern in the
# order of the rows falls in step with it.
_MOST_PAIR_GROUPS = 4999


class Evaluation(BaseEvaluation):
    """One system's result on one set of pairs. `aries_lib.relations.evaluate` makes it, and records hold it.

    Attributes:
        corpus: The corpus's name.
        subset: `dev`, `test` or `matched`.
        pairs: A digest of the pairs' ids. Two evaluations of the same data can be paired if it is equal.
        classes: The classes in the macro mean.
        labels: The classes, and then any other label that was predicted.
        collapsed: Whether the classes are only related and neutral.
        scores: Precision, recall and F1, macro and by class. They must agree with `counts`.
        predicted: The first letter of each pair's predicted label, before any collapse. `u` is unanswered.
        counts: For each document, its confusion matrix over `labels`, gold row by gold row. Where the documents are
            too few to resample, each pair counts as one.

    Example:
        >>> from aries_lib.relations import evaluate, load_pairs
        >>> data = load_pairs("sample-town")
        >>> test = data.part("test")
        >>> evaluation = evaluate(data, "test", test, ["neutral"] * len(test), data.classes)
        >>> evaluation.scores["f1_neutral"], evaluation.confusions.shape
        (0.8, (4, 3, 3))
    """

    metrics = PAIR_METRICS
    default_metric = "macro_f1"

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
    def _agrees_with_its_counts(self) -> Self:
        if not self.classes or self.labels[: len(self.classes)] != self.classes:
            raise ValueError("labels must start with the classes")
        if self.collapsed != (RELATED in self.classes):
            raise ValueError("collapsed contradicts the classes")
        size = len(self.labels)
        confusion = np.reshape(summed_counts(self.counts, size**2), (size, size))
        if confusion.sum() != len(self.predicted):
            raise ValueError("counts and predicted cover different numbers of pairs")

        answers: Counter[str] = Counter()
        for label in PREDICTIONS:
            answers[collapse(label) if self.collapsed else label] += self.predicted.count(label[0])
        if [answers[label] for label in self.labels] != confusion.sum(0).tolist():
            raise ValueError("counts and predicted have different numbers of some label")

        computed = scores_from_confusion(confusion, self.classes)
        require_agreement(self.scores, computed)
        require_only(self.scores, list(computed))
        return self

    @property
    def confusions(self) -> NDArray[np.int64]:
        """The counts, with the shape (documents, gold label, predicted label)."""
        return np.array(self.counts, dtype=np.int64).reshape(-1, len(self.labels), len(self.labels))

    @property
    def test_set(self) -> tuple[str, ...]:
        """Equal for evaluations that can be paired."""
        return self.pairs, str(len(self.counts)), *self.classes

    def _count_rows(self) -> Sequence[Sequence[int]]:
        return self.counts

    def _totals(self, summed: Floats) -> PairTotals:
        return PairTotals(summed.reshape(-1, len(self.labels), len(self.labels)), self.classes)


def ids_digest(ids: Sequence[str]) -> str:
    return hashlib.sha256("\n".join(ids).encode()).hexdigest()[:16]


def can_resample(documents: Sequence[str], subset: Subset = "test") -> bool:
    """Whether these pairs' documents give an interval: there are several, and none holds most of the pairs."""
    sizes = Counter(documents)
    return len(sizes) >= _LEAST_DOCUMENTS[subset] and 2 * max(sizes.values()) <= len(documents)


def count_labels(
    documents: Sequence[str],
    gold: Sequence[str],
    predicted: Sequence[str],
    corpus_classes: Sequence[str],
    system_classes: Sequence[str],
    subset: Subset = "test",
) -> tuple[tuple[str, ...], tuple[str, ...], NDArray[np.int64]]:
    """The classes, the matrices' labels, and a matrix for each document, or each pair if not `can_resample`.

    Where either side knows only related and neutral, both are collapsed to those.
    """
    classes = tuple(corpus_classes)
    if RELATED in (*corpus_classes, *system_classes):
        classes, gold, predicted = COLLAPSED, list(map(collapse, gold)), list(map(collapse, predicted))
    if not can_resample(documents, subset):
        documents = [str(row % _MOST_PAIR_GROUPS) for row in range(len(documents))]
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
    """The first four sequences have an item for each pair. `system_classes` are the labels that the system can give."""
    if len(predicted) != len(gold):
        raise AriesError(f"There are {len(gold)} gold labels and {len(predicted)} predicted. Give one for each pair.")
    _check_answers(corpus, ids, predicted, corpus_classes, system_classes)
    classes, labels, counts = count_labels(documents, gold, predicted, corpus_classes, system_classes, subset)
    return Evaluation(
        corpus=corpus,
        subset=subset,
        pairs=ids_digest(ids),
        classes=classes,
        labels=labels,
        collapsed=RELATED in classes,
        scores={name: round(value, 6) for name, value in scores_from_confusion(counts.sum(0), classes).items()},
        predicted="".join(label[0] for label in predicted),
        counts=counts.reshape(len(counts), len(labels) ** 2).tolist(),
    )


def _check_answers(
    corpus: str,
    ids: Sequence[str],
    predicted: Sequence[str],
    corpus_classes: Sequence[str],
    system_classes: Sequence[str],
) -> None:
    """Collapsing makes the task easier, and would take any unknown word for `related`, so nothing may slip into it."""

    def place(row: int) -> str:
        return f"{corpus}, prediction {row + 1} (for the pair {ids[row]!r})"

    if unknown := [row for row, label in enumerate(predicted) if label not in PREDICTIONS]:
        raise AriesError(f"{place(unknown[0])}: unknown label {predicted[unknown[0]]!r}. Use: {', '.join(LABELS)}.")
    require_one_task(predicted, place)
    require_one_task(system_classes, lambda row: f"The system's class {row + 1}")
    if RELATED in predicted and RELATED not in (*corpus_classes, *system_classes):
        raise AriesError(
            f"{place(predicted.index(RELATED))}: 'related' is not among the system's classes. Answer inference or "
            f"conflict; or if the system tells only related from neutral, give {COLLAPSED} as its classes."
        )
