"""Precision, recall and F1 of relation labels, once over a whole test set."""

from collections.abc import Callable, Hashable, Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from aries_lib.errors import AriesError, unknown_choice
from aries_lib.labels import CONFLICT, INFERENCE, PREDICTIONS, RELATED


def classes_in(labels: Iterable[str]) -> tuple[str, ...]:
    """The distinct labels, in their usual order."""
    present = set(labels)
    return tuple(label for label in PREDICTIONS if label in present)


def require_one_task(labels: Sequence[str], place: Callable[[int], str]) -> None:
    """Refuse `related` beside inference or conflict, since it would turn three classes into two, which is easier.

    `place` says where the label at an index stands. The rarer kind of label is taken for the fault.
    """
    present = set(labels)
    if RELATED not in present or present.isdisjoint((INFERENCE, CONFLICT)):
        return
    related_rows = [row for row, label in enumerate(labels) if label == RELATED]
    typed_rows = [row for row, label in enumerate(labels) if label in (INFERENCE, CONFLICT)]
    stray_rows, usual_rows = sorted((related_rows, typed_rows), key=len)
    stray, usual = stray_rows[0], usual_rows[0]
    raise AriesError(
        f"{place(stray)}: {labels[stray]!r} stands among labels of another task, such as {labels[usual]!r} at "
        f"{place(usual)}. Label every link inference or conflict, or else label every link related."
    )


def label_axis(classes: Sequence[str], predicted: Iterable[str]) -> tuple[str, ...]:
    """The classes, then any other label that was predicted: a conflict in cdcp is an error, not a class."""
    return (*classes, *(label for label in classes_in(predicted) if label not in classes))


def confusions(
    gold: Sequence[str], predicted: Sequence[str], groups: Sequence[Hashable], labels: Sequence[str]
) -> NDArray[np.int64]:
    """Counts with the shape (groups, gold label, predicted label). Groups are in order of first appearance."""
    if len(gold) != len(predicted):
        raise AriesError(f"There are {len(gold)} gold labels and {len(predicted)} predicted. Give one for each pair.")
    label_places = {label: place for place, label in enumerate(labels)}
    if unknown := {*gold, *predicted} - label_places.keys():
        raise unknown_choice("label", min(unknown, key=str), labels)
    group_places = {group: place for place, group in enumerate(dict.fromkeys(groups))}
    cells = [
        [group_places[group] for group in groups],
        [label_places[label] for label in gold],
        [label_places[label] for label in predicted],
    ]
    counts = np.zeros((len(group_places), len(labels), len(labels)), dtype=np.int64)
    np.add.at(counts, tuple(np.array(cells, dtype=np.intp)), 1)
    return counts


def class_scores(confusion: NDArray, classes: int) -> dict[str, NDArray[np.float64]]:
    """Scores of the first `classes` labels, for one matrix or a stack. A ratio with nothing under it is 0."""
    right = np.diagonal(confusion, axis1=-2, axis2=-1)[..., :classes]  # (..., classes)
    gold = confusion.sum(-1)[..., :classes]
    predicted = confusion.sum(-2)[..., :classes]
    return {
        "precision": right / np.maximum(predicted, 1),
        "recall": right / np.maximum(gold, 1),
        "f1": 2 * right / np.maximum(gold + predicted, 1),
    }


def scores_from_confusion(confusion: NDArray, classes: Sequence[str]) -> dict[str, float]:
    """The scores that a record stores, from one matrix."""
    by_class = class_scores(confusion, len(classes))
    scores = {f"macro_{name}": float(values.sum()) / len(classes) for name, values in by_class.items()}
    for name, values in by_class.items():
        scores |= {f"{name}_{label}": value for label, value in zip(classes, values.tolist(), strict=True)}
    return scores


def score_relations(gold: Sequence[str], predicted: Sequence[str], classes: Sequence[str]) -> dict[str, float]:
    """Score predicted labels against gold ones.

    Args:
        gold: Each pair's gold label.
        predicted: Each pair's predicted label. One that is not among `classes` counts as an error.
        classes: The classes that the macro mean is over.

    Returns:
        `macro_f1`, and `f1_inference` and the like for each class; and the same for precision and recall.

    Example:
        >>> from aries_lib.relations import load_pairs
        >>> data = load_pairs("sample-town")
        >>> gold = list(data.part("test")["label"])
        >>> scores = score_relations(gold, ["neutral"] * len(gold), data.classes)
        >>> scores["f1_neutral"], round(scores["macro_f1"], 3)
        (0.8, 0.267)
    """
    counts = confusions(gold, predicted, [""] * len(gold), label_axis(classes, predicted))
    return scores_from_confusion(counts.sum(0), classes)
