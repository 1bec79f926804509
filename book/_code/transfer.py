"""A system that transfers: the pooled one, and the one that leaves a corpus out."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from statistics import mean

from matplotlib.figure import Figure

from aries_lib.relations.trials import Trial
from aries_lib.relations.views import PLAIN, POSITION_ONLY, TEXT_ONLY
from aries_lib.transfer.settings import LEFT_OUT, POOLED
from book._code.board import Board, SystemKey, joined, with_positions
from book._code.markup import (
    COLLAPSED_NOTE,
    NOT_APPLICABLE,
    InlineValues,
    Table,
    TableCell,
    TableEntry,
    TableRow,
    estimate_cell,
    mean_cell,
    percent,
)
from book._code.not_run import NotRunNotice, required, unless_not_run
from book._code.plots import Plot, draw_dumbbells
from book._code.verdicts import comparison, difference_cell

VIEWS = {PLAIN: "text and context", TEXT_ONLY: "text only", POSITION_ONLY: "position only"}
_TASK_TITLES = {POOLED: "Pooled", LEFT_OUT: "Left out"}
_FOLDS_HEADING = TableCell("left out", "mean over the folds")


def _system_pairs(board: Board) -> list[tuple[SystemKey, SystemKey]]:
    """The pooled and the left-out system of each model."""
    return [(pooled, replace(pooled, task=LEFT_OUT)) for pooled in board.systems(POOLED)]


def main_pair(board: Board) -> tuple[SystemKey, SystemKey]:
    """Of the last model that has both systems in full, or else of the first. No score decides it."""
    pairs = _system_pairs(board)
    whole = [pair for pair in pairs if joined(map(board.measure, pair)).is_whole]
    return whole[-1] if whole else pairs[0]


def transfer_table(board: Board, task: str, subset: str, relations: Board, references: Sequence[SystemKey]) -> Table:
    """Each view of each model, over the `references`, which are systems of the `relations` board."""
    rows = [_view_row(board, system, view, subset) for system in board.systems(task) for view in (PLAIN, TEXT_ONLY)]
    main_system = board.main_system(task)
    rows.append(_view_row(board, main_system, POSITION_ONLY, subset))
    rows += [_reference_row(relations, system, task, subset) for system in references]
    sets = "whole test splits" if subset == "test" else "distance-matched sets"
    caption = f"{_TASK_TITLES[task]}: macro-F1 in percent on the {sets}, with 95% intervals."
    if subset == "test":
        caption += f" {COLLAPSED_NOTE} amp has no context, so its two rows are one system."
    if task == LEFT_OUT and references:
        caption += " A row from one other corpus is a mean over those corpora but amp, on samples of the test pairs."
    return Table(caption, ["", *board.columns(main_system, subset), "mean"], rows, name=f"{task}-{subset}")


def _view_row(board: Board, system: SystemKey, view: str, subset: str) -> TableRow:
    columns = board.columns(system, subset)
    readable = with_positions(columns) if view == POSITION_ONLY else columns
    cells = [
        estimate_cell(board.measure(system, corpus, subset=subset, trial=view))
        if corpus in readable
        else NOT_APPLICABLE
        for corpus in columns
    ]
    overall = board.measure(system, readable, subset=subset, trial=view)
    overall_cell = estimate_cell(overall) if readable == columns else replace(mean_cell(overall), note="no amp")
    return [TableCell(VIEWS[view], "" if view == POSITION_ONLY else system.name), *cells, overall_cell]


def _reference_row(relations: Board, system: SystemKey, task: str, subset: str) -> TableRow:
    """For pooled, a model for each corpus. For left-out, the mean of those trained on one other corpus."""
    columns = []
    for test in relations.columns(system, subset):
        # amp's models are left out of a mean, as they are scored on two classes.
        trains = [test] if task == POOLED else [train for train in with_positions(relations.corpora) if train != test]
        columns.append(joined(relations.measure(system, test, subset=subset, train=train) for train in trains))
    note = "trained on each corpus" if task == POOLED else "from one other corpus"
    return [TableCell(system.name, note), *map(mean_cell, columns), percent(mean(column.mean() for column in columns))]


def compare_views(
    board: Board, task: str, first: str, second: str, subset: str = "test"
) -> InlineValues | NotRunNotice:
    system, corpora = board.main_system(task), with_positions(board.corpora)
    return comparison(
        board.measure(system, corpora, subset=subset, trial=first),
        board.measure(system, corpora, subset=subset, trial=second),
        f"“{VIEWS[first]}”",
        f"“{VIEWS[second]}”",
    )


def views_plot(board: Board) -> Plot:
    figure = Figure(figsize=(6.4, 4.6), layout="constrained")
    corpora = with_positions(board.corpora)
    end_names = "neutral pairs at random", "matched for distance"
    alt = "Two dot plots."
    for axes, (task, title) in zip(figure.subplots(2), _TASK_TITLES.items(), strict=True):
        system = board.main_system(task)
        scores = {
            words: (
                board.measure(system, corpora, trial=view).mean(),
                board.measure(system, corpora, subset="matched", trial=view).mean(),
            )
            for view, words in VIEWS.items()
        }
        in_words = draw_dumbbells(axes, scores, end_names, f"{title}, with {system.name}", "mean macro-F1 (%)")
        alt += f" {title}. {in_words}"
    caption = "Test scores over the corpora that have positions. A long bar is a score that rests on distance."
    return Plot(figure, alt, caption)


def kin_table(board: Board, no_kin: Board) -> Table:
    rows: list[TableRow] = []
    for system in no_kin.systems(LEFT_OUT):
        for view in (PLAIN, TEXT_ONLY):
            with_kin = board.measure(system, no_kin.corpora, trial=view)
            without_kin = no_kin.measure(system, trial=view)
            cells = [estimate_cell(with_kin), estimate_cell(without_kin), difference_cell(with_kin, without_kin)]
            rows.append([TableCell(VIEWS[view], system.name), *cells])
    header: TableRow = ["", TableCell("one left out", "the other trains"), "both left out", "what kin is worth"]
    caption = f"Mean test macro-F1 on {' and '.join(no_kin.corpora)}, in percent, with 95% intervals."
    return Table(caption, header, rows, name="kin")


def _trials(board: Board, system: SystemKey, view: str) -> list[Trial]:
    """The view's trial in each run of the system: one if it is pooled, and else one for each fold."""
    runs = {record.parameters: record for record in board.measure(system).records}
    return required([trial for record in runs.values() if (trial := record.trial(view))], f"{system}, {VIEWS[view]}")


