"""The second stage: from cues and the probes' scores to a label. The kind of head is chosen on development pairs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aries_lib.labels import CONFLICT, INFERENCE, NEUTRAL, RELATED
from aries_lib.metrics.relations import class_scores
from aries_lib.transfer.examples import Examples, Mask
from aries_lib.transfer.inputs import Matrix

LINEAR, TREES = "linear", "trees"
LABELS = (NEUTRAL, INFERENCE, CONFLICT)
# The chance of a link, and of a conflict, from which a pair is called one.
_THRESHOLDS = list(product(np.arange(0.15, 0.66, 0.025).round(3), np.arange(0.04, 0.41, 0.02).round(2)))
Groups = Mapping[str, Matrix]


@dataclass(frozen=True)
class Member:
    """A kind of classifier, over some groups of cues."""

    kind: str
    groups: tuple[str, ...]

    def inputs(self, groups: Groups) -> Matrix:
        return np.hstack([groups[name] for name in self.groups])


@dataclass(frozen=True)
class _Fitted:
    """`answers` has a classifier for each question, or the one answer that its training pairs had."""

    member: Member
    scaler: Any
    answers: list[Any]

    def chances(self, groups: Groups, rows: Mask | slice = slice(None)) -> Matrix:
        inputs = self.scaler.transform(self.member.inputs(groups)[rows])
        return np.column_stack(
            [
                np.full(len(inputs), own) if isinstance(own, float) else own.predict_proba(inputs)[:, 1]
                for own in self.answers
            ]
        )


def _fit(member: Member, groups: Groups, examples: Examples, rows: Mask) -> _Fitted:
    from sklearn.ensemble import HistGradientBoostingClassifier
    from sklearn.linear_model import LogisticRegression
    from sklearn.preprocessing import StandardScaler

    inputs, weights = member.inputs(groups), examples.weights
    scaler, fitted = StandardScaler().fit(inputs[rows]), []
    for asked, answers in examples.questions:
        if len(set(answers[own := rows & asked])) < 2:
            fitted.append(float(answers[own].any()))
            continue
        classifier = (
            LogisticRegression(C=0.03, max_iter=1000)
            if member.kind == LINEAR
            else HistGradientBoostingClassifier(
                learning_rate=0.08, max_leaf_nodes=15, max_bins=32, l2_regularization=10, early_stopping=False
            )
        )
        fitted.append(classifier.fit(scaler.transform(inputs[own]), answers[own], sample_weight=weights[own]))
    return _Fitted(member, scaler, fitted)


def _decide(chances: Matrix, link: float, conflict: float) -> NDArray[np.int64]:
    """Places in LABELS."""
    return np.where(chances.prod(1) >= conflict, 2, chances[:, 0] >= link)


@dataclass(frozen=True)
class Head:
    """`tried` has each candidate's mean macro-F1 over the development sets that chose `name`."""

    name: str
    members: list[_Fitted]
    thresholds: tuple[float, float]
    tried: dict[str, float]

    @property
    def chosen(self) -> dict[str, float | str]:
        return {"head": self.name, "link_threshold": self.thresholds[0], "conflict_threshold": self.thresholds[1]}

    def predict(self, groups: Groups) -> list[str]:
        chances = np.mean([own.chances(groups) for own in self.members], axis=0)
        return [LABELS[place] for place in _decide(chances, *self.thresholds)]


def _mean_macro_f1(chances: Matrix, examples: Examples, rows: Mask) -> NDArray[np.float64]:
    """For each two thresholds, over the corpora, with each one's own classes."""
    decided, scores = np.array([_decide(chances, *own) for own in _THRESHOLDS]), []
    for name in examples.table.loc[rows, "corpus"].unique():
        of_corpus = (examples.table["corpus"] == name).to_numpy()
        classes = set(examples.table.loc[of_corpus, "label"])
        gold = examples.table.loc[rows & of_corpus, "label"].replace(RELATED, INFERENCE).map(LABELS.index).to_numpy(int)
        cells = 3 * gold + decided[:, rows & of_corpus].clip(max=1 if RELATED in classes else 2)
        counts = np.array([np.bincount(own, minlength=9) for own in cells]).reshape(-1, 3, 3)
        scores.append(class_scores(counts, 2 + (CONFLICT in classes))["f1"].mean(1))
    return np.mean(scores, axis=0)


def fit_head(candidates: Mapping[str, Sequence[Member]], groups: Groups, examples: Examples, among: Mask) -> Head:
    """A candidate of several members takes the mean of their chances."""
    held_out = {}
    for member in dict.fromkeys(own for members in candidates.values() for own in members):
        held_out[member] = np.zeros((len(among), 2))
        for learnt, answered in examples.choosing_folds(among):
            held_out[member][answered] = _fit(member, groups, examples, learnt).chances(groups, answered)
    scores = {
        name: _mean_macro_f1(np.mean([held_out[own] for own in members], axis=0), examples, among & ~examples.trains)
        for name, members in candidates.items()
    }
    tried = {name: round(float(own.max()), 6) for name, own in scores.items()}
    best = max(tried, key=tried.__getitem__)
    link, conflict = _THRESHOLDS[scores[best].argmax()]
    members = [_fit(own, groups, examples, among & examples.trains) for own in candidates[best]]
    return Head(best, members, (float(link), float(conflict)), tried)
