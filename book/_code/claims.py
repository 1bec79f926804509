"""The claims of ARIES's section 4.3, each put to the records."""

from collections.abc import Sequence
from itertools import product
from statistics import mean

from aries_lib.metrics.intervals import mean_estimate
from aries_lib.pretrained import DECODER, ENCODER, ENCODER_DECODER
from aries_lib.relations.runs import Record
from book._code.board import Board, SystemKey, with_positions
from book._code.markup import (
    COLLAPSED_NOTE,
    NOT_APPLICABLE,
    Table,
    TableCell,
    TableEntry,
    TableRow,
    estimate_cell,
    percent,
)
from book._code.not_run import required, unless_not_run
from book._code.papers import aries_table
from book._code.relations import ARCHITECTURES, KindOfTest, measure_in, models
from book._code.verdicts import Verdict, weigh

_CONVERGED_SHARE = 0.95
# Some tasks, each with some architectures.
_GridPart = tuple[Sequence[str], Sequence[str]]


def claims_table(board: Board) -> Table:
    """Over the corpora with positions, since every set-up can run on those."""
    corpora = with_positions(board.corpora)
    whole_systems = [system for system in models(board) if board.measure(system, corpora).is_whole]
    both_tasks = ["seqcls", "tokcls"]
    seqcls, tokcls = (["seqcls"], ARCHITECTURES), (["tokcls"], ARCHITECTURES)
    rows: list[TableRow] = [
        [
            TableCell(
                "Scores collapse across corpora",
                f"in-dataset minus cross-dataset, over {len(whole_systems)} of 7 systems",
            ),
            *_collapse(board, whole_systems),
        ],
        [
            TableCell("The decoder beats the encoder", "in-dataset, over seqcls and tokcls"),
            *_lead(board, (both_tasks, [DECODER]), (both_tasks, [ENCODER]), "in-dataset"),
        ],
        [
            TableCell("The decoder beats the encoder, tokcls aside", "the same, in seqcls alone"),
            *_lead(board, (["seqcls"], [DECODER]), (["seqcls"], [ENCODER]), "in-dataset"),
        ],
        [
            TableCell("seqcls beats tokcls", "in-dataset, over the three architectures"),
            *_lead(board, seqcls, tokcls, "in-dataset"),
        ],
        [
            TableCell("seqcls beats tokcls, position aside", "the same, on the matched sets"),
            *_lead(board, seqcls, tokcls, "matched"),
        ],
        [
            TableCell("seqaln transfers best", "cross-dataset, against T5's other set-ups"),
            *_lead(board, (["seqaln"], [ENCODER_DECODER]), (both_tasks, [ENCODER_DECODER]), "cross-dataset"),
        ],
        [
            TableCell(
                "seqcls converges fastest", f"the others' extra epochs to reach {_CONVERGED_SHARE:.0%} of their best"
            ),
            *_convergence(board),
        ],
    ]
    caption = (
        f"{board.label} profile, without amp. Differences are in points of macro-F1, but for the last, with 95% "
        "intervals. A positive one agrees with the paper."
    )
    return Table(caption, ["ARIES's claim", "difference here", "verdict"], rows, prose=True)


def _system(board: Board, task: str, architecture: str) -> SystemKey:
    systems = [system for system in board.systems(task) if board.architectures[system] == architecture]
    return required(systems, f"{task} with the {architecture}")[-1]


@unless_not_run
def _collapse(board: Board, systems: Sequence[SystemKey]) -> list[TableCell]:
    corpora = with_positions(board.corpora)
    within = [measure_in(board, system, "in-dataset", corpora) for system in systems]
    across = [measure_in(board, system, "cross-dataset", corpora) for system in systems]
    return weigh(within, across).claim_cells()


@unless_not_run
def _lead(board: Board, first: _GridPart, second: _GridPart, kind: KindOfTest) -> list[TableCell]:
    sides = []
    for tasks, architectures in (first, second):
        systems = [_system(board, task, architecture) for task, architecture in product(tasks, architectures)]
        sides.append([measure_in(board, system, kind, with_positions(board.corpora)) for system in systems])
    return weigh(*sides).claim_cells()


