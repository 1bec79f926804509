"""What the evaluations of pairs, spans and links share: every metric is computed from their counts."""

from collections.abc import Callable, Mapping, Sequence
from itertools import chain
from typing import Any, ClassVar

import numpy as np
from pydantic import BaseModel, ConfigDict

from aries_lib.errors import unknown_choice
from aries_lib.metrics.table import Floats

# Scores are stored with six decimals.
_ROUNDING = 2e-6


class BaseEvaluation(BaseModel):
    """A subclass has the field `counts`, with a row for each document, and names its table of metrics."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    metrics: ClassVar[Mapping[str, Callable[[Any], Floats]]]
    default_metric: ClassVar[str]

    def score(self, metric: str | None = None) -> float:
        """Compute a metric from the counts, whether or not it is among the stored `scores`.

        Args:
            metric: Its name. By default `macro_f1` for pairs, `span_f1` for spans, and `link_f1` for links.

        Returns:
            Its value on the whole set.

        Example:
            >>> from aries_lib.study import load_records
            >>> evaluation = load_records()[0].evaluations[0]
            >>> round(evaluation.score(), 6) == evaluation.scores["macro_f1"]
            True
        """
        return float(self.rescored(np.ones((1, len(self._count_rows()))), metric)[0])

    def rescored(self, weights: Floats, metric: str | None) -> Floats:
        """A metric for each resample. `weights` are how often each document was drawn: (resamples, documents)."""
        metric = metric or self.default_metric
        if metric not in self.metrics:
            raise unknown_choice("metric", metric, self.metrics)
        return self.metrics[metric](self._totals(weights @ np.array(self._count_rows())))

    def _count_rows(self) -> Sequence[Sequence[int]]:
        raise NotImplementedError

    def _totals(self, summed: Floats) -> Any:
        """What the metrics take, from the sums of the counts: (resamples, cells of a row)."""
        raise NotImplementedError


def summed_counts(rows: Sequence[Sequence[int]], cells: int) -> list[int]:
    """The sum of the rows, each of which must have that many cells. It runs for every record that is read."""
    if set(map(len, rows)) - {cells}:
        raise ValueError(f"each row of counts needs {cells} cells")
    flat = list(chain.from_iterable(rows))
    if min(flat, default=0) < 0:
        raise ValueError("a count is negative")
    return [sum(flat[cell::cells]) for cell in range(cells)]


def require_agreement(stored: Mapping[str, float], computed: Mapping[str, float], field: str = "scores") -> None:
    """Refuse stored values that the counts do not give."""
    for name, value in computed.items():
        if name not in stored:
            raise ValueError(f"{field} lacks {name}")
        if not abs(stored[name] - value) <= _ROUNDING:  # NaN fails too
            raise ValueError(f"{field} has {name} as {stored[name]:g}, but the counts give {value:g}")


def require_only(stored: Mapping[str, float], names: Sequence[str], field: str = "scores") -> None:
    if unknown := [name for name in stored if name not in names]:
        raise ValueError(f"{field} has {unknown[0]}, which the counts do not give")
