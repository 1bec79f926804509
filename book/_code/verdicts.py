"""Whether a difference is a finding. A verdict is worded from the records, so it cannot outlive them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from aries_lib.metrics.intervals import Estimate
from book._code.board import Measurement, joined
from book._code.markup import InlineValues, TableCell, percent
from book._code.not_run import required, unless_not_run
from book._code.results import MAIN_MODEL, relations_board
from book._code.values import Number

_NOISE = "within noise"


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
    has_failed_run: bool = False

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

    @property
    def spread_note(self) -> str:
        return f"seed range {percent(self.spread, 1)}" if self.spread else ""

    def claim_cells(self, scale: float = 100) -> list[TableCell]:
        """The gap and the verdict, for a paper's claim that the gap is positive."""
        words = {
            Outcome.AHEAD: "holds",
            Outcome.BEHIND: "fails",
            Outcome.ONE_SEED: "is undecided, on one seed",
        }
        gap = replace(gap_cell(self.gap, scale), failed=self.has_failed_run)
        return [gap, TableCell(words.get(self.outcome, f"is {_NOISE}"), self.spread_note)]

    def inline(self, **more: object) -> InlineValues:
        """For a chapter's sentences: whether the first `beats` the second, and the `verdict` with its evidence.

        `noise` is the verdict in a few words, and `points` is the gap.
        """
        level = "does not measurably beat" if self.gap.value >= 0 else "is not measurably worse than"
        beats, noise = {
            Outcome.NOISE: (level, _NOISE),
            Outcome.WITHIN_SEEDS: (level, _NOISE),
            Outcome.ONE_SEED: (f"seems to {'beat' if self.gap.value > 0 else 'lose to'}", "from one seed only"),
            Outcome.AHEAD: ("beats", "beyond noise"),
            Outcome.BEHIND: ("loses to", "beyond noise"),
        }[self.outcome]
        reason = {
            Outcome.WITHIN_SEEDS: f", since the seed alone moves such a score by {percent(self.spread or 0, 1)} points",
            Outcome.ONE_SEED: ", and so not yet a finding",
        }.get(self.outcome, "")
        verdict = f"The difference of {points(self.gap)} is {noise}{reason}."
        return InlineValues(beats=beats, noise=noise, verdict=verdict, points=points(self.gap), **more)


def leaves_out_zero(gap: Estimate) -> bool:
    return gap.low > 0 or gap.high < 0


def interval_verdict(gap: Estimate) -> str:
    """For a difference on development data, which chooses a setting and is never a finding."""
    return "The interval leaves out zero." if leaves_out_zero(gap) else f"That is {_NOISE}."


def seed_spread(measurements: Iterable[Measurement], metric: str | None = None) -> float | None:
    """The range between seeds that a difference among these systems must exceed. Every chapter takes it from here.

    It is the largest of those that have several seeds. If each has one, it is that of the main model on the same
    corpora, and if no seed could change any of them, it is zero.
    """
    whole = [measurement for measurement in measurements if measurement.is_whole]
    if whole and not any(record.parameters.depends_on_seed for record in joined(whole).records):
        return 0
    own = _largest_range(whole, metric)
    return _main_models_range(whole) if own is None else own


def _main_models_range(measurements: Sequence[Measurement]) -> float | None:
    corpora = sorted({evaluation.corpus for measurement in measurements for evaluation in measurement.evaluations})
    return _largest_range([relations_board().measure(MAIN_MODEL, corpora)], None)


def _largest_range(measurements: Iterable[Measurement], metric: str | None) -> float | None:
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
    return Verdict(gap, seed_spread(both), any(system.has_failed_run for system in both))


def _equally_weighted(systems: Sequence[Measurement]) -> Measurement:
    """Every system gives as many seeds as the others."""
    seeds_by_system = [required(system.by_seed(), system.what) for system in systems]
    count = min(map(len, seeds_by_system), default=0)
    return joined(seed for seeds in seeds_by_system for seed in seeds[:count])


@unless_not_run
def comparison(first: Measurement, second: Measurement) -> InlineValues:
    """The values of `Verdict.inline`, with the means of the `first` and the `second`, and the number of `corpora`."""
    corpora = {evaluation.corpus for evaluation in first.evaluations}
    verdict = weigh([first], [second])
    return verdict.inline(first=percent(first.mean()), second=percent(second.mean()), corpora=len(corpora))


def shortfall(target: float, estimate: Estimate) -> Estimate:
    """A fixed figure minus an estimate."""
    return Estimate(target - estimate.value, target - estimate.high, target - estimate.low)


def signed(value: float) -> Number:
    return Number(value, "+z.1f")


def _bound(value: float) -> str:
    """A verdict turns on a bound's side of zero, so one near zero gets the decimals that show its first digit."""
    decimals = next((decimals for decimals in range(1, 5) if round(value, decimals)), 1)
    return Number(value, f"+z.{decimals}f")


def _bounds(gap: Estimate, scale: float = 100) -> str:
    return f"{_bound(scale * gap.low)} to {_bound(scale * gap.high)}"


def points(gap: Estimate) -> str:
    return f"{signed(100 * gap.value)} points (95% interval {_bounds(gap)})"


def gap_cell(gap: Estimate, scale: float = 100) -> TableCell:
    """A difference, by default in points, over its interval."""
    return TableCell(signed(scale * gap.value), _bounds(gap, scale), bounds=(scale * gap.low, scale * gap.high))


@unless_not_run
def difference_cell(first: Measurement, second: Measurement) -> TableCell:
    return replace(gap_cell(first.minus(second)), failed=first.has_failed_run or second.has_failed_run)


@unless_not_run
def noise_cell(first: Measurement, second: Measurement) -> TableCell:
    """Whether a difference is beyond noise, over the seed range that it had to exceed."""
    verdict = weigh([first], [second])
    return TableCell(verdict.inline().noise, verdict.spread_note)