@unless_not_run
def _convergence(board: Board) -> list[TableCell]:
    """How many more epochs the other set-ups need than seqcls on the same model. The corpora are resampled."""
    lags_by_setup = []
    for task, architecture in [*product(["tokcls"], ARCHITECTURES), ("seqaln", ENCODER_DECODER)]:
        runs = _first_runs(board, _system(board, task, architecture))
        seqcls_runs = _first_runs(board, _system(board, "seqcls", architecture))
        lags_by_setup.append(list(map(_extra_epochs, runs, seqcls_runs)))
    lags_by_corpus = [mean(lags) for lags in zip(*lags_by_setup, strict=True)]
    # Each corpus is a run of its own, so the interval over corpora already holds the chance in training.
    return Verdict(mean_estimate(lags_by_corpus), spread=0).claim_cells(scale=1)


def _first_runs(board: Board, system: SystemKey) -> list[Record]:
    """The first seed's run on each corpus with positions."""
    return board.measure(system, with_positions(board.corpora)).first_seed().records


def _extra_epochs(run: Record, seqcls_run: Record) -> float:
    # Over the epochs that both have, or the shorter run would look the faster for stopping early.
    epochs = min(len(run.curve), len(seqcls_run.curve))
    return _epochs_to_converge(run, epochs) - _epochs_to_converge(seqcls_run, epochs)


def _epochs_to_converge(run: Record, epochs: int) -> float:
    best = max(point["dev_macro_f1"] for point in run.curve[:epochs])
    return next(point["epoch"] for point in run.curve if point["dev_macro_f1"] >= _CONVERGED_SHARE * best)


@unless_not_run
def epochs_table(board: Board) -> Table:
    """The learning curves behind the claim on convergence, and how many of them were cut short."""
    systems = required(models(board), f"the {board.label} profile's models")
    epochs = max(len(record.curve) for record in board.records)
    rows = [[TableCell(system.name, system.task), *_curve_cells(board, system, epochs)] for system in systems]
    caption = (
        f"Macro-F1 in percent on development pairs after each epoch, {board.label} profile, first seed, as a mean "
        "over the corpora without amp. The last column counts the corpora whose best epoch was the last."
    )
    return Table(
        caption, ["", *(f"epoch {epoch + 1}" for epoch in range(epochs)), "best at the end"], rows, name="epochs"
    )


@unless_not_run
def _curve_cells(board: Board, system: SystemKey, epochs: int) -> list[TableEntry]:
    curves = [[point["dev_macro_f1"] for point in run.curve] for run in _first_runs(board, system)]
    means = [percent(mean(scores)) for scores in zip(*curves, strict=False)]
    best_at_the_end = sum(curve.index(max(curve)) == len(curve) - 1 for curve in curves)
    return [*means, *[NOT_APPLICABLE] * (epochs - len(means)), f"{best_at_the_end} of {len(curves)}"]


def best_systems_table(board: Board) -> Table:
    """The counterpart of the paper's Table 3."""
    papers_best = aries_table(3).set_index("corpus").to_dict("index")
    rows = [
        [
            corpus,
            *_best_system_cells(board, corpus),
            str(papers_best[corpus]["aries"]),
            str(papers_best[corpus]["earlier"]),
        ]
        for corpus in board.corpora
    ]
    header: TableRow = [
        "",
        TableCell("best here", "on development pairs"),
        "its score",
        TableCell("ARIES's best", "its Table 3"),
        TableCell("earlier work", "as ARIES reports it"),
    ]
    return Table(f"In-dataset macro-F1 in percent, {board.label} profile. {COLLAPSED_NOTE}", header, rows)


@unless_not_run
def _best_system_cells(board: Board, corpus: str) -> list[TableEntry]:
    best = board.best_on_development(models(board), corpus)
    return [str(best.system), estimate_cell(best)]
