"""The claims of ARIES's section 4.3, each put to the records."""

from collections.abc import Iterable, Sequence
from statistics import mean

from aries_lib.metrics.intervals import mean_estimate
from aries_lib.pretrained import DECODER, ENCODER, ENCODER_DECODER
from aries_lib.relations.runs import Record
from book._code.board import Board, Measurement, SystemKey, joined, with_positions
from book._code.markup import (
    NOT_APPLICABLE,
    InlineValues,
    Table,
    TableCell,
    TableEntry,
    TableRow,
    estimate_cell,
    in_words,
    percent,
)
from book._code.not_run import NotRunNotice, required, unless_not_run
from book._code.papers import aries_table
from book._code.relations import (
    ARCHITECTURES,
    LARGE_ENCODER,
    KindOfTest,
    best_at_the_end,
    from_one_corpus,
    measure_in,
    models,
)
from book._code.relations import ENCODER as SMALL_ENCODER
from book._code.verdicts import Verdict, seed_spread, weigh

_CONVERGED_SHARE = 0.95
_SET_UPS = ("seqcls", "tokcls")
# A set-up and an architecture.
_GridCell = tuple[str, str]
# What each other set-up is compared with, for the speed of learning.
_AGAINST_SEQCLS = [
    *((("tokcls", architecture), ("seqcls", architecture)) for architecture in ARCHITECTURES),
    (("seqaln", ENCODER_DECODER), ("seqcls", ENCODER_DECODER)),
]


def claims_table(board: Board) -> Table:
    """Over the corpora with positions, since every set-up can run on those."""
    decoders = _run_pairs(board, [((task, DECODER), (task, ENCODER)) for task in _SET_UPS])
    set_ups = _run_pairs(board, [(("seqcls", kind), ("tokcls", kind)) for kind in ARCHITECTURES])
    aligners = _run_pairs(board, [(("seqaln", ENCODER_DECODER), (task, ENCODER_DECODER)) for task in _SET_UPS])
    learners = _run_pairs(board, _AGAINST_SEQCLS)
    whole = [system for system in models(board) if board.measure(system, with_positions(board.corpora)).is_whole]
    tasks = in_words([first.task for first, _ in decoders], "any")
    names = in_words([first.name for first, _ in set_ups], "any")
    rows: list[TableRow] = [
        [
            TableCell("1. Scores collapse across corpora", f"within minus across, over {len(whole)} systems"),
            *_collapse(board, whole),
        ],
        [TableCell("2. The decoder beats the encoder", f"in {tasks}"), *_lead(board, decoders, "in-dataset")],
        [TableCell("3. seqcls beats tokcls", f"with {names}"), *_lead(board, set_ups, "in-dataset")],
        [TableCell("3. seqcls beats tokcls", "the same, on the matched sets"), *_lead(board, set_ups, "matched")],
        [
            TableCell("4. seqaln transfers best", "across corpora, against T5's other set-ups"),
            *_lead(board, aligners, "cross-dataset"),
        ],
        [
            TableCell(
                "5. seqcls learns fastest", f"the others' extra epochs to reach {_CONVERGED_SHARE:.0%} of their best"
            ),
            *_convergence(board, learners),
        ],
    ]
    caption = (
        "Differences in points of macro-F1, but for the last, which is in epochs. They are means over the corpora "
        "without amp, with 95% intervals. A positive one agrees with the paper."
    )
    return Table(caption, ["ARIES's claim", "difference here", "verdict"], rows, prose=True, name="claims")


def claim_verdicts(board: Board) -> InlineValues:
    """Each row's verdict, for the chapter's sentences."""
    names = "collapse", "decoder", "set_up", "set_up_matched", "transfer", "speed"
    return InlineValues(**{name: row[-1].text for name, row in zip(names, claims_table(board).rows, strict=True)})


