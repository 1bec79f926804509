"""The in-dataset and cross-dataset tables."""

from collections.abc import Mapping

from aries_lib.metrics import Evaluation
from aries_lib.metrics.evaluation import Subset
from aries_lib.names import short_name
from aries_lib.relations.settings import BASELINE
from book._code.board import Board, SystemKey, whole_mean
from book._code.markup import (
    COLLAPSED_NOTE,
    NOT_APPLICABLE,
    NOT_GIVEN,
    Cell,
    Paragraph,
    Row,
    Table,
    estimate_cell,
    percent,
    seeds_note,
)
from book._code.paper import paper_matrix, paper_scores, paper_table


def starred_cell(evaluations: list[Evaluation]) -> Cell:
    return estimate_cell(evaluations, mark="*" * any(own.collapsed for own in evaluations))


def system_heading(board: Board, system: SystemKey) -> Cell:
    if system.task == BASELINE:
        return Cell(system.model, "baseline")
    seeds = seeds_note(len(board.runs(system, corpus)) for corpus in board.corpora)
    return Cell(short_name(system.model), f"{system.task}, {seeds}" if seeds else system.task)


def _paper_cell(scores: Mapping[str, float], corpus: str) -> str:
    return percent(scores[corpus]) + "*" * (corpus == "amp") if corpus in scores else NOT_APPLICABLE


def _paper_row(board: Board, system: SystemKey, setting: str) -> Row:
    model, scores = paper_scores(system.task, board.architectures[system], setting)
    cells = [_paper_cell(scores, name) for name in board.corpora]
    return [Cell("ARIES's figures", f"{system.task}, {model}"), *cells, percent(whole_mean(scores.values()))]


def _header(board: Board) -> Row:
    return ["", *map(short_name, board.corpora), "mean"]


def in_dataset_table(board: Board, subset: Subset = "test", *, paper: bool = False) -> Table | Paragraph:
    rows: list[Row] = []
    for system in [*board.baselines, *board.models]:
        own = board.columns(system, subset)
        cells = [
            starred_cell(board.cell(system, name, name, subset)) if name in own else NOT_APPLICABLE
            for name in board.corpora
        ]
        rows.append([system_heading(board, system), *cells, estimate_cell(board.in_dataset(system, own, subset))])
        if paper and system.task != BASELINE:
            rows.append(_paper_row(board, system, "ID"))
    where = {"test": "test split", "matched": "distance-matched set", "dev": "development pairs"}[subset]
    caption = (
        f"Macro-F1 in percent on each corpus's own {where}, {board.profile} profile, with 95% intervals from "
        "resampling documents. A mean is over the corpora that its row applies to."
    )
    return _table(board, caption, rows, f"in-dataset-{subset}")


def cross_dataset_table(board: Board, *, paper: bool = False) -> Table | Paragraph:
    rows: list[Row] = []
    for system in [*board.baselines, *board.models]:
        cells = [
            percent(board.cross_dataset(system, name))
            + "*" * any(own.collapsed for own in board.cell(system, name, name))
            if board.applies(system, name)
            else NOT_APPLICABLE
            for name in board.corpora
        ]
        rows.append([system_heading(board, system), *cells, percent(board.mean_cross_dataset(system))])
        if paper and system.task != BASELINE:
            rows.append(_paper_row(board, system, "CD"))
    caption = f"Mean macro-F1 in percent on the other corpora, by training corpus, {board.profile} profile."
    return _table(board, caption, rows, "cross-dataset")


def trained_on_table(board: Board, train: str) -> Table | Paragraph:
    """One row of each heatmap, for the systems that have it."""
    rows: list[Row] = []
    others = [name for name in board.corpora if name != train]
    for system in (own for own in board.models if board.runs(own, train)):
        ours = [
            starred_cell(board.cell(system, train, name)) if board.applies(system, name) else NOT_APPLICABLE
            for name in others
        ]
        rows.append([system_heading(board, system), *ours, percent(board.cross_dataset(system, train))])
        architecture = board.architectures[system]
        model, means = paper_scores(system.task, architecture, "CD")
        matrix = paper_matrix(system.task, architecture, board.columns(system))
        given = {} if matrix is None else {name: matrix[name][train] for name in matrix.columns}
        theirs = [_paper_cell(given, name) if given else NOT_GIVEN for name in others]
        rows.append([Cell("ARIES's figures", f"{system.task}, {model}"), *theirs, percent(means[train])])
    if not rows:
        return Paragraph(f"The {board.profile} profile was not run on {train} in these results.")
    caption = (
        f"Macro-F1 in percent after training on {train}, by test corpus, {board.profile} profile, with 95% intervals "
        f"from resampling documents. ARIES's means are from its Table 2. {COLLAPSED_NOTE}"
    )
    return Table(caption, ["", *others, "mean"], rows, name=f"trained-on-{train}")


def best_systems_table(board: Board) -> Table:
    """The counterpart of the paper's Table 3."""
    theirs = paper_table(3).set_index("corpus").to_dict("index")
    rows: list[Row] = []
    for name in board.corpora:
        on_dev = {system: own for system in board.models if (own := board.score(system, name, name, "dev")) is not None}
        best = max(on_dev, key=on_dev.__getitem__, default=None)
        ours = starred_cell(board.cell(best, name, name) if best else [])
        paper = [str(theirs.get(name, {}).get(key, "")) for key in ("aries", "earlier")]
        rows.append([name, str(best or ""), ours, *paper])
    header: Row = [
        "",
        Cell("best here", "on development pairs"),
        "its score",
        Cell("ARIES's best", "its Table 3"),
        Cell("earlier work", "as ARIES reports it"),
    ]
    return Table(f"In-dataset macro-F1 in percent, {board.profile} profile. {COLLAPSED_NOTE}", header, rows)


def _table(board: Board, caption: str, rows: list[Row], name: str) -> Table | Paragraph:
    if not rows:
        return Paragraph(f"The {board.profile} profile was not run in these results.")
    starred = any(own.collapsed for record in board.records for own in record.evaluations)
    caption += f" {COLLAPSED_NOTE}" * (starred and "matched" not in caption)
    return Table(caption, _header(board), rows, name=name)
