"""ARIES's Table 2 in the paper's layout, with our scores over its own, and the command behind each cell."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from html import escape
from statistics import mean

import numpy as np

from aries_lib.comparing.systems import SystemKey
from aries_lib.names import slug
from aries_lib.relations.settings import BASELINE
from book._code.board import Board, with_positions
from book._code.markup import (
    NOT_APPLICABLE,
    NOT_GIVEN,
    Html,
    QuotedRow,
    RowGroup,
    Table,
    TableCell,
    TableEntry,
    TableLine,
    estimate_cell,
    mean_cell,
    percent,
    seeds_note,
)
from book._code.not_run import required, unless_not_run
from book._code.papers import COLLAPSED_CORPUS, CROSS_DATASET, IN_DATASET, aries_matrix, aries_row
from book._code.relations import MEAN_HEADING, POSITION, baselines, by_set_up, from_one_corpus, measure_in, models
from book._code.results import relations_board

_COMMANDS_PAGE = "cell-commands.html"
_CAPTION = (
    "Test macro-F1 in percent. A column is the training corpus. “Within” is the score on that corpus, over its 95% "
    "interval, and “across” is the mean on all the others. The last column leaves out amp, for training and for "
    "testing, so it is not the mean of a row's “across” cells."
)
_ON_THE_PAPERS_ROWS = (
    "ARIES's rows are from its own pairs and splits, and we take their last column across corpora from its heatmaps."
)


@unless_not_run
def table_two(board: Board) -> Table:
    """A board's models, over the control that reads no words."""
    rows: list[TableLine] = []
    for group, systems in by_set_up(required(models(board), f"the {board.label} profile")):
        rows.append(group)
        for system in systems:
            for ours, setting in zip(_our_rows(board, system), (IN_DATASET, CROSS_DATASET), strict=True):
                rows += [ours, _papers_row(board, system, setting)]
    rows += [RowGroup("The control: reads no words"), *_our_rows(relations_board(), POSITION)]
    return _table(board, rows, f"table-2-{board.label}", f"{_CAPTION} {_ON_THE_PAPERS_ROWS}")


@unless_not_run
def baselines_table(board: Board) -> Table:
    rows = [row for system in required(baselines(board), "the baselines") for row in _our_rows(board, system)]
    return _table(board, rows, "table-2-baselines", _CAPTION)


def _table(board: Board, rows: Sequence[TableLine], name: str, caption: str) -> Table:
    header: list[TableEntry] = ["", *board.corpora, MEAN_HEADING]
    return Table(caption, header, rows, name=name, protocol=board.protocol)


def _our_rows(board: Board, system: SystemKey) -> list[TableLine]:
    def linked(cell: TableEntry, corpus: str) -> TableEntry:
        link = f"{_COMMANDS_PAGE}#{_anchor(board, system, corpus)}"
        return replace(cell, link=link) if isinstance(cell, TableCell) and board.runs(system, corpus) else cell

    within: list[TableEntry] = []
    across: list[TableEntry] = []
    for corpus in board.corpora:
        is_readable = corpus in board.columns(system)
        scores = board.measure(system, corpus), from_one_corpus(board, system, corpus)
        for cells, cell in ((within, estimate_cell(scores[0])), (across, mean_cell(scores[1]))):
            cells.append(linked(cell, corpus) if is_readable else NOT_APPLICABLE)
    counted = with_positions(board.corpora)
    about = "" if system.task == BASELINE else f"{board.architectures[system]}, {seeds_note(board.seed_counts(system))}"
    return [
        [
            TableCell(f"{system.name}, within", about.rstrip(", ")),
            *within,
            estimate_cell(board.measure(system, counted)),
        ],
        [f"{system.name}, across", *across, mean_cell(measure_in(board, system, "cross-dataset", counted))],
    ]


def _papers_row(board: Board, system: SystemKey, setting: str) -> QuotedRow:
    architecture, counted = board.architectures[system], with_positions(board.corpora)
    model, scores = aries_row(system.task, architecture, setting)
    cells = [
        percent(scores[corpus], starred=corpus == COLLAPSED_CORPUS) if corpus in scores else NOT_APPLICABLE
        for corpus in board.corpora
    ]
    if setting == IN_DATASET:
        return QuotedRow(
            [TableCell("ARIES, within", model), *cells, percent(mean(scores[corpus] for corpus in counted))]
        )
    # Table 2's own figures have amp among their test sets, so this mean comes from the paper's heatmaps.
    matrix = aries_matrix(system.task, architecture, board.corpora)
    off_diagonal = ~np.eye(len(counted), dtype=bool)
    overall = (
        NOT_GIVEN
        if matrix is None
        else percent(matrix.loc[counted, counted].to_numpy(dtype=float)[off_diagonal].mean())
    )
    return QuotedRow(["ARIES, across", *cells, overall])


def _anchor(board: Board, system: SystemKey, corpus: str) -> str:
    return slug(f"{board.label}-{system.task}-{system.name}-{corpus}")


def papermill_command(board: Board, system: SystemKey, corpus: str) -> str:
    """For the first seed."""
    parameters = {"profile": board.label, "model": system.model, "train": corpus}
    words = [word for name, value in parameters.items() for word in ("-p", name, value)]
    return shlex.join(["papermill", f"notebooks/{system.task}.ipynb", "out.ipynb", *words])


def cell_commands(board: Board) -> Html:
    return Html("".join(part for system in [*models(board), *baselines(board)] for part in _commands(board, system)))


def _commands(board: Board, system: SystemKey) -> Iterator[str]:
    notebook = f'<a href="executed/{escape(system.task)}.html">its notebook</a>'
    for corpus in board.corpora:
        if runs := board.runs(system, corpus):
            seeds = ", ".join(str(run.parameters.seed) for run in runs)
            yield (
                f'<div class="study-command" id="{_anchor(board, system, corpus)}">'
                f"<p>{escape(f'{system}, trained on {corpus}')} (seed{'s' * (len(runs) > 1)} {seeds}; {notebook})</p>"
                f"<pre>{escape(papermill_command(board, system, corpus))}</pre></div>"
            )
