"""What the chapters on relations share: their systems, their three kinds of test, and the frame of their tables."""

from collections.abc import Callable, Mapping, Sequence
from statistics import mean
from typing import Literal

from aries_lib import pretrained
from aries_lib.relations.settings import BASELINE, BASELINES, EXTERNAL
from book._code.board import Board, Measurement, SystemKey, joined, with_positions
from book._code.markup import (
    NOT_APPLICABLE,
    InlineValues,
    Table,
    TableCell,
    TableEntry,
    TableRow,
    distinct_names,
    percent,
    seeds_note,
    with_commas,
)
from book._code.not_run import NotRunNotice, required
from book._code.papers import COLLAPSED_CORPUS, aries_row
from book._code.verdicts import comparison

ENCODER = SystemKey("seqcls", "distilbert/distilroberta-base")
MAJORITY = SystemKey(BASELINE, "majority")
TFIDF = SystemKey(BASELINE, "tfidf")
DISTANCE = SystemKey(BASELINE, "distance")
ARCHITECTURES = (pretrained.ENCODER, pretrained.DECODER, pretrained.ENCODER_DECODER)

KindOfTest = Literal["in-dataset", "matched", "cross-dataset"]


def baselines(board: Board) -> list[SystemKey]:
    known = [SystemKey(BASELINE, name) for name in BASELINES]
    return [system for system in known if system in board.systems(BASELINE)]


def models(board: Board) -> list[SystemKey]:
    """Every system but the baselines, by task and then by architecture. A user's own come last."""
    task_places = {task: place for place, task in enumerate(board.study.tasks)}
    architecture_places = {architecture: place for place, architecture in enumerate(ARCHITECTURES)}

    def place(system: SystemKey) -> tuple[int, int]:
        return task_places.get(system.task, len(task_places)), architecture_places.get(board.architectures[system], 0)

    return sorted((system for system in board.systems() if system.task != BASELINE), key=place)


def from_one_corpus(board: Board, system: SystemKey, train: str, corpora: Sequence[str] | None = None) -> Measurement:
    """A row of the system's heatmap without its diagonal, which is how the paper sums one up."""
    tests = board.columns(system) if corpora is None else corpora
    return board.measure(system, [test for test in tests if test != train], train=train)


def measure_in(board: Board, system: SystemKey, kind: KindOfTest, corpora: Sequence[str] | None = None) -> Measurement:
    if kind == "cross-dataset":
        trains = board.columns(system) if corpora is None else corpora
        return joined(from_one_corpus(board, system, train, corpora) for train in trains)
    return board.measure(system, corpora, subset="matched" if kind == "matched" else "test")


def mean_scores(board: Board, system: SystemKey) -> InlineValues:
    """Its mean macro-F1: `within` a corpus, the same over the corpora `with_positions`, `matched`, and `across`."""
    return InlineValues(
        within=percent(board.measure(system).mean()),
        with_positions=percent(board.measure(system, with_positions(board.corpora)).mean()),
        matched=percent(measure_in(board, system, "matched").mean()),
        across=percent(measure_in(board, system, "cross-dataset").mean()),
    )


def compare(
    board: Board, first: SystemKey, second: SystemKey, kind: KindOfTest = "in-dataset"
) -> InlineValues | NotRunNotice:
    """Across corpora, amp is left out as it is from the matched sets: its row is scored on other classes."""
    corpora = [corpus for corpus in board.columns(first) if corpus in board.columns(second)]
    if kind != "in-dataset":
        corpora = with_positions(corpora)
    names = [first.name, second.name]
    if first.name == second.name:
        names = [f"{system.name} in {system.task}" for system in (first, second)]
    return comparison(measure_in(board, first, kind, corpora), measure_in(board, second, kind, corpora), *names)


def system_heading(board: Board, system: SystemKey) -> TableCell:
    if system.task == BASELINE:
        return TableCell(system.name, BASELINE)
    names = distinct_names(other.model for other in board.systems(system.task))
    name = system.name if system.task == EXTERNAL else names[system.model]
    return TableCell(name, with_commas(system.task, seeds_note(board.seed_counts(system))))


def paper_heading(system: SystemKey, papers_model: str) -> TableCell:
    return TableCell("ARIES's figures", f"{system.task}, {papers_model}")


def paper_cell(scores: Mapping[str, float], corpus: str) -> str:
    if corpus not in scores:
        return NOT_APPLICABLE
    return f"{percent(scores[corpus])}*" if corpus == COLLAPSED_CORPUS else percent(scores[corpus])


def systems_table(
    board: Board,
    cells_of: Callable[[SystemKey], Sequence[TableEntry]],
    caption: str,
    name: str,
    paper_setting: str | None = None,
) -> Table:
    """A row for each system, with a cell for each corpus and a mean. Under each model, ARIES's row in that setting."""
    rows: list[TableRow] = []
    for system in required([*baselines(board), *models(board)], f"the {board.label} profile"):
        rows.append([system_heading(board, system), *cells_of(system)])
        if paper_setting and system.task != BASELINE:
            papers_model, scores = aries_row(system.task, board.architectures[system], paper_setting)
            cells = [paper_cell(scores, corpus) for corpus in board.corpora]
            rows.append([paper_heading(system, papers_model), *cells, percent(mean(scores.values()))])
    return Table(caption, ["", *distinct_names(board.corpora).values(), "mean"], rows, name=name)
