"""Finding components: the taggers' scores, and Joshi et al.'s findings put to the records."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import Literal

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from aries_lib.components.runs import TaggingRecord
from aries_lib.components.settings import FINETUNE, MTL, STL
from aries_lib.corpora.registry import CONLL, FULL, SIZES
from aries_lib.figures.plots import COLOURS, GREY
from aries_lib.metrics.intervals import Estimate, metric_difference
from aries_lib.metrics.spans import OUTCOMES
from book._code.board import Board, Measurement, SystemKey, joined
from book._code.markup import InlineValues, Table, TableCell, TableRow, estimate_cell, percent
from book._code.not_run import required, unless_not_run
from book._code.plots import MARKERS, Plot
from book._code.taggers import (
    ELMO_RUNGS,
    LADDER,
    LARGEST,
    METRIC_NAMES,
    TOP_RUNG,
    WITH_INTERVALS,
    best_by_corpus,
    best_overall,
    scores_row,
    seeds_note_of,
    taggers,
    taggers_table,
)
from book._code.verdicts import Verdict, seed_spread, shortfall

# The best taggers


def chosen_rungs_table(board: Board) -> Table:
    single_task, multi_task = best_by_corpus(board, STL), best_by_corpus(board, MTL)
    rows = [[corpus, _rung_of(single_task[corpus]), _rung_of(multi_task[corpus])] for corpus in board.corpora]
    return Table("The rungs that the development sets chose.", ["corpus", STL, MTL], rows, prose=True)


@unless_not_run
def _rung_of(measurement: Measurement) -> str:
    return measurement.system.model


def ladder_table(board: Board) -> Table:
    return taggers_table(board, [SystemKey(task, rung, LARGEST) for task in (STL, MTL) for rung in LADDER + ELMO_RUNGS])


# More data, richer embeddings

_LINE_STYLES: dict[str, Literal["-", "--"]] = {STL: "-", MTL: "--"}


def _rung_styles(board: Board) -> dict[str, tuple[str, str]]:
    """Each rung that was run, with a colour and a marker that are its own in every plot."""
    run_rungs = {system.model for system in board.systems()}
    styles = zip(LADDER + ELMO_RUNGS, zip(COLOURS, MARKERS, strict=False), strict=False)
    return required({rung: style for rung, style in styles if rung in run_rungs}, "the ladder of embeddings")


def _draw_by_size(axes: Axes, board: Board, corpora: Sequence[str]) -> None:
    """A line for each rung and task: its mean span F1 on those corpora, against the training size."""
    words = list(SIZES.values())
    for (rung, (colour, marker)), (task, line_style) in product(_rung_styles(board).items(), _LINE_STYLES.items()):
        scores = [100 * board.measure(SystemKey(task, rung, size), corpora).mean() for size in SIZES]
        filling = colour if task == STL else "white"
        axes.plot(words, scores, line_style, color=colour, marker=marker, markersize=4.5, markerfacecolor=filling)
    axes.set_xticks(words, list(SIZES))
    axes.grid(axis="y", color="#e5e5e5")
    axes.spines[["top", "right"]].set_visible(False)


def _legend(board: Board) -> list[Line2D]:
    styles = _rung_styles(board)
    rungs = [Line2D([], [], label=rung, color=colour, marker=marker) for rung, (colour, marker) in styles.items()]
    tasks = [Line2D([], [], label=task, color="black", linestyle=style) for task, style in _LINE_STYLES.items()]
    return rungs + tasks


@unless_not_run
def sizes_plot(board: Board) -> Plot:
    """The counterpart of Joshi et al.'s Figure 1."""
    figure = Figure(figsize=(7, 5.2), layout="constrained")
    panels = figure.subplots(2, 3, sharex=True, sharey=True)
    for axes, corpus in zip(panels.flat, board.corpora, strict=False):
        _draw_by_size(axes, board, [corpus])
        axes.set(title=corpus, ylim=(0, 80))
    for axes in panels[:, 0]:
        axes.set_ylabel("span F1 (%)")
    panels[1, 1].set_xlabel("training words")
    figure.legend(handles=_legend(board), loc="outside upper center", ncols=5, frameon=False)
    ends = ", ".join(f"{corpus} {percent(board.measure(TOP_RUNG, corpus).mean())}" for corpus in board.corpora)
    alt = f"Span F1 against training size, a panel for each corpus. At {LARGEST}, {TOP_RUNG} has: {ends}."
    return Plot(figure, alt, f"Test span F1 by training size, {board.label} profile. A missing point was not run.")


