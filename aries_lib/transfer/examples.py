"""The training corpora's labelled pairs, and which of them judge a choice."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from aries_lib.draws import draw
from aries_lib.labels import CONFLICT, INFERENCE, NEUTRAL

Mask = NDArray[np.bool_]
# The pairs to learn from, and those to answer for.
Fold = tuple[Mask, Mask]
_DOCUMENT_FOLDS = 5


@dataclass(frozen=True, eq=False)
class Examples:
    """`table` has a row for each training and development pair, with its corpus, document, split and label.

    With `for_unseen`, every choice is judged on a corpus that the candidate has not learnt from.
    """

    table: pd.DataFrame
    for_unseen: bool

    @property
    def trains(self) -> Mask:
        return (self.table["split"] == "train").to_numpy()

    @property
    def weights(self) -> NDArray[np.float64]:
        """Every corpus counts the same."""
        own = 1 / self.table.groupby(["corpus", "split"])["label"].transform("size").to_numpy(float)
        return own / own[self.trains].mean()

    @property
    def questions(self) -> list[tuple[Mask, Mask]]:
        """Is the pair related, and if so, is it a conflict? For each, the pairs that teach it, and their answers."""
        labels = self.table["label"].to_numpy()
        return [
            (np.full(len(labels), True), labels != NEUTRAL),
            (np.isin(labels, [INFERENCE, CONFLICT]), labels == CONFLICT),
        ]

    def _by_corpus(self, among: Mask) -> Sequence[Mask]:
        corpora = self.table["corpus"].to_numpy()
        names = dict.fromkeys(corpora[among])
        return [corpora == name for name in names] if self.for_unseen and len(names) > 1 else []

    def stacking_folds(self) -> list[Fold]:
        """Every pair is answered once, by a model that has met neither it nor its document."""
        if corpora := self._by_corpus(self.trains):
            return [(self.trains & ~own, own) for own in corpora]
        numbers = np.array([draw("fold", name) % _DOCUMENT_FOLDS for name in self.table["document"]])
        folds = [(self.trains & (numbers != own), self.trains & (numbers == own)) for own in range(_DOCUMENT_FOLDS)]
        return [*(fold for fold in folds if fold[1].any()), (self.trains, ~self.trains)]

    def choosing_folds(self, among: Mask) -> list[Fold]:
        """Every development pair `among` these is answered once."""
        train, dev = among & self.trains, among & ~self.trains
        return [(train & ~own, dev & own) for own in self._by_corpus(among)] or [(train, dev)]
