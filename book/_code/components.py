"""Finding components: the taggers' scores, and Joshi et al.'s findings put to the records."""

from collections.abc import Sequence
from dataclasses import astuple, replace
from itertools import product
from statistics import mean
from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from aries_lib.comparing.systems import SystemKey
from aries_lib.components.runs import TaggingRecord
from aries_lib.components.settings import FINETUNE, MTL, STL
from aries_lib.corpora.registry import CONLL, FULL, SIZES
from aries_lib.figures.colours import COLOURS, GREY
from aries_lib.figures.theme import MARKERS, MUTED, legend_above
from aries_lib.metrics.intervals import Estimate, metric_difference
from aries_lib.metrics.spans import OUTCOMES
from book._code.board import Board, Measurement, joined
from book._code.markup import InlineValues, Table, TableCell, TableLine, TableRow, estimate_cell, percent
from book._code.not_run import required, unless_not_run
from book._code.papers import joshi_scores
from book._code.plots import Plot, draw_lines, share_legend
from book._code.taggers import (
    BY_SENTENCE,
    ELMO_STACKS,
    LARGEST,
    LARGEST_TAGGER,
    METRIC_NAMES,
    STACKS,
    WITH_INTERVALS,
    best_by_corpus,
    best_overall,
    papers_row,
    scores_row,
    seeds_note_of,
    taggers,
    taggers_table,
    with_sentence_counts,
)
from book._code.verdicts import Verdict, seed_spread, shortfall

# The best taggers


def stacks_table(board: Board) -> Table:
    """A stack with ELMo has a row only if it was run."""
    systems = [SystemKey(task, stack, LARGEST) for task in (STL, MTL) for stack in STACKS + ELMO_STACKS]
    shown = [system for system in systems if system.model in STACKS or any(board.seed_counts(system))]
    return taggers_table(board, shown)


# More data, richer embeddings

_DASHES = {STL: "", MTL: (4, 2)}


def _draw_by_size(axes: Axes, board: Board, corpora: Sequence[str]) -> None:
    """A line for each stack that was run and each task: its mean span F1 on those corpora, by training size."""
    run_stacks = {system.model for system in board.systems()}
    stacks = required([stack for stack in STACKS + ELMO_STACKS if stack in run_stacks], "the embedding stacks")
    systems = [SystemKey(task, stack, size) for stack, task, size in product(stacks, _DASHES, SIZES)]
    lines, words = [f"{one.model}, {one.task}" for one in systems], [SIZES[one.size] for one in systems]
    scores = [100 * board.measure(system, corpora).mean() for system in systems]
    palette, markers = ([one for one in choices[: len(stacks)] for _ in _DASHES] for choices in (COLOURS, MARKERS))
    draw_lines(axes, words, scores, lines, palette=palette, markers=markers, dashes=[*_DASHES.values()] * len(stacks))
    axes.set_xticks(list(SIZES.values()), list(SIZES))


