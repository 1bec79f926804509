"""The claims of ARIES's section 4.3, each put to the records."""

from itertools import product

from aries_lib.metrics.intervals import mean_estimate
from aries_lib.names import short_name
from aries_lib.pretrained import DECODER, ENCODER, ENCODER_DECODER
from aries_lib.relations.runs import Record
from book._code.board import Board, SystemKey, whole_mean
from book._code.markup import NOT_APPLICABLE, NOT_RUN, Cell, Row, Table, percent
from book._code.verdicts import AHEAD, BEHIND, ONE_SEED, Setting, Side, Verdict, gap_cell, weigh

_ARCHITECTURES = (ENCODER, DECODER, ENCODER_DECODER)
_WORDS = {AHEAD: "holds", BEHIND: "fails"}
_CONVERGED_SHARE = 0.95


def _systems(board: Board, tasks: tuple[str, ...], architectures: tuple[str, ...]) -> list[SystemKey]:
    """One for each task and architecture, or none if any is missing."""
    known = {(system.task, board.architectures[system]): system for system in board.models}
    wanted = list(product(tasks, architectures))
    return [known[key] for key in wanted] if all(key in known for key in wanted) else []


def _shared_corpora(board: Board) -> list[str]:
    """Those on which every set-up can run."""
    return [name for name in board.corpora if board.applies(SystemKey("tokcls", ""), name)]


def _epochs_to_converge(record: Record, epochs: int) -> float:
    best = max(point["dev_macro_f1"] for point in record.curve[:epochs])
    return next(point["epoch"] for point in record.curve if point["dev_macro_f1"] >= _CONVERGED_SHARE * best)


def _convergence(board: Board, corpora: list[str]) -> Verdict | None:
    """How many more epochs the other set-ups need than seqcls on the same model. The corpora are resampled."""
    pairs = [*product(["tokcls"], _ARCHITECTURES), ("seqaln", ENCODER_DECODER)]
    twins = [_systems(board, (task, "seqcls"), (architecture,)) for task, architecture in pairs]
    if not all(twin and all(board.runs(system, name) for system in twin for name in corpora) for twin in twins):
        return None

    def lag(other: SystemKey, plain: SystemKey, corpus: str) -> float:
        ours, theirs = (board.runs(system, corpus)[0] for system in (other, plain))
        # Over the epochs that both have, or the shorter run would look the faster for stopping early.
        epochs = min(len(ours.curve), len(theirs.curve))
        return _epochs_to_converge(ours, epochs) - _epochs_to_converge(theirs, epochs)

    # Each corpus is a run of its own, so the interval over corpora already holds the chance in training.
    return Verdict(mean_estimate([sum(lag(a, b, name) for a, b in twins) / len(twins) for name in corpora]), 0)


def claim_row(claim: str, test: str, verdict: Verdict | None, scale: float = 100) -> Row:
    if verdict is None:
        return [Cell(claim, test), "", NOT_RUN]
    word = _WORDS.get(verdict.outcome, "cannot be told from noise")
    if verdict.outcome == ONE_SEED:
        word = f"points {'the same' if verdict.gap.value > 0 else 'the other'} way, on one seed"
    return [Cell(claim, test), gap_cell(verdict.gap, scale), word]


def claims_table(board: Board) -> Table:
    corpora = _shared_corpora(board)

    def gap(first: list[SystemKey], second: list[SystemKey], setting: Setting) -> Verdict | None:
        return weigh(board, Side(first, setting), Side(second, setting), corpora)

    whole = [system for system in board.models if all(board.runs(system, name) for name in corpora)]
    collapse = weigh(board, Side(whole, "in-dataset"), Side(whole, "cross-dataset"), corpora)
    decoder, encoder = (_systems(board, ("seqcls", "tokcls"), (own,)) for own in (DECODER, ENCODER))
    plain_decoder, plain_encoder = (_systems(board, ("seqcls",), (own,)) for own in (DECODER, ENCODER))
    seqcls, tokcls = (_systems(board, (task,), _ARCHITECTURES) for task in ("seqcls", "tokcls"))
    seqaln, other_t5 = (_systems(board, tasks, (ENCODER_DECODER,)) for tasks in (("seqaln",), ("seqcls", "tokcls")))
    rows = [
        claim_row(
            "Scores collapse across corpora",
            f"in-dataset minus cross-dataset, over {len(whole)} of 7 systems",
            collapse,
        ),
        claim_row(
            "The decoder beats the encoder", "in-dataset, over seqcls and tokcls", gap(decoder, encoder, "in-dataset")
        ),
        claim_row(
            "The decoder beats the encoder, tokcls aside",
            "the same, in seqcls alone",
            gap(plain_decoder, plain_encoder, "in-dataset"),
        ),
        claim_row("seqcls beats tokcls", "in-dataset, over the three architectures", gap(seqcls, tokcls, "in-dataset")),
        claim_row(
            "seqcls beats tokcls, position aside", "the same, on the matched sets", gap(seqcls, tokcls, "matched")
        ),
        claim_row(
            "seqaln transfers best", "cross-dataset, against T5's other set-ups", gap(seqaln, other_t5, "cross-dataset")
        ),
        claim_row(
            "seqcls converges fastest",
            f"the others' extra epochs to reach {_CONVERGED_SHARE:.0%} of their best",
            _convergence(board, corpora),
            1,
        ),
    ]
    caption = (
        f"{board.profile} profile, without amp. Differences are in points of macro-F1, but for the last, with 95% "
        "intervals. A positive one agrees with the paper."
    )
    return Table(caption, ["ARIES's claim", "difference here", "verdict"], rows, prose=True)


def epochs_table(board: Board) -> Table:
    """The learning curves behind the claim on convergence, and how many of them were cut short."""
    corpora = _shared_corpora(board)
    firsts = {
        system: [board.runs(system, name)[0] for name in corpora]
        for system in board.models
        if all(board.runs(system, name) for name in corpora)
    }
    epochs = range(max((len(record.curve) for records in firsts.values() for record in records), default=0))
    rows: list[Row] = []
    for system in board.models:
        cells: list[str] = [NOT_RUN] * (len(epochs) + 1)
        if curves := [[point["dev_macro_f1"] for point in record.curve] for record in firsts.get(system, [])]:
            cells = [percent(whole_mean(scores)) for scores in zip(*curves, strict=False)]
            cells += [NOT_APPLICABLE] * (len(epochs) - len(cells))
            cells.append(f"{sum(curve.index(max(curve)) == len(curve) - 1 for curve in curves)} of {len(curves)}")
        rows.append([Cell(short_name(system.model), system.task), *cells])
    caption = (
        f"Macro-F1 in percent on development pairs after each epoch, {board.profile} profile, first seed, as a mean "
        "over the corpora without amp. The last column counts the corpora whose best epoch was the last."
    )
    return Table(caption, ["", *(f"epoch {epoch + 1}" for epoch in epochs), "best at the end"], rows, name="epochs")
