"""Several evaluations of one set of pairs as one score, and two systems' results brought to the same classes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from aries_lib.labels import COLLAPSED, collapse
from aries_lib.metrics import Evaluation
from aries_lib.metrics.relations import label_axis, scores_from_confusion
from aries_lib.metrics.table import Floats


@dataclass(frozen=True)
class MeanScore:
    """The mean over seeds, and then over training corpora. All of them meet the same resamples of the documents."""

    seeds_by_train: Sequence[Sequence[Evaluation]]

    @property
    def test_set(self) -> tuple[str, ...]:
        return self.seeds_by_train[0][0].test_set

    @property
    def counts(self) -> Sequence[object]:
        return self.seeds_by_train[0][0].counts

    @property
    def is_collapsed(self) -> bool:
        return all(seeds[0].collapsed for seeds in self.seeds_by_train)

    def rescored(self, weights: Floats, metric: str | None) -> Floats:
        means = [np.mean([seed.rescored(weights, metric) for seed in seeds], axis=0) for seeds in self.seeds_by_train]
        return np.asarray(np.mean(means, axis=0))


def collapsed(evaluation: Evaluation) -> Evaluation:
    """As if the system had answered only related and neutral."""
    labels = label_axis(COLLAPSED, map(collapse, evaluation.labels))
    merging = np.array([[collapse(old) == new for new in labels] for old in evaluation.labels], dtype=np.int64)
    counts = merging.T @ evaluation.confusions @ merging  # (documents, gold label, predicted label)
    changes = {
        "classes": COLLAPSED,
        "labels": labels,
        "collapsed": True,
        "scores": scores_from_confusion(counts.sum(0), COLLAPSED),
        "counts": counts.reshape(len(counts), -1).tolist(),
    }
    return evaluation.model_copy(update=changes)
