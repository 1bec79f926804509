"""What the chapters on relations share: their systems, their three kinds of test, and the frame of their tables."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from statistics import mean
from typing import Literal

from aries_lib import pretrained
from aries_lib.comparing.systems import SystemKey
from aries_lib.relations.runs import Record
from aries_lib.relations.settings import BASELINE, BASELINES, EXTERNAL
from book._code.board import Board, Measurement, joined, with_positions
from book._code.markup import (
    NOT_APPLICABLE,
    InlineValues,
    QuotedRow,
    RowGroup,
    Table,
    TableCell,
    TableEntry,
    TableLine,
    distinct_names,
    percent,
    seeds_note,
)
from book._code.names import task_name
from book._code.not_run import NotRunNotice, required
from book._code.papers import COLLAPSED_CORPUS, aries_row
from book._code.results import MAIN_MODEL
from book._code.verdicts import comparison

ENCODER = MAIN_MODEL
DECODER = SystemKey("seqcls", "distilbert/distilgpt2")
IN_DOCUMENT = SystemKey("tokcls", ENCODER.model)
LARGE_ENCODER = SystemKey("seqcls", "FacebookAI/roberta-large")
LARGE_DECODER = SystemKey("seqcls", "openai-community/gpt2-medium")
LARGE_T5 = SystemKey("seqcls", "google-t5/t5-base")
LARGE_IN_DOCUMENT = SystemKey("tokcls", LARGE_T5.model)
LARGE_ALIGNER = SystemKey("seqaln", LARGE_T5.model)
MAJORITY = SystemKey(BASELINE, "majority")
TFIDF = SystemKey(BASELINE, "tfidf")
DISTANCE = SystemKey(BASELINE, "distance")
POSITION = SystemKey(BASELINE, "position")
# The control for each subset: position alone, learnt from pairs like those that it is tested on.
CONTROLS = {"test": POSITION, "matched": SystemKey(BASELINE, "position-matched")}
ARCHITECTURES = (pretrained.ENCODER, pretrained.DECODER, pretrained.ENCODER_DECODER)
MEAN_HEADING = TableCell("mean", f"no {COLLAPSED_CORPUS}")
_GROUP_TITLES = {
    BASELINE: "Baselines",
    "seqcls": "Sequence classification (seqcls): sees the two units",
    "tokcls": "Token classification (tokcls): sees the document",
    "seqaln": "Sequence alignment (seqaln): sees the two units",
}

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


def best_at_the_end(runs: Sequence[Record]) -> str:
    """How many of the runs had their best epoch last, and so may have stopped too soon, such as "2 of 3"."""
    curves = [[point["dev_macro_f1"] for point in run.curve] for run in runs]
    return f"{sum(curve.index(max(curve)) == len(curve) - 1 for curve in curves)} of {len(curves)}"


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
    """Its mean macro-F1 over the corpora with positions: `within` a corpus, `matched`, and `across` corpora."""
    kinds: dict[str, KindOfTest] = {"within": "in-dataset", "matched": "matched", "across": "cross-dataset"}
    corpora = with_positions(board.corpora)
    return InlineValues(
        **{name: percent(measure_in(board, system, kind, corpora).mean()) for name, kind in kinds.items()}
    )


def compare(
    board: Board, first: SystemKey, second: SystemKey, kind: KindOfTest = "in-dataset"
) -> InlineValues | NotRunNotice:
    """Without amp, as every mean in the chapters is."""
    corpora = with_positions(board.corpora)
    return comparison(measure_in(board, first, kind, corpora), measure_in(board, second, kind, corpora))


def against_position(board: Board, system: SystemKey, kind: KindOfTest = "in-dataset") -> InlineValues | NotRunNotice:
    return compare(board, system, CONTROLS["matched" if kind == "matched" else "test"], kind)


def within_against_across(board: Board, system: SystemKey) -> InlineValues | NotRunNotice:
    """Without amp, whose row and column are scored on other classes."""
    corpora = with_positions(board.corpora)
    return comparison(board.measure(system, corpora), measure_in(board, system, "cross-dataset", corpora))


def system_heading(board: Board, system: SystemKey) -> TableCell:
    if system.task == BASELINE:
        return TableCell(system.name)
    names = distinct_names(other.model for other in board.systems(system.task))
    name = system.name if system.task == EXTERNAL else names[system.model]
    return TableCell(name, seeds_note(board.seed_counts(system)))


def by_set_up(systems: Iterable[SystemKey]) -> Iterator[tuple[RowGroup, list[SystemKey]]]:
    """The groups of a table's rows."""
    for task, members in groupby(systems, key=lambda system: system.task):
        yield RowGroup(_GROUP_TITLES.get(task) or task_name(task).capitalize()), list(members)


def mean_columns(corpora: Sequence[str]) -> dict[TableCell, Sequence[str]]:
    """What each of a table's means is over. Some systems cannot read amp, so there is also one without it."""
    if COLLAPSED_CORPUS not in corpora or len(corpora) == 1:
        return {TableCell("mean"): corpora}
    others = [corpus for corpus in corpora if corpus != COLLAPSED_CORPUS]
    return {TableCell("mean", "of all"): corpora, MEAN_HEADING: others}


def _papers_row(board: Board, system: SystemKey, setting: str) -> QuotedRow:
    papers_model, scores = aries_row(system.task, board.architectures[system], setting)
    cells = [
        percent(scores[corpus], starred=corpus == COLLAPSED_CORPUS) if corpus in scores else NOT_APPLICABLE
        for corpus in board.corpora
    ]
    for corpora in mean_columns(board.corpora).values():
        is_given = set(corpora) <= set(scores)
        cells.append(percent(mean(scores[corpus] for corpus in corpora)) if is_given else NOT_APPLICABLE)
    return QuotedRow([TableCell(papers_model, "ARIES's figures"), *cells])


def systems_table(
    board: Board,
    cell_of: Callable[[SystemKey, Sequence[str]], TableEntry],
    caption: str,
    name: str,
    paper_setting: str | None = None,
    subset: str = "test",
) -> Table:
    """A row for each system. `cell_of` gets one corpus, or those of a mean. ARIES's rows end each group."""
    corpora = with_positions(board.corpora) if subset == "matched" else board.corpora
    means = mean_columns(corpora)
    rows: list[TableLine] = []
    for group, systems in by_set_up(required([*baselines(board), *models(board)], f"the {board.label} profile")):
        rows.append(group)
        for system in systems:
            cells = [
                cell_of(system, column) if set(column) <= set(board.columns(system)) else NOT_APPLICABLE
                for column in (*([corpus] for corpus in corpora), *means.values())
            ]
            rows.append([system_heading(board, system), *cells])
        if paper_setting and systems[0].task != BASELINE:
            by_architecture = {board.architectures[system]: system for system in systems}
            rows += [_papers_row(board, system, paper_setting) for system in by_architecture.values()]
    header: list[TableEntry] = ["", *distinct_names(corpora).values(), *means]
    return Table(caption, header, rows, name=name, protocol=board.protocol, best="column")
