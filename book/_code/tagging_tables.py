"""The taggers' scores, beside Joshi et al.'s."""

from collections.abc import Sequence

from aries_lib.components.runs import TaggingRecord
from aries_lib.components.settings import FINETUNE, MTL, STL
from aries_lib.corpora.registry import CONLL, FULL
from aries_lib.metrics import SpanEvaluation
from aries_lib.metrics.spans import OUTCOMES
from aries_lib.names import short_name
from book._code.board import SystemKey, whole, whole_mean
from book._code.markup import NOT_RUN, Cell, Paragraph, Row, Table, estimate_cell, percent, seeds_note
from book._code.paper import joshi_scores
from book._code.tagging_board import ELMO_RUNGS, LADDER, LARGEST, TaggingBoard

METRIC_NAMES = {"span_f1": "span F1", "tag_f1": "tag F1"}
_INTERVALS = "with 95% intervals from resampling documents"


def _header(board: TaggingBoard) -> Row:
    return ["", *map(short_name, board.corpora), "mean"]


def _scores_row(heading: Cell, cells: Sequence[list[SpanEvaluation]], metric: str = "span_f1") -> Row:
    return [heading, *(estimate_cell(own, metric) for own in (*cells, whole(cells)))]


def best_taggers_table(board: TaggingBoard, metric: str) -> Table:
    """The counterpart of one half of Joshi et al.'s Table 1."""
    whose = {"span_f1": "Joshi et al.'s figures", "tag_f1": "Schulz et al.'s figures"}[metric]
    rows: list[Row] = []
    for task in (STL, MTL):
        theirs = joshi_scores(metric, task)
        cells = board.best_cells(task)
        note = ", ".join(filter(None, ["best rung", seeds_note(map(len, cells))]))
        rows.append(_scores_row(Cell(task, note), cells, metric))
        scores = [*(theirs[name] for name in board.corpora), whole_mean(theirs.values())]
        rows.append([Cell(whose, task), *map(percent, scores)])
    caption = (
        f"Test {METRIC_NAMES[metric]} in percent at {LARGEST} training words, {board.profile} profile, {_INTERVALS}. "
        "Each corpus's rung is the one with the best development span F1, of those that were run."
    )
    return Table(caption, _header(board), rows, name=f"best-taggers-{metric}")


def chosen_rungs_table(board: TaggingBoard) -> Table:
    rows: list[Row] = [
        [name, *(own.model if (own := board.best(task, name)) else NOT_RUN for task in (STL, MTL))]
        for name in board.corpora
    ]
    return Table("The rungs that the development sets chose.", ["corpus", STL, MTL], rows, prose=True)


def taggers_table(
    board: TaggingBoard, systems: Sequence[SystemKey], size: str = LARGEST, subset: str = "test"
) -> Table:
    rows = []
    for system in systems:
        cells = [board.cell(system, name, size, subset) for name in board.corpora]
        note = ", ".join(filter(None, [system.task, seeds_note(map(len, cells))]))
        rows.append(_scores_row(Cell(short_name(system.model), note), cells))
    caption = f"Span F1 in percent on the {subset} split, training size {size}, {board.profile} profile, {_INTERVALS}."
    return Table(caption, _header(board), rows, name=f"taggers-{size}")


def ladder_table(board: TaggingBoard) -> Table:
    return taggers_table(board, [SystemKey(task, rung) for task in (STL, MTL) for rung in (*LADDER, *ELMO_RUNGS)])


def finetuned_table(board: TaggingBoard) -> Table:
    tuned = [system for system in board.systems if system.task == FINETUNE]
    return taggers_table(board, [SystemKey(STL, LADDER[-1]), *(tuned or [SystemKey(FINETUNE, "an encoder")])])


def finetuning_choice_table(records: Sequence[TaggingRecord], board: TaggingBoard) -> Table | Paragraph:
    """The tuning profile's fine-tuned taggers, under `board`'s top rung on the same development splits."""
    tried = [own for own in records if (own.parameters.profile, own.parameters.task) == ("tuning", FINETUNE)]
    if not tried:
        return Paragraph("The tuning profile's taggers were not run in these results.")
    tried.sort(key=lambda own: own.finished)
    corpora = [name for name in board.corpora if any(own.parameters.train == name for own in tried)]
    frozen = [board.cell(SystemKey(STL, LADDER[-1]), name, subset="dev") for name in corpora]
    rows = [_scores_row(Cell(LADDER[-1], f"{STL}, {seeds_note(map(len, frozen))}"), frozen)]
    for own in {(own.parameters.model, own.parameters.label): own.parameters for own in tried}.values():
        variant = TaggingBoard(tried, own.label)
        cells = [variant.cell(SystemKey(FINETUNE, own.model), name, subset="dev") for name in corpora]
        note = (
            f"{short_name(own.model)}, rate {own.settings.learning_rate:g}, {own.settings.frozen_layers} layers frozen"
        )
        rows.append(_scores_row(Cell(own.variant, note), cells))
    caption = f"Development span F1 in percent at the best epoch, tuning profile, one seed, {_INTERVALS}."
    return Table(caption, ["", *corpora, "mean"], rows, name="finetuning-choice")


def control_table(board: TaggingBoard) -> Table:
    system = SystemKey(STL, LADDER[-1])
    sets = {
        f"argument components, mean of {len(board.corpora)} corpora": (
            LARGEST,
            [board.cell(system, name) for name in board.corpora],
        ),
        "named entities, CoNLL-2003 cut": (LARGEST, [board.cell(system, CONLL)]),
        "named entities, CoNLL-2003": (FULL, [board.cell(system, CONLL, FULL)]),
    }
    rows: list[Row] = [
        [Cell(name, seeds_note(map(len, cells))), size, *(estimate_cell(whole(cells), own) for own in METRIC_NAMES)]
        for name, (size, cells) in sets.items()
    ]
    caption = f"Test scores in percent of one tagger, {system}, {_INTERVALS}."
    return Table(caption, ["task", "training words", *METRIC_NAMES.values()], rows, name="control")


def outcomes_table(board: TaggingBoard) -> Table:
    rows: list[Row] = []
    for name, seeds in zip(board.corpora, board.best_cells(STL), strict=True):
        counts = {kind: sum(own.errors[kind] for own in seeds) for kind in OUTCOMES}
        gold = sum(counts.values()) - counts["spurious"]
        rows.append([name, *(percent(count / gold if gold else None) for count in counts.values())])
    caption = (
        "What became of every hundred gold spans, under each corpus's best single-task tagger. Spurious spans touch no "
        "gold span, and come on top of the hundred."
    )
    return Table(caption, ["", *OUTCOMES], rows, name="span-outcomes")