@unless_not_run
def means_plot(board: Board) -> Plot:
    """The counterpart of Joshi et al.'s Figure 2, on the full range as there."""
    figure = Figure(figsize=(6.4, 3.8), layout="constrained")
    axes = figure.subplots()
    _draw_by_size(axes, board, board.corpora)
    control = board.measure(TOP_RUNG, CONLL)
    if control.is_whole:
        axes.axhline(100 * control.mean(), color=GREY, linestyle=":")
        axes.text(SIZES["1k"], 100 * control.mean() + 2, f"named entities, from {LARGEST} words", color="#444")
    axes.set(ylim=(0, 100), xlabel="training words", ylabel="mean span F1 (%)")
    figure.legend(handles=_legend(board), loc="outside right center", frameon=False)
    steps = ", ".join(f"{percent(board.measure(replace(TOP_RUNG, size=size)).mean())} at {size}" for size in SIZES)
    on_entities = percent(control.mean())
    alt = f"Mean span F1 against training size. {TOP_RUNG} has {steps}. On named entities it has {on_entities}."
    return Plot(figure, alt, f"Test span F1, as a mean over the corpora, {board.label} profile.")


# Is the tagger at fault?


def control_table(board: Board) -> Table:
    tests = [
        (f"argument components, mean of {len(board.corpora)} corpora", LARGEST, board.corpora),
        ("named entities, CoNLL-2003 cut", LARGEST, [CONLL]),
        ("named entities, CoNLL-2003", FULL, [CONLL]),
    ]
    rows: list[TableRow] = []
    for name, size, corpora in tests:
        measurement = board.measure(replace(TOP_RUNG, size=size), corpora)
        cells = [estimate_cell(measurement, metric) for metric in METRIC_NAMES]
        rows.append([TableCell(name, seeds_note_of([measurement])), size, *cells])
    caption = f"Test scores in percent of one tagger, {TOP_RUNG}, {WITH_INTERVALS}."
    return Table(caption, ["task", "training words", *METRIC_NAMES.values()], rows, name="control")


def outcomes_table(board: Board) -> Table:
    rows = [[corpus, *_outcome_cells(best)] for corpus, best in best_by_corpus(board, STL).items()]
    caption = (
        "What became of every hundred gold spans, under each corpus's best single-task tagger. Spurious spans touch no "
        "gold span, and come on top of the hundred."
    )
    return Table(caption, ["", *OUTCOMES], rows, name="span-outcomes")


@unless_not_run
def _outcome_cells(measurement: Measurement) -> list[str]:
    counts = {kind: sum(evaluation.errors[kind] for evaluation in measurement.evaluations) for kind in OUTCOMES}
    gold_spans = sum(counts.values()) - counts["spurious"]
    return [percent(count / gold_spans) for count in counts.values()]


# The paper's three findings

# Joshi et al. call a system below this span F1 unusable.
_USABLE = 0.4


def _spread(board: Board) -> float | None:
    """Few taggers have several seeds, so the largest range of any stands in for all."""
    return seed_spread(board.measure(system) for system in taggers(board))


def _verdict(board: Board, gap: Estimate) -> Verdict:
    return Verdict(gap, _spread(board))


