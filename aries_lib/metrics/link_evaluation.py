"""One system's links in whole documents, in a form that holds no text and no gold link."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from aries_lib.errors import unknown_choice

LINK_METRICS = ("link_f1", "labelled_link_f1", "link_precision", "link_recall")
# The links that join the right units, those with the right label too, the predicted ones, and the gold ones.
LinkCounts = tuple[int, int, int, int]


def scores_from_links(totals: NDArray) -> dict[str, NDArray[np.float64]]:
    """For one row of LinkCounts, or a stack."""
    right, labelled, predicted, gold = np.moveaxis(totals, -1, 0)
    parts = (2 * right, predicted + gold), (2 * labelled, predicted + gold), (right, predicted), (right, gold)
    return {name: over / np.maximum(under, 1) for name, (over, under) in zip(LINK_METRICS, parts, strict=True)}


class LinkEvaluation(BaseModel):
    """`predicted` has a letter for each pair that was shown. `beyond` is how many gold links were not among them."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    corpus: str
    subset: Literal["whole"] = "whole"
    pairs: str
    beyond: int
    scores: dict[str, float]
    predicted: str
    counts: list[LinkCounts]

    @property
    def test_set(self) -> tuple[str, ...]:
        return self.pairs, str(len(self.counts)), self.subset

    def rescored(self, weights: NDArray[np.float64], metric: str | None) -> NDArray[np.float64]:
        """Any of `scores`, for each row of weights on the documents."""
        if (metric := metric or "link_f1") not in LINK_METRICS:
            raise unknown_choice("metric", metric, LINK_METRICS)
        return scores_from_links(weights @ np.array(self.counts))[metric]
