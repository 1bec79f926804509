"""The claims of ARIES's section 4.3, each put to the records."""

from collections.abc import Iterable, Sequence
from statistics import mean

from aries_lib.comparing.systems import SystemKey
from aries_lib.metrics.intervals import mean_estimate
from aries_lib.pretrained import DECODER, ENCODER, ENCODER_DECODER
from aries_lib.relations.runs import Record
from book._code.board import Board, with_positions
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
from book._code.not_run import required, unless_not_run
from book._code.papers import aries_table
from book._code.relations import (
    ARCHITECTURES,
    KindOfTest,
    best_at_the_end,
    measure_in,
    models,
)
from book._code.values import Number
from book._code.verdicts import Verdict, weigh

CONVERGED_SHARE = 0.95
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
    aligners = _run_pairs(board, [(("seqaln", ENCODER_DECODER), ("seqcls", ENCODER_DECODER))])
    learners = [pair for pair in _run_pairs(board, _AGAINST_SEQCLS) if _have_one_schedule(board, *pair)]
    whole = _whole_systems(board)
    tasks = in_words([first.task for first, _ in decoders], "either set-up")
    names = in_words([first.name for first, _ in set_ups], "any model")
    others = in_words(list(dict.fromkeys(other.task for other, _ in learners)), "another set-up")
    cloze = " Only seqcls starts from a cloze." if any(_reads_a_cloze(board, system) for system in whole) else ""
    claims = [
        (
            TableCell(
                "1. Scores collapse across corpora", f"within minus across; systems counted: {len(whole) or 'none'}"
            ),
            "Our neutral pairs come from one document.",
            _collapse(board, whole),
        ),
        (
            TableCell("2. The decoder beats the encoder", f"in {tasks}"),
            "Our decoder has not been pretrained on dialogue, and may stop too soon.",
            _lead(board, decoders, "in-dataset"),
        ),
        (
            TableCell("3. seqcls beats tokcls", f"with {names}"),
            "Our tokcls is told which words are the second unit, and sees where they stand." + cloze,
            _lead(board, set_ups, "in-dataset"),
        ),
        (
            TableCell("3. seqcls beats tokcls", "the same, on the matched sets"),
            "Distance does not help here, but other cues of position do.",
            _lead(board, set_ups, "matched"),
        ),
        (
            TableCell("4. seqaln transfers best", "across corpora, against seqcls, which sees the same two texts"),
            "Our loss for writing the conclusion weighs less than the paper's." + cloze,
            _lead(board, aligners, "cross-dataset"),
        ),
        (
            TableCell(
                "5. seqcls learns fastest", f"extra epochs for {others} to reach {CONVERGED_SHARE:.0%} of its best"
            ),
            "Only set-ups that train for as many epochs are compared." + cloze,
            _convergence(board, learners),
        ),
    ]
    caption = (
        "Differences in points of macro-F1, but for the last, which is in epochs. They are means over the corpora "
        "without amp, with 95% intervals. A positive one agrees with the paper."
    )
    header = ["ARIES's claim", "what bears on it here", "difference here", "verdict"]
    rows: list[TableRow] = [[claim, departure, *cells] for claim, departure, cells in claims]
    return Table(caption, header, rows, prose=True, name=f"claims-{board.label}")


def _reads_a_cloze(board: Board, system: SystemKey) -> bool:
    return any(run.parameters.settings.form == "cloze" for run in _first_runs(board, system))


def _have_one_schedule(board: Board, first: SystemKey, second: SystemKey) -> bool:
    """The rate rises and falls over the whole training, so a shorter one would look the faster."""
    epochs = ([len(run.curve) for run in _first_runs(board, system)] for system in (first, second))
    return next(epochs) == next(epochs)


def claim_verdicts(board: Board) -> InlineValues:
    """Each row's verdict, for the chapter's sentences."""
    names = "collapse", "decoder", "set_up", "set_up_matched", "transfer", "speed"
    return InlineValues(**{name: row[-1].text for name, row in zip(names, claims_table(board).rows, strict=True)})


def _whole_systems(board: Board) -> list[SystemKey]:
    """Those that were run on every corpus with positions."""
    return [system for system in models(board) if board.measure(system, with_positions(board.corpora)).is_whole]


def _run_pairs(board: Board, pairs: Iterable[tuple[_GridCell, _GridCell]]) -> list[tuple[SystemKey, SystemKey]]:
    """Those pairs of which both systems were run on every corpus. The table's rows name them."""
    systems = {(system.task, board.architectures[system]): system for system in _whole_systems(board)}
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
    rows = [
        (_first_runs(board, other), _first_runs(board, classifier))
        for other, classifier in required(pairs, "two set-ups of one model")
    ]
    return extra_epochs(rows).claim_cells(scale=1)


def extra_epochs(rows: Sequence[tuple[Sequence[Record], Sequence[Record]]]) -> Verdict:
    """How many more epochs other set-ups need than seqcls. Each pair has their runs, one for each corpus."""
    lags_by_setup = [list(map(_lag, others, classifiers)) for others, classifiers in rows]
    lags_by_corpus = [mean(lags) for lags in zip(*lags_by_setup, strict=True)]
    has_failed_run = any(run.failure for others, classifiers in rows for run in (*others, *classifiers))
    # Each corpus is a run of its own, so the interval over corpora already holds the chance in training.
    return Verdict(mean_estimate(lags_by_corpus), spread=0, has_failed_run=has_failed_run)


def _first_runs(board: Board, system: SystemKey) -> list[Record]:
    """The first seed's run on each corpus with positions."""
    return board.measure(system, with_positions(board.corpora)).first_seed().records


def _lag(run: Record, seqcls_run: Record) -> float:
    return epochs_to_converge(run) - epochs_to_converge(seqcls_run)


def epochs_to_converge(run: Record) -> float:
    best = max(point["dev_macro_f1"] for point in run.curve)
    return next(point["epoch"] for point in run.curve if point["dev_macro_f1"] >= CONVERGED_SHARE * best)


@unless_not_run
def epochs_table(board: Board) -> Table:
    """The learning curves behind the claim on convergence, and how many of them were cut short."""
    systems = required(models(board), f"the {board.label} profile's models")
    # A small corpus trains for more epochs, and those have no mean.
    lengths = ([len(run.curve) for run in _first_runs(board, system)] for system in _whole_systems(board))
    epochs = max(map(min, lengths), default=0)
    rows = [[TableCell(system.name, system.task), *_curve_cells(board, system, epochs)] for system in systems]
    caption = (
        "Macro-F1 in percent on development pairs after each epoch, with the first seed, as a mean "
        "over the corpora without amp. A small corpus may train for more epochs than are shown, which can lift a "
        "system's best score above these. The last column counts the corpora whose best epoch was the last."
    )
    header = ["", *(f"epoch {epoch + 1}" for epoch in range(epochs)), "best at the end"]
    return Table(caption, header, rows, name=f"epochs-{board.label}")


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
            *(TableCell(Number(papers_best[corpus][whose]), quoted=True) for whose in ("aries", "earlier")),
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