@unless_not_run
def candidates_table(board: Board) -> Table:
    pooled_system, left_out_system = main_pair(board)
    rows: list[TableRow] = []
    for view in (TEXT_ONLY, PLAIN):
        pooled = _trials(board, pooled_system, view)[0]
        folds = _trials(board, left_out_system, view)
        wins = Counter(fold.chosen["head"] for fold in folds)
        for head, score in pooled.tried.items():
            pooled_note = "chosen" if head == pooled.chosen["head"] else ""
            folds_note = f"chosen in {wins[head]} of {len(folds)}" if wins[head] else ""
            pooled_cell = TableCell(percent(score, 1), pooled_note)
            folds_cell = TableCell(percent(mean(fold.tried[head] for fold in folds), 1), folds_note)
            rows.append([TableCell(head, VIEWS[view]), pooled_cell, folds_cell])
    caption = (
        f"Development macro-F1 in percent of each candidate head, with {pooled_system.name}. The thresholds were "
        "chosen on the same pairs, so these figures are a little high. The text-and-context rows leave out amp."
    )
    return Table(caption, ["", "pooled", _FOLDS_HEADING], rows, name="candidates")


def development_score(board: Board, system: SystemKey, view: str = PLAIN) -> float:
    """The chosen head's, as a mean over the system's runs."""
    return mean(trial.tried[str(trial.chosen["head"])] for trial in _trials(board, system, view))


@unless_not_run
def _development_cell(board: Board, system: SystemKey, view: str) -> TableEntry:
    return percent(development_score(board, system, view), 1)


def models_table(board: Board) -> Table:
    rows: list[TableRow] = []
    for pair in _system_pairs(board):
        for view in (PLAIN, TEXT_ONLY):
            cells = [_development_cell(board, system, view) for system in pair]
            rows.append([TableCell(VIEWS[view], pair[0].name), *cells])
    caption = "Development macro-F1 in percent of the chosen head, by inference model."
    return Table(caption, ["", "pooled", _FOLDS_HEADING], rows, name="inference-models")


@unless_not_run
def unseen_table(unseen: Board) -> Table:
    system = unseen.main_system(POOLED)
    required(unseen.records, f"the last test, of the system with {system.name}")
    rows: list[TableRow] = [
        [words, *(estimate_cell(unseen.measure(system, subset=subset, trial=view)) for subset in ("test", "matched"))]
        for view, words in VIEWS.items()
    ]
    caption = (
        f"Macro-F1 in percent on {unseen.corpora[0]}, of the pooled system with {system.name}, with 95% intervals."
    )
    return Table(caption, ["", "test split", "distance-matched"], rows, name="unseen")