def findings_table(board: Board) -> Table:
    def grid(task: str, rungs: Sequence[str] = LADDER, sizes: Sequence[str] = tuple(SIZES)) -> Measurement:
        """First seeds only, so that a system with three weighs no more than the others."""
        return joined(board.measure(SystemKey(task, rung, size)).first_seed() for rung in rungs for size in sizes)

    smallest, usable = next(iter(SIZES)), percent(_USABLE)
    rows: list[TableRow] = [
        [TableCell("1. Tag F1 flatters a tagger", f"tag F1 minus span F1, best stl at {LARGEST}"), *_flattery(board)],
        [
            TableCell("2. stl improves with embeddings", f"{LADDER[-1]} minus {LADDER[0]}, all sizes"),
            *_lead(board, grid(STL, rungs=[LADDER[-1]]), grid(STL, rungs=[LADDER[0]])),
        ],
        [TableCell("2. stl beats mtl", "all rungs and sizes"), *_lead(board, grid(STL), grid(MTL))],
        [
            TableCell("2. stl beats mtl, with the most data", f"all rungs at {LARGEST}"),
            *_lead(board, grid(STL, sizes=[LARGEST]), grid(MTL, sizes=[LARGEST])),
        ],
        [
            TableCell("2. stl beats mtl, with the least", f"all rungs at {smallest}"),
            *_lead(board, grid(STL, sizes=[smallest]), grid(MTL, sizes=[smallest])),
        ],
        [TableCell(f"3. Span F1 stays under {usable}", f"{usable} minus best stl at {LARGEST}"), *_unusability(board)],
    ]
    spread = _spread(board)
    spread_words = "was not measured" if spread is None else f"is {percent(spread, 1)} points"
    caption = (
        f"Differences in points, as means over the corpora, with 95% intervals, {board.label} profile. A positive "
        f"one agrees with the paper. The range between seeds {spread_words}."
    )
    return Table(caption, ["Joshi et al.'s finding", "difference here", "verdict"], rows, prose=True, name="findings")


@unless_not_run
def _flattery(board: Board) -> list[TableCell]:
    return _verdict(board, metric_difference(best_overall(board, STL).evaluations, "tag_f1", "span_f1")).claim_cells()


@unless_not_run
def _lead(board: Board, first: Measurement, second: Measurement) -> list[TableCell]:
    return _verdict(board, first.minus(second)).claim_cells()


@unless_not_run
def _unusability(board: Board) -> list[TableCell]:
    return _verdict(board, shortfall(_USABLE, best_overall(board, STL).estimate())).claim_cells()


@unless_not_run
def score_range(board: Board) -> InlineValues:
    """Of the best single-task taggers: the worst and the best corpus, and those `under_the_line`."""
    scores = {corpus: best.estimate().value for corpus, best in best_by_corpus(board, STL).items()}
    worst, *_, best = sorted(scores, key=scores.__getitem__)
    return InlineValues(
        worst_corpus=worst,
        worst_score=percent(scores[worst]),
        best_corpus=best,
        best_score=percent(scores[best]),
        under_the_line=", ".join(corpus for corpus, score in scores.items() if score < _USABLE) or "no corpus",
    )


# Past the paper: fine-tuning


def finetuned_table(board: Board) -> Table:
    finetuned = taggers(board, task=FINETUNE) or [SystemKey(FINETUNE, "an encoder", LARGEST)]
    return taggers_table(board, [TOP_RUNG, *finetuned])


@unless_not_run
def finetuning_gain(board: Board) -> InlineValues:
    gap = best_overall(board, FINETUNE).minus(best_overall(board, STL))
    return _verdict(board, gap).inline("fine-tuning", "the best frozen rung", len(board.corpora))


@unless_not_run
def finetuning_choice_table(records: Sequence[TaggingRecord], board: Board) -> Table:
    """The tuning profile's fine-tuned taggers, under `board`'s top rung on the same development splits."""
    tried = [
        record for record in records if (record.parameters.profile, record.parameters.task) == ("tuning", FINETUNE)
    ]
    tried.sort(key=lambda record: record.finished)
    corpora = [corpus for corpus in board.corpora if any(record.parameters.train == corpus for record in tried)]
    required(corpora, "the tuning profile's taggers")
    rows = [scores_row(TOP_RUNG.model, STL, [board.measure(TOP_RUNG, corpus, subset="dev") for corpus in corpora])]
    variants = {(record.parameters.model, record.parameters.label): record.parameters for record in tried}
    for run in variants.values():
        system = SystemKey(FINETUNE, run.model, LARGEST)
        variant_board = Board(run.study, run.label, tried, corpora)
        cells = [estimate_cell(variant_board.measure(system, column, subset="dev")) for column in (*corpora, corpora)]
        note = f"{system.name}, rate {run.settings.learning_rate:g}, {run.settings.frozen_layers} layers frozen"
        rows.append([TableCell(run.variant, note), *cells])
    caption = f"Development span F1 in percent at the best epoch, tuning profile, one seed, {WITH_INTERVALS}."
    return Table(caption, ["", *corpora, "mean"], rows, name="finetuning-choice")
