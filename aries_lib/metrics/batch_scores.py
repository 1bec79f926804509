"""Other ways to sum up a confusion matrix. Two of them average F1 over small batches, as some training loops do."""

from itertools import combinations
from math import comb

import numpy as np
from numpy.typing import NDArray

from aries_lib.metrics.relations import class_scores

BATCH = 16
Floats = NDArray[np.float64]
# What a batch can hold of one class: so many hits (at least one), and so many misses and false alarms together.
_HITS, _ERRORS = np.array([(hits, errors) for hits in range(1, BATCH + 1) for errors in range(BATCH - hits + 1)]).T
_OUTCOMES = np.array([_HITS, _ERRORS, BATCH - _HITS - _ERRORS])
_WAYS = np.array([comb(BATCH, hits) * comb(BATCH - hits, errors) for hits, errors, _ in _OUTCOMES.T.tolist()])
_F1 = 2 * _HITS / (2 * _HITS + _ERRORS)


def _shares(confusions: Floats) -> Floats:
    """Every function here takes a stack of matrices: (resamples, gold label, predicted label)."""
    return confusions / confusions.sum((1, 2), keepdims=True)


def _chances(shares: Floats, label: int) -> Floats:
    """Of each outcome for one class, with every pair of the batch in a cell that `shares` still has."""
    hits = shares[:, label, label]  # (resamples,)
    errors = shares[:, label].sum(1) + shares[:, :, label].sum(1) - 2 * hits
    kinds = np.column_stack([hits, errors, shares.sum((1, 2)) - hits - errors])  # (resamples, 3)
    return _WAYS * np.exp(np.log(kinds.clip(min=1e-300)) @ _OUTCOMES)  # (resamples, outcomes)


def batch_weighted_f1(confusions: Floats) -> Floats:
    """The expected support-weighted F1 of a batch of pairs that are drawn independently. It is exact."""
    shares = _shares(confusions)
    total = np.zeros(len(confusions))
    for label in range(shares.shape[1]):
        missed = shares[:, label].sum(1) - shares[:, label, label]  # (resamples,)
        false_alarms = shares[:, :, label].sum(1) - shares[:, label, label]
        missed_share = missed / np.maximum(missed + false_alarms, 1e-300)
        support = _HITS + _ERRORS * missed_share[:, None]  # (resamples, outcomes)
        total += (_chances(shares, label) * support) @ _F1 / BATCH
    return total


def batch_macro_f1(confusions: Floats) -> Floats:
    """The same for macro-F1, which scikit-learn averages over the classes that a batch has in gold or prediction."""
    shares = _shares(confusions)
    total = np.zeros(len(confusions))
    count = confusions.shape[1]
    for label in range(count):
        others = [other for other in range(count) if other != label]
        # Inclusion and exclusion over the classes that are absent, since those change the divisor.
        for size in range(count):
            weight = sum((-1) ** (size - part) * comb(size, part) / (count - part) for part in range(size + 1))
            for absent in combinations(others, size):
                kept = np.isin(range(count), absent, invert=True)
                total += weight * _chances(shares * np.outer(kept, kept), label) @ _F1
    return total


def weighted_f1(confusions: Floats) -> Floats:
    """Over the whole set, with each class weighted by its gold pairs."""
    f1_by_class = class_scores(confusions, confusions.shape[1])["f1"]  # (resamples, labels)
    return (f1_by_class * _shares(confusions).sum(2)).sum(1)