@unless_not_run
def large_models_table(large: Board, small: Board) -> Table:
    """The two claims that seqcls alone can test. The large models have one seed, so `small` lends its seed range."""
    corpora = with_positions(large.corpora)
    second_claim = "2. The decoder beats the encoder"
    collapses: list[TableRow] = []
    leads: list[TableRow] = []
    for system in large.systems("seqcls"):
        trained = [corpus for corpus in corpora if large.runs(system, corpus)]
        within = large.measure(system, trained)
        across = joined(from_one_corpus(large, system, train, corpora) for train in trained)
        if not within.is_whole:
            continue
        spread = seed_spread([small.measure(SMALL_ENCODER, trained)])
        where = "without amp" if trained == corpora else f"on {in_words(trained)}"
        claim = TableCell("1. Scores collapse across corpora", f"within minus across, for {system.name}, {where}")
        collapses.append([claim, *_difference_cells(within, across, spread)])
        if large.architectures[system] == DECODER:
            claim = TableCell(second_claim, f"{system.name} minus {LARGE_ENCODER.name}, {where}")
            leads.append([claim, *_difference_cells(within, large.measure(LARGE_ENCODER, trained), spread)])
    required(collapses, f"the {large.label} profile's models")
    rows = collapses + (leads or [[TableCell(second_claim), NotRunNotice("a large decoder")]])
    caption = "Differences in points of macro-F1, with 95% intervals. A positive one agrees with the paper."
    return Table(caption, ["ARIES's claim", "difference here", "verdict"], rows, prose=True, name="large-claims")


@unless_not_run
def _difference_cells(first: Measurement, second: Measurement, spread: float | None) -> list[TableCell]:
    return Verdict(first.minus(second), spread).claim_cells()


def _run_pairs(board: Board, pairs: Iterable[tuple[_GridCell, _GridCell]]) -> list[tuple[SystemKey, SystemKey]]:
    """Those pairs of which both systems were run on every corpus. The table's rows name them."""
    corpora = with_positions(board.corpora)
    systems = {
        (system.task, board.architectures[system]): system
        for system in models(board)
        if board.measure(system, corpora).is_whole
    }
    return [(systems[first], systems[second]) for first, second in pairs if first in systems and second in systems]


@unless_not_run
def _collapse(board: Board, systems: Sequence[SystemKey]) -> list[TableCell]:
    corpora = with_positions(board.corpora)
    within = [measure_in(board, system, "in-dataset", corpora) for system in systems]
    across = [measure_in(board, system, "cross-dataset", corpora) for system in systems]
    return weigh(within, across).claim_cells()


@unless_not_run
def _lead(board: Board, pairs: Sequence[tuple[SystemKey, SystemKey]], kind: KindOfTest) -> list[TableCell]:
    corpora = with_positions(board.corpora)
    sides = zip(*required(pairs, "both sides of the claim"), strict=True)
    first, second = ([measure_in(board, system, kind, corpora) for system in side] for side in sides)
    return weigh(first, second).claim_cells()


@unless_not_run
def _convergence(board: Board, pairs: Sequence[tuple[SystemKey, SystemKey]]) -> list[TableCell]:
    """How many more epochs the other set-ups need than seqcls on the same model. The corpora are resampled."""
    lags_by_setup = [
        list(map(_extra_epochs, _first_runs(board, other), _first_runs(board, classifier)))
        for other, classifier in required(pairs, "two set-ups of one model")
    ]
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
        "Macro-F1 in percent on development pairs after each epoch, with the first seed, as a mean "
        "over the corpora without amp. The last column counts the corpora whose best epoch was the last."
    )
    return Table(
        caption, ["", *(f"epoch {epoch + 1}" for epoch in range(epochs)), "best at the end"], rows, name="epochs"
    )


@unless_not_run
def _curve_cells(board: Board, system: SystemKey, epochs: int) -> list[TableEntry]:
    runs = _first_runs(board, system)
    by_epoch = zip(*(run.curve for run in runs), strict=False)
    means = [percent(mean(point["dev_macro_f1"] for point in points)) for points in by_epoch]
    return [*means, *[NOT_APPLICABLE] * (epochs - len(means)), best_at_the_end(runs)]


def best_systems_table(board: Board) -> Table:
    """The counterpart of the paper's Table 3."""
    papers_best = aries_table(3).set_index("corpus").to_dict("index")
    rows = [
        [
            corpus,
            *_best_system_cells(board, corpus),
            *(TableCell(str(papers_best[corpus][whose]), quoted=True) for whose in ("aries", "earlier")),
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
    return Table("Test macro-F1 in percent within each corpus.", header, rows, name="best-systems")


@unless_not_run
def _best_system_cells(board: Board, corpus: str) -> list[TableEntry]:
    best = board.best_on_development(models(board), corpus)
    return [TableCell(best.system.name, best.system.task), estimate_cell(best)]
