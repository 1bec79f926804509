"""Joshi et al.'s findings, and what else the text says of the taggers, each put to the records."""

from collections.abc import Sequence
from itertools import combinations
from statistics import mean

from aries_lib.components.settings import FINETUNE, MTL, STL
from aries_lib.corpora.registry import SIZES
from aries_lib.metrics import SpanEvaluation, interval, paired_test
from aries_lib.metrics.intervals import Estimate, metric_difference
from aries_lib.names import short_name
from book._code.board import SystemKey, whole
from book._code.claims import claim_row
from book._code.markup import NOT_RUN, Cell, Paragraph, Row, Table, percent
from book._code.tagging_board import LADDER, LARGEST, Point, TaggingBoard
from book._code.verdicts import Verdict, comparison_sentence

# Joshi et al. call a system below this span F1 unusable.
_USABLE = 0.4
_SCORES = ("span_f1", "tag_f1")


def _first_seeds(board: TaggingBoard, task: str, rungs: Sequence[str], sizes: Sequence[str]) -> list[SpanEvaluation]:
    """So that a system with three seeds weighs no more than the others."""
    systems = [SystemKey(task, rung) for rung in rungs]
    return whole([board.cell(own, name, size)[:1] for own in systems for name in board.corpora for size in sizes])


def findings_table(board: TaggingBoard) -> Table:
    spread, sizes = board.seed_spread(), list(SIZES)

    def gap(first: list[SpanEvaluation], second: list[SpanEvaluation]) -> Verdict | None:
        return Verdict(paired_test(first, second), spread) if first and second else None

    def stl_lead(own_sizes: list[str]) -> Verdict | None:
        return gap(*(_first_seeds(board, task, LADDER, own_sizes) for task in (STL, MTL)))

    flattery = shortfall = None
    if best := whole(board.best_cells(STL)):
        flattery, own = Verdict(metric_difference(best, "tag_f1", "span_f1"), spread), interval(best)
        shortfall = Verdict(Estimate(_USABLE - own.value, _USABLE - own.high, _USABLE - own.low), spread)
    top, bottom = (_first_seeds(board, STL, [rung], sizes) for rung in (LADDER[-1], LADDER[0]))
    rows = [
        claim_row("1. Tag F1 flatters a tagger", f"tag F1 minus span F1, best stl at {LARGEST}", flattery),
        claim_row("2. stl improves with embeddings", f"{LADDER[-1]} minus {LADDER[0]}, all sizes", gap(top, bottom)),
        claim_row("2. stl beats mtl", "all rungs and sizes", stl_lead(sizes)),
        claim_row("2. stl beats mtl, with the most data", f"all rungs at {LARGEST}", stl_lead([LARGEST])),
        claim_row("2. stl beats mtl, with the least", f"all rungs at {sizes[0]}", stl_lead(sizes[:1])),
        claim_row(
            f"3. Span F1 stays under {percent(_USABLE)}", f"{percent(_USABLE)} minus best stl at {LARGEST}", shortfall
        ),
    ]
    seeds = "was not measured" if spread is None else f"is {100 * spread:.1f} points"
    caption = (
        f"Differences in points, as means over the corpora, with 95% intervals, {board.profile} profile. A positive "
        f"one agrees with the paper. The range between seeds {seeds}."
    )
    return Table(caption, ["Joshi et al.'s finding", "difference here", "verdict"], rows, prose=True, name="findings")


def usable_corpora(board: TaggingBoard) -> Paragraph:
    if not all(cells := board.best_cells(STL)):
        return Paragraph("The single-task taggers were not run on every corpus.")
    scores = {
        name: mean(own.scores["span_f1"] for own in cell) for name, cell in zip(board.corpora, cells, strict=True)
    }
    under = [name for name, score in scores.items() if score < _USABLE]
    worst, best = min(scores, key=scores.__getitem__), max(scores, key=scores.__getitem__)
    return Paragraph(
        f"The mean hides a wide range, from {percent(scores[worst])} on {worst} to {percent(scores[best])} on {best}. "
        f"Under the paper's line: {', '.join(under) or 'no corpus'}."
    )


def finetuning_gain(board: TaggingBoard) -> Paragraph:
    tuned, frozen = (whole(board.best_cells(task)) for task in (FINETUNE, STL))
    if not (tuned and frozen):
        return Paragraph("The fine-tuned and the frozen taggers were not both run on every corpus.")
    verdict = Verdict(paired_test(tuned, frozen), board.seed_spread())
    return comparison_sentence(verdict, "fine-tuning", "the best frozen rung", len(board.corpora))


