"""Whether a difference is a finding. A verdict is worded from the records, so it cannot outlive them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from aries_lib.metrics.intervals import Estimate
from book._code.board import Measurement, joined
from book._code.markup import InlineValues, TableCell, percent
from book._code.not_run import required, unless_not_run

_NOISE = "cannot be told from noise"


class Outcome(Enum):
    NOISE = auto()
    ONE_SEED = auto()
    WITHIN_SEEDS = auto()
    AHEAD = auto()
    BEHIND = auto()


@dataclass(frozen=True)
class Verdict:
    """A difference, and the `spread` between seeds that it must exceed. That is None if it is unknown."""

    gap: Estimate
    spread: float | None

    @property
    def outcome(self) -> Outcome:
        """A gap is a finding only if its interval leaves out zero and it exceeds the spread between seeds."""
        if not leaves_out_zero(self.gap):
            return Outcome.NOISE
        if self.spread is None:
            return Outcome.ONE_SEED
        if abs(self.gap.value) <= self.spread:
            return Outcome.WITHIN_SEEDS
        return Outcome.AHEAD if self.gap.value > 0 else Outcome.BEHIND

    def claim_cells(self, scale: float = 100) -> list[TableCell]:
        """The gap and the verdict, for a paper's claim that the gap is positive."""
        direction = "the same" if self.gap.value > 0 else "the other"
        words = {
            Outcome.AHEAD: "holds",
            Outcome.BEHIND: "fails",
            Outcome.ONE_SEED: f"points {direction} way, on one seed",
        }
        return [gap_cell(self.gap, scale), TableCell(words.get(self.outcome, _NOISE))]

    def inline(self, first_name: str, second_name: str, corpora: int) -> InlineValues:
        """For a chapter's sentence: the number of `corpora`, the gap in `points`, and the `verdict`."""
        seeds = f"the {percent(self.spread or 0, 1)} points between seeds"
        beyond_seeds = f", by more than {seeds}" if self.spread else ""
        words = {
            Outcome.NOISE: f"That {_NOISE}.",
            Outcome.ONE_SEED: "The interval leaves out zero, but without a second seed this is not yet a finding.",
            Outcome.WITHIN_SEEDS: f"That is within {seeds}, and so not a finding.",
            Outcome.AHEAD: f"So {first_name} is ahead{beyond_seeds}.",
            Outcome.BEHIND: f"So {second_name} is ahead{beyond_seeds}.",
        }
        return InlineValues(corpora=corpora, points=points(self.gap), verdict=words[self.outcome])


def leaves_out_zero(gap: Estimate) -> bool:
    return gap.low > 0 or gap.high < 0


def interval_verdict(gap: Estimate) -> str:
    """For a difference on development data, which chooses a setting and is never a finding."""
    return "The interval leaves out zero." if leaves_out_zero(gap) else f"That {_NOISE}."


def seed_spread(measurements: Iterable[Measurement], metric: str | None = None) -> float | None:
    """The largest range between the seeds of any of them, if one has several."""
    spreads = []
    for measurement in measurements:
        means = [seed.mean(metric) for seed in measurement.by_seed()]
        if len(means) > 1:
            spreads.append(max(means) - min(means))
    return max(spreads, default=None)


def weigh(first: Sequence[Measurement], second: Sequence[Measurement]) -> Verdict:
    """One group of systems minus another."""
    gap = _equally_weighted(first).minus(_equally_weighted(second))
    both = [*first, *second]
    seeds_matter = any(record.parameters.depends_on_seed for record in joined(both).records)
    return Verdict(gap, seed_spread(both) if seeds_matter else 0)


def _equally_weighted(systems: Sequence[Measurement]) -> Measurement:
    """Every system gives as many seeds as the others."""
    seeds_by_system = [required(system.by_seed(), system.what) for system in systems]
    count = min(map(len, seeds_by_system), default=0)
    return joined(seed for seeds in seeds_by_system for seed in seeds[:count])


@unless_not_run
def comparison(first: Measurement, second: Measurement, first_name: str, second_name: str) -> InlineValues:
    corpora = {evaluation.corpus for evaluation in first.evaluations}
    return weigh([first], [second]).inline(first_name, second_name, len(corpora))


def shortfall(target: float, estimate: Estimate) -> Estimate:
    """A fixed figure minus an estimate."""
    return Estimate(target - estimate.value, target - estimate.high, target - estimate.low)


def signed(value: float) -> str:
    return f"{value:+z.1f}".replace("-", "−")


def _bound(value: float) -> str:
    """A verdict turns on a bound's side of zero, so one near zero gets a second decimal and keeps its sign."""
    return f"{value:+.2f}".replace("-", "−") if 0 < abs(value) < 0.05 else signed(value)


def _bounds(gap: Estimate, scale: float = 100) -> str:
    return f"{_bound(scale * gap.low)} to {_bound(scale * gap.high)}"


def points(gap: Estimate) -> str:
    return f"{signed(100 * gap.value)} points (95% interval {_bounds(gap)})"


def gap_cell(gap: Estimate, scale: float = 100) -> TableCell:
    """A difference, by default in points, over its interval."""
    return TableCell(signed(scale * gap.value), _bounds(gap, scale))


@unless_not_run
def difference_cell(first: Measurement, second: Measurement) -> TableCell:
    return gap_cell(first.minus(second))