def _panels_by_size(board: Board, columns: int, size: tuple[float, float]) -> Figure:
    figure = Figure(figsize=size)
    panels = figure.subplots(-(-len(board.corpora) // columns), columns, sharex=True, sharey=True, squeeze=False)
    for axes, corpus in zip(panels.flat, board.corpora, strict=False):
        _draw_by_size(axes, board, [corpus])
        axes.set(title=corpus, ylim=(0, 80))
    figure.supylabel("span F1 (%)", size=10)
    figure.supxlabel("training words", size=10)
    share_legend(figure, columns)
    return figure


@unless_not_run
def sizes_plot(board: Board) -> Plot:
    """The counterpart of Joshi et al.'s Figure 1."""
    figure, phone = _panels_by_size(board, 3, (7, 5.2)), _panels_by_size(board, 2, (4.4, 6.6))
    ends = ", ".join(f"{corpus} {percent(board.measure(LARGEST_TAGGER, corpus).mean())}" for corpus in board.corpora)
    alt = f"Span F1 against training size, a panel for each corpus. At {LARGEST}, {LARGEST_TAGGER} has: {ends}."
    return Plot(figure, alt, "Test span F1 by the number of training words, for each corpus.", phone=phone)


@unless_not_run
def means_plot(board: Board) -> Plot:
    """The counterpart of Joshi et al.'s Figure 2, on the full range as there."""
    figure = Figure(figsize=(6.4, 3.8))
    axes = figure.subplots()
    _draw_by_size(axes, board, board.corpora)
    control = board.measure(LARGEST_TAGGER, CONLL)
    if control.is_whole:
        axes.axhline(100 * control.mean(), color=GREY, linestyle=":")
        axes.text(SIZES["1k"], 100 * control.mean() + 2, f"named entities, from {LARGEST} words", color=MUTED)
    axes.set(ylim=(0, 100), xlabel="training words", ylabel="mean span F1 (%)")
    legend_above(axes, 3)
    steps = ", ".join(
        f"{percent(board.measure(replace(LARGEST_TAGGER, size=size)).mean())} at {size}" for size in SIZES
    )
    on_entities = percent(control.mean())
    alt = f"Mean span F1 against training size. {LARGEST_TAGGER} has {steps}. On named entities it has {on_entities}."
    return Plot(figure, alt, "Test span F1 by the number of training words, as a mean over the corpora.")


# Sentences or documents?


class ProtocolStep(NamedTuple):
    """The largest tagger on each corpus, under one way of training and scoring it."""

    trained_on: str
    scored_by: str
    metric: str
    columns: list[Measurement]

    @property
    def overall(self) -> Measurement:
        return joined(self.columns)


def protocol_steps(board: Board, sentence_trained: Board) -> list[ProtocolStep]:
    """From this book's protocol to the one that Joshi et al. seem to have used, one change at a time."""
    on_documents = [board.measure(LARGEST_TAGGER, corpus) for corpus in board.corpora]
    on_sentences = [sentence_trained.measure(LARGEST_TAGGER, corpus) for corpus in board.corpora]
    return [
        ProtocolStep("documents", "document", "span_f1", on_documents),
        ProtocolStep("documents", "sentence", BY_SENTENCE, list(map(with_sentence_counts, on_documents))),
        ProtocolStep("sentences", "sentence", BY_SENTENCE, on_sentences),
    ]


def protocol_table(board: Board, steps: Sequence[ProtocolStep]) -> Table:
    rows: list[TableLine] = [
        scores_row(f"scored by {step.scored_by}", f"trained on {step.trained_on}", step.columns, step.metric)
        for step in steps
    ]
    rows.append(papers_row("span_f1", STL, board.corpora))
    caption = (
        f"Test span F1 in percent of the single-task tagger with {LARGEST_TAGGER.name}, "
        f"from {LARGEST} training words, {WITH_INTERVALS}."
    )
    return Table(caption, ["", *board.corpora, "mean"], rows, name="sentences-or-documents")


def _papers_mean() -> float:
    return mean(joshi_scores("span_f1", STL).values())


@unless_not_run
def rescoring_effect(steps: Sequence[ProtocolStep]) -> InlineValues:
    """The same predictions' means `by_document` and `by_sentence`, and the corpora that gain `most` and `least`."""
    by_document, by_sentence, _ = steps
    gains = {
        column.evaluations[0].corpus: column.mean(BY_SENTENCE) - column.mean("span_f1")
        for column in by_sentence.columns
    }
    least, *_, most = sorted(gains, key=gains.__getitem__)
    return InlineValues(
        by_document=percent(by_document.overall.mean()),
        by_sentence=percent(by_sentence.overall.mean(BY_SENTENCE)),
        papers=percent(_papers_mean()),
        most=most,
        most_gain=percent(gains[most]),
        least=least,
        least_gain=percent(gains[least]),
    )


@unless_not_run
def sentence_training_effect(board: Board, steps: Sequence[ProtocolStep]) -> InlineValues:
    """Training on sentences against training on documents, and the `mean` that it has.

    `left_over` is the verdict on that mean minus the paper's, and `unusable` is the mean's verdict on the claim that
    span F1 stays under 40.
    """
    _, on_documents, on_sentences = (step.overall for step in steps)
    estimate, spread = on_sentences.estimate(BY_SENTENCE), _spread(board, BY_SENTENCE)
    _, unusable = Verdict(shortfall(_USABLE, estimate), spread).claim_cells()
    left_over = Verdict(Estimate(*(bound - _papers_mean() for bound in astuple(estimate))), spread).inline()
    return Verdict(on_sentences.minus(on_documents, BY_SENTENCE), spread).inline(
        mean=percent(estimate.value),
        left_over=left_over.verdict,
        unusable=unusable.text,
    )


# Is the tagger at fault?


def control_table(board: Board) -> Table:
    tests = [
        (f"argument components, mean of {len(board.corpora)} corpora", LARGEST, board.corpora),
        ("named entities, part of CoNLL-2003", LARGEST, [CONLL]),
        ("named entities, CoNLL-2003", FULL, [CONLL]),
    ]
    rows: list[TableRow] = []
    for name, size, corpora in tests:
        measurement = board.measure(replace(LARGEST_TAGGER, size=size), corpora)
        cells = [estimate_cell(measurement, metric) for metric in METRIC_NAMES]
        rows.append([TableCell(name, seeds_note_of([measurement])), size, *cells])
    caption = f"Test scores in percent of the single-task tagger with {LARGEST_TAGGER.name}, {WITH_INTERVALS}."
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


def _spread(board: Board, metric: str = "span_f1") -> float | None:
    """Few taggers have several seeds, so the largest range of any stands in for all."""
    return seed_spread((_scorable(board.measure(system), metric) for system in taggers(board)), metric)


def _scorable(measurement: Measurement, metric: str) -> Measurement:
    return with_sentence_counts(measurement) if metric == BY_SENTENCE else measurement


def findings_table(board: Board, metric: str = "span_f1") -> Table:
    """`metric` is span F1 by document, or by sentence."""
    spread = _spread(board, metric)
    best = _scorable(best_overall(board, STL), metric)

    def grid(task: str, stacks: Sequence[str] = STACKS, sizes: Sequence[str] = tuple(SIZES)) -> Measurement:
        """First seeds only, so that a system with three weighs no more than the others."""
        systems = [SystemKey(task, stack, size) for stack in stacks for size in sizes]
        return _scorable(joined(board.measure(system).first_seed() for system in systems), metric)

    @unless_not_run
    def flattery() -> list[TableCell]:
        return Verdict(metric_difference(best.evaluations, "tag_f1", metric), spread).claim_cells()

    @unless_not_run
    def lead(first: Measurement, second: Measurement) -> list[TableCell]:
        return Verdict(first.minus(second, metric), spread).claim_cells()

    @unless_not_run
    def unusability() -> list[TableCell]:
        return Verdict(shortfall(_USABLE, best.estimate(metric)), spread).claim_cells()

    smallest, usable = next(iter(SIZES)), percent(_USABLE)
    rows: list[TableRow] = [
        [TableCell("1. Tag F1 flatters a tagger", f"tag F1 minus span F1, best stl at {LARGEST}"), *flattery()],
        [
            TableCell("2. stl improves with embeddings", f"{STACKS[-1]} minus {STACKS[0]}, all sizes"),
            *lead(grid(STL, stacks=[STACKS[-1]]), grid(STL, stacks=[STACKS[0]])),
        ],
        [TableCell("2. stl beats mtl", "all stacks and sizes"), *lead(grid(STL), grid(MTL))],
        [
            TableCell("2. stl beats mtl, with the most data", f"all stacks at {LARGEST}"),
            *lead(grid(STL, sizes=[LARGEST]), grid(MTL, sizes=[LARGEST])),
        ],
        [
            TableCell("2. stl beats mtl, with the least", f"all stacks at {smallest}"),
            *lead(grid(STL, sizes=[smallest]), grid(MTL, sizes=[smallest])),
        ],
        [TableCell(f"3. Span F1 stays under {usable}", f"{usable} minus best stl at {LARGEST}"), *unusability()],
    ]
    caption = (
        "Differences in points, as means over the corpora, with 95% intervals. A positive one agrees with the paper. "
        "In a group of taggers, each counts with its first seed."
    )
    name = "findings"
    if metric == BY_SENTENCE:
        caption, name = f"With spans cut at the ends of sentences. {caption}", "findings-by-sentence"
    return Table(caption, ["Joshi et al.'s finding", "difference here", "verdict"], rows, prose=True, name=name)


@unless_not_run
def verdicts_by_protocol(board: Board) -> InlineValues:
    """The table's verdicts, such as `first_by_document` and `last_by_sentence`."""
    required(with_sentence_counts(best_overall(board, STL)).is_whole, "the best taggers, scored by sentence")
    verdicts: dict[str, str] = {}
    for unit, metric in (("document", "span_f1"), ("sentence", BY_SENTENCE)):
        rows: list[Any] = findings_table(board, metric).rows
        for name, row in {"first": 0, "embeddings": 1, "single_task": 2, "little_data": 4, "last": 5}.items():
            verdicts[f"{name}_by_{unit}"] = rows[row][-1].text
    return InlineValues(**verdicts)


@unless_not_run
def score_range(board: Board) -> InlineValues:
    """Of the best single-task taggers: the `mean`, and the worst and the best corpus."""
    scores = {corpus: best.estimate().value for corpus, best in best_by_corpus(board, STL).items()}
    worst, *_, best = sorted(scores, key=scores.__getitem__)
    return InlineValues(
        worst_corpus=worst,
        worst_score=percent(scores[worst]),
        best_corpus=best,
        best_score=percent(scores[best]),
        mean=percent(mean(scores.values())),
        papers=percent(_papers_mean()),
    )


# Past the paper: fine-tuning


def finetuned_table(board: Board) -> Table:
    finetuned = taggers(board, task=FINETUNE) or [SystemKey(FINETUNE, "an encoder", LARGEST)]
    rows = [scores_row("frozen embeddings", "each corpus's best stack", list(best_by_corpus(board, STL).values()))]
    for system in finetuned:
        rows.append(scores_row(system.name, "fine-tuned", [board.measure(system, name) for name in board.corpora]))
    caption = f"Test span F1 in percent from {LARGEST} training words, {WITH_INTERVALS}."
    return Table(caption, ["", *board.corpora, "mean"], rows, name="fine-tuned", best="column")


@unless_not_run
def finetuning_gain(board: Board) -> InlineValues:
    tuned, frozen = best_overall(board, FINETUNE), best_overall(board, STL)
    verdict = Verdict(tuned.minus(frozen), _spread(board))
    return verdict.inline(first=percent(tuned.mean()), second=percent(frozen.mean()))


@unless_not_run
def control_scores(board: Board) -> InlineValues:
    """One tagger's span F1 on argument `components` and on `names`, from as many words, and the `noise` of the gap."""
    on_components, on_names = board.measure(LARGEST_TAGGER), board.measure(LARGEST_TAGGER, CONLL)
    verdict = Verdict(on_names.minus(on_components), _spread(board))
    return verdict.inline(components=percent(on_components.mean()), names=percent(on_names.mean()))


@unless_not_run
def finetuning_choice_table(records: Sequence[TaggingRecord], board: Board) -> Table:
    """The tuning profile's fine-tuned taggers, under `board`'s largest tagger on the same development splits."""
    tried = [
        record for record in records if (record.parameters.profile, record.parameters.task) == ("tuning", FINETUNE)
    ]
    tried.sort(key=lambda record: record.finished)
    corpora = [corpus for corpus in board.corpora if any(record.parameters.train == corpus for record in tried)]
    required(corpora, "the tuning profile's taggers")
    rows = [
        scores_row(
            LARGEST_TAGGER.model, STL, [board.measure(LARGEST_TAGGER, corpus, subset="dev") for corpus in corpora]
        )
    ]
    variants = {(record.parameters.model, record.parameters.label): record.parameters for record in tried}
    for run in variants.values():
        system = SystemKey(FINETUNE, run.model, LARGEST)
        variant_board = Board(run.study, run.label, tried, corpora)
        cells = [estimate_cell(variant_board.measure(system, column, subset="dev")) for column in (*corpora, corpora)]
        note = f"{system.name}, rate {run.settings.learning_rate:g}, {run.settings.frozen_layers} layers frozen"
        rows.append([TableCell(run.variant, note), *cells])
    caption = f"Development span F1 in percent at the best epoch, {WITH_INTERVALS}."
    return Table(caption, ["", *corpora, "mean"], rows, name="finetuning-choice", best="column")