def _contests(points: Sequence[Point]) -> list[tuple[Point, Point]]:
    """Every two systems that had the same corpus and the same training words."""
    return [(a, b) for a, b in combinations(points, 2) if (a.corpus, a.size) == (b.corpus, b.size)]


def _gaps(first: Point, second: Point) -> list[float]:
    return [first.score(metric) - second.score(metric) for metric in _SCORES]


def _reversed(points: Sequence[Point]) -> list[tuple[Point, Point]]:
    return [two for two in _contests(points) if min(_gaps(*two)) < 0 < max(_gaps(*two))]


def _is_clear(first: Point, second: Point) -> bool:
    tests = (paired_test(first.seeds, second.seeds, metric) for metric in _SCORES)
    return all(own.low > 0 or own.high < 0 for own in tests)


def rankings_table(board: TaggingBoard) -> Table:
    rows: list[Row] = []
    for name in board.corpora:
        points = [point for point in board.points() if point.corpus == name]
        largest = [point for point in points if point.size == LARGEST]
        if not largest:
            rows.append([name, *[NOT_RUN] * 5])
            continue
        winners = [max(largest, key=lambda own: own.score(metric)).system for metric in _SCORES]
        counts = reversal_counts(points)
        rows.append([name, *map(str, counts), *(Cell(short_name(own.model), own.task) for own in winners)])
    header: Row = [
        "",
        Cell("contests", "two systems, one size"),
        Cell("reversed", "the scores disagree"),
        Cell("clearly", "both beyond noise"),
        Cell("first by span F1", f"at {LARGEST}"),
        Cell("first by tag F1", f"at {LARGEST}"),
    ]
    caption = (
        "How often the two scores rank two systems differently, on the test split. A reversal is clear if both "
        "differences have a 95% interval that leaves out zero. Those intervals do not cover the choice of seed."
    )
    return Table(caption, header, rows, prose=True, name="rankings")


def reversal_counts(points: Sequence[Point]) -> tuple[int, int, int]:
    """Of the contests, those that the two scores decide differently, and those of them that are beyond noise."""
    reversals = _reversed(points)
    return len(_contests(points)), len(reversals), sum(_is_clear(*two) for two in reversals)


def sharpest_reversal(board: TaggingBoard) -> Paragraph:
    if not (reversals := _reversed(board.points())):
        return Paragraph("In these results, the two scores never rank two systems differently.")
    first, second = max(reversals, key=lambda two: min(map(abs, _gaps(*two))))
    first, second = sorted((first, second), key=lambda own: -own.score("span_f1"))
    spans, tags = (" to ".join(percent(own.score(metric)) for own in (first, second)) for metric in _SCORES)
    return Paragraph(
        f"The sharpest reversal is on {first.corpus} at {first.size}. By spans, {first.system.task} with "
        f"{short_name(first.system.model)} beats {second.system.task} with {short_name(second.system.model)}, {spans}. "
        f"By tags it loses, {tags}."
    )


def span_higher_table(board: TaggingBoard) -> Table:
    rows: list[Row] = []
    for name, seeds in zip(board.corpora, board.best_cells(STL), strict=True):
        points = [point for point in board.points() if point.corpus == name]
        higher = sum(point.score("span_f1") > point.score("tag_f1") for point in points)
        if not seeds:
            rows.append([name, *[NOT_RUN] * 4])
            continue
        types = {kind: own for kind, own in seeds[0].types.items() if own["gold_spans"]}
        total = sum(own["gold_spans"] for own in types.values())
        rarest, commonest = (pick(types, key=lambda kind: types[kind]["gold_spans"]) for pick in (min, max))
        ends = [
            Cell(percent(types[kind]["span_f1"]), f"{kind}, {percent(types[kind]['gold_spans'] / total)}% of spans")
            for kind in (commonest, rarest)
        ]
        rows.append([name, f"{higher} of {len(points)}", str(len(types)), *ends])
    header: Row = [
        "",
        Cell("span F1 higher", "in runs"),
        "types",
        Cell("commonest type", "its span F1"),
        Cell("rarest type", "its span F1"),
    ]
    caption = f"The types' scores are in percent, from the first seed of each corpus's best stl at {LARGEST}."
    return Table(caption, header, rows, prose=True, name="span-f1-higher")
