"""The first stage: from a frozen model's thousands of states to a score for each of the two questions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from aries_lib.transfer.examples import Examples, Mask
from aries_lib.transfer.inputs import Matrix

_COMPONENTS = 96
# For each training pair.
_PENALTIES = np.array([0.01, 0.03, 0.1, 0.3, 1, 3])


@dataclass(frozen=True)
class Probe:
    """Ridge regressions over each block's principal components. `weights` has a column for each question."""

    reducers: list[Any]
    weights: Matrix

    def __call__(self, blocks: Sequence[Matrix]) -> Matrix:
        return _reduced(self.reducers, blocks) @ self.weights


def _reduced(reducers: Sequence[Any], blocks: Sequence[Matrix]) -> Matrix:
    """Every block gets the same size: ten components' worth."""
    parts = [
        own.transform(block) * (10 / max(own.explained_variance_.sum(), 1e-12)) ** 0.5
        for own, block in zip(reducers, blocks, strict=True)
    ]
    return np.hstack([*parts, np.ones((len(parts[0]), 1), dtype=np.float32)])


def _ridges(inputs: Matrix, answers: Mask, weights: Matrix, rows: Mask) -> Matrix:
    """A column of weights for each penalty, from one decomposition. The last input is the bias, with no penalty."""
    if not rows.any():
        return np.zeros((inputs.shape[1], len(_PENALTIES)))
    share = weights[rows] / weights[rows].sum()
    means, rate = share @ inputs[rows, :-1], share @ answers[rows]
    centred = ((inputs[rows, :-1] - means) * share[:, None] ** 0.5).astype(np.float32)
    values, vectors = np.linalg.eigh(centred.T @ centred)
    along = vectors.T @ (centred.T @ ((answers[rows] - rate) * share**0.5))
    slopes = vectors @ (along[:, None] / (values[:, None] + _PENALTIES))
    return np.vstack([slopes, rate - means @ slopes])


def fit_probe(blocks: Sequence[Matrix], examples: Examples) -> tuple[Probe, Matrix]:
    """The probe, and a score for every example from a probe that did not learn from it."""
    from sklearn.decomposition import PCA

    trains, weights = examples.trains, examples.weights
    reducers = [
        PCA(min(_COMPONENTS, *own[trains].shape), svd_solver="covariance_eigh").fit(own[trains]) for own in blocks
    ]
    inputs = _reduced(reducers, blocks)
    columns, held_out = [], []
    for asked, answers in examples.questions:
        scores = np.zeros((len(inputs), len(_PENALTIES)))
        for learnt, answered in examples.stacking_folds():
            scores[answered] = inputs[answered] @ _ridges(inputs, answers, weights, learnt & asked)
        best = _best_penalty(scores, answers, asked & ~trains, examples)
        columns.append(_ridges(inputs, answers, weights, trains & asked)[:, best])
        held_out.append(scores[:, best])
    return Probe(reducers, np.column_stack(columns)), np.column_stack(held_out)


def _best_penalty(scores: Matrix, answers: Mask, rows: Mask, examples: Examples) -> int:
    """By the area under the ROC curve within each corpus, which no corpus's own rate of links moves."""
    from sklearn.metrics import roc_auc_score

    areas = np.zeros(len(_PENALTIES))
    for name in examples.table["corpus"].unique():
        own = rows & (examples.table["corpus"] == name).to_numpy()
        if len(set(answers[own])) == 2:
            areas += [roc_auc_score(answers[own], column) for column in scores[own].T]
    return int(areas.argmax())
