"""Intervals and paired tests. They resample documents, since a document's pairs or spans are not independent."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from aries_lib.errors import AriesError
from aries_lib.metrics.evaluation import Evaluation
from aries_lib.metrics.link_evaluation import LinkEvaluation
from aries_lib.metrics.relations import class_scores
from aries_lib.metrics.span_evaluation import SpanEvaluation

_RESAMPLES = 2000
MOST_RESAMPLED = 5000
AnyEvaluation = Evaluation | SpanEvaluation | LinkEvaluation
# One system: its evaluations on one or more test sets, with one or more seeds on each.
System = Sequence[AnyEvaluation]
# A score, and its value in each resample.
Resampled = tuple[float, NDArray[np.float64]]


@dataclass(frozen=True)
class Estimate:
    """A mean score, or a difference of two, with its 95% percentile interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Comparison(Estimate):
    p_value: float


def interval(system: System, metric: str | None = None) -> Estimate:
    """The mean over seeds, and then over test sets. The default metric is macro_f1, or for taggers, span_f1."""
    return _estimate(*_resampled(system, metric))


def paired_test(first: System, second: System, metric: str | None = None) -> Comparison:
    """`first` less `second`, on the same resamples. The p-value is the two-sided bootstrap one."""
    if _by_test_set(first).keys() != _by_test_set(second).keys():
        raise AriesError("The two systems were not scored on the same data and classes, so they cannot be paired.")
    return difference(first, second, metric)


def difference(first: System, second: System, metric: str | None = None) -> Comparison:
    """Test sets that both systems have are paired, and the others are resampled independently."""
    return _compared(_resampled(first, metric), _resampled(second, metric))


def metric_difference(system: System, first: str, second: str) -> Comparison:
    """One score less another, of the same predictions."""
    return _compared(_resampled(system, first), _resampled(system, second))


def _compared(first: Resampled, second: Resampled) -> Comparison:
    (value_a, draws_a), (value_b, draws_b) = first, second
    differences = draws_a - draws_b
    tail = min((differences <= 0).sum(), (differences >= 0).sum())
    p_value = min(1.0, 2 * (int(tail) + 1) / (_RESAMPLES + 1))
    return Comparison(**vars(_estimate(value_a - value_b, differences)), p_value=p_value)


def mean_estimate(values: Sequence[float]) -> Estimate:
    """The mean of independent values, such as one for each corpus."""
    draws = np.random.RandomState(0).choice(values, size=(_RESAMPLES, len(values))).mean(1)
    return _estimate(float(np.mean(values)), draws)


def confusion_interval(digest: str, counts: NDArray[np.int64], classes: int) -> Estimate:
    """Of macro-F1, from a confusion matrix for each document, however many there are."""
    rows = counts.reshape(len(counts), -1).astype(np.float64)
    if len(rows) <= MOST_RESAMPLED:
        totals = _document_weights(digest, len(rows)) @ rows
    else:
        # A sum of so many documents is normal, so its resamples can be drawn directly.
        covariance = len(rows) * np.cov(rows, rowvar=False, bias=True)
        draws = np.random.RandomState(0).multivariate_normal(rows.sum(0), covariance, _RESAMPLES, check_valid="ignore")
        totals = np.vstack([rows.sum(0), draws.clip(min=0)])
    scores = class_scores(totals.reshape(-1, *counts.shape[1:]), classes)["f1"].mean(-1)
    return _estimate(float(scores[0]), scores[1:])


def _by_test_set(system: System) -> dict[tuple[str, ...], list[AnyEvaluation]]:
    grouped: dict[tuple[str, ...], list[AnyEvaluation]] = {}
    for evaluation in system:
        grouped.setdefault(evaluation.test_set, []).append(evaluation)
    return grouped


@lru_cache(maxsize=64)
def _document_weights(digest: str, count: int) -> NDArray[np.float32]:
    """The set itself, and then its resamples. Seeded by its digest, so that every system meets the same ones."""
    picks = np.random.RandomState(int(digest[:8], 16)).randint(count, size=(_RESAMPLES, count))
    return np.array([np.ones(count), *(np.bincount(row, minlength=count) for row in picks)], dtype=np.float32)


def _resampled(system: System, metric: str | None) -> Resampled:
    if not system:
        raise AriesError("There are no evaluations to resample. Give at least one.")
    means = []
    for (digest, *_), seeds in _by_test_set(system).items():
        weights = _document_weights(digest, len(seeds[0].counts)).astype(np.float64)
        means.append(np.mean([seed.rescored(weights, metric) for seed in seeds], axis=0))
    mean = np.mean(means, axis=0)
    return float(mean[0]), mean[1:]


def _estimate(value: float, draws: NDArray[np.float64]) -> Estimate:
    low, high = np.percentile(draws, [2.5, 97.5])
    return Estimate(value, float(low), float(high))
