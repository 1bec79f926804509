"""Comparisons of systems. Their verdicts are written from the records, so they cannot outlive them."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import mean
from typing import Literal

from aries_lib.metrics import Evaluation
from aries_lib.metrics.evaluation import Subset
from aries_lib.metrics.intervals import Estimate, SystemEvaluations, difference
from aries_lib.names import short_name
from aries_lib.relations.settings import BASELINE
from book._code.board import Board, SystemKey
from book._code.markup import NOT_RUN, Cell, Paragraph

Setting = Literal["in-dataset", "matched", "cross-dataset"]
AHEAD, BEHIND, NOISE, ONE_SEED, WITHIN_SEEDS = "ahead", "behind", "noise", "one seed", "within seeds"


@dataclass(frozen=True)
class Side:
    systems: Sequence[SystemKey]
    setting: Setting


@dataclass(frozen=True)
class Verdict:
    """`spread` is the largest range between seeds of any system that has several, if one does."""

    gap: Estimate
    spread: float | None

    @property
    def outcome(self) -> str:
        """A gap is a finding only if its interval leaves out zero and it exceeds the spread between seeds."""
        if self.gap.low <= 0 <= self.gap.high:
            return NOISE
        if self.spread is None:
            return ONE_SEED
        if abs(self.gap.value) <= self.spread:
            return WITHIN_SEEDS
        return AHEAD if self.gap.value > 0 else BEHIND


def signed(value: float) -> str:
    return f"{value:+z.1f}".replace("-", "−")


def _bound(value: float) -> str:
    """A verdict turns on a bound's side of zero, so one near zero gets a second decimal and keeps its sign."""
    return f"{value:+.2f}".replace("-", "−") if 0 < abs(value) < 0.05 else signed(value)


def _interval(gap: Estimate, scale: float = 100) -> str:
    return f"{_bound(scale * gap.low)} to {_bound(scale * gap.high)}"


def points(gap: Estimate) -> str:
    return f"{signed(100 * gap.value)} points (95% interval {_interval(gap)})"


def gap_cell(gap: Estimate | None, scale: float = 100) -> Cell:
    """A difference, by default in points, over its interval."""
    if gap is None:
        return Cell(NOT_RUN)
    return Cell(signed(scale * gap.value), _interval(gap, scale))


def plain_comparison(
    first: SystemEvaluations, second: SystemEvaluations, ours: str, theirs: str, *, seeded: bool = False
) -> Paragraph:
    """For systems that no seed moves. If one is `seeded`, the spread between its seeds is taken as unknown."""
    if not (first and second):
        return Paragraph(f"{ours} and {theirs} were not both run on every corpus.")
    verdict = Verdict(difference(first, second), None if seeded else 0)
    return comparison_sentence(verdict, ours, theirs, len({own.corpus for own in first}))


def _whole_seeds(board: Board, system: SystemKey, setting: Setting, corpora: Sequence[str]) -> list[list[Evaluation]]:
    """The evaluations of each seed that has every cell."""
    cells = [(train, test) for train in corpora for test in corpora if (train != test) == (setting == "cross-dataset")]
    subset: Subset = "matched" if setting == "matched" else "test"
    by_seed: dict[int, list[Evaluation]] = {}
    for train, test in cells:
        for record in board.runs(system, train):
            if own := record.evaluation(test, subset):
                by_seed.setdefault(record.parameters.seed, []).append(own)
    return [own for _, own in sorted(by_seed.items()) if len(own) == len(cells)]


def weigh(board: Board, first: Side, second: Side, corpora: Sequence[str]) -> Verdict | None:
    """None unless every system was run on every corpus."""
    sides = [[_whole_seeds(board, own, side.setting, corpora) for own in side.systems] for side in (first, second)]
    if not all(side and all(side) for side in sides):
        return None
    spreads = []
    for seeds in (seeds for side in sides for seeds in side if len(seeds) > 1):
        means = [mean(own.scores["macro_f1"] for own in seed) for seed in seeds]
        spreads.append(max(means) - min(means))
    if all(system.task == BASELINE for system in (*first.systems, *second.systems)):
        spreads.append(0)
    # Within a side, every system gives as many seeds as the others, so that each weighs the same.
    ours, theirs = ([own for seeds in side for seed in seeds[: min(map(len, side))] for own in seed] for side in sides)
    return Verdict(difference(ours, theirs), max(spreads, default=None))


def compare(board: Board, first: SystemKey, second: SystemKey, setting: Setting = "in-dataset") -> Paragraph:
    """Across corpora, amp is left out as it is from the matched sets: its row is scored on other classes."""
    subset: Subset = "test" if setting == "in-dataset" else "matched"
    corpora = [name for name in board.columns(first, subset) if board.applies(second, name, subset)]
    verdict = weigh(board, Side([first], setting), Side([second], setting), corpora)
    ours, theirs = short_name(first.model), short_name(second.model)
    if ours == theirs:
        ours, theirs = f"{ours} in {first.task}", f"{theirs} in {second.task}"
    if verdict is None:
        return Paragraph(f"{ours} and {theirs} were not both run on every corpus.")
    return comparison_sentence(verdict, ours, theirs, len(corpora))


def comparison_sentence(verdict: Verdict, ours: str, theirs: str, corpora: int) -> Paragraph:
    seeds = f"the {100 * (verdict.spread or 0):.1f} points between seeds"
    beyond = f", by more than {seeds}" if verdict.spread else ""
    sentence = {
        NOISE: "That cannot be told from noise.",
        ONE_SEED: "The interval leaves out zero, but without a second seed this is not yet a finding.",
        WITHIN_SEEDS: f"That is within {seeds}, and so not a finding.",
        AHEAD: f"So {ours} is ahead{beyond}.",
        BEHIND: f"So {theirs} is ahead{beyond}.",
    }[verdict.outcome]
    return Paragraph(f"Over {corpora} corpora, {ours} minus {theirs} is {points(verdict.gap)}. {sentence}")
