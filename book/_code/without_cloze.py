"""Whether t5-base's seqcls leads its seqaln only because it starts from a cloze. Development pairs alone decide."""

from collections.abc import Sequence
from statistics import mean

from book._code.board import Measurement
from book._code.claims import CONVERGED_SHARE, epochs_to_converge, extra_epochs
from book._code.markup import InlineValues, Table, TableCell, TableRow, estimate_cell, percent
from book._code.not_run import unless_not_run
from book._code.relations import LARGE_ALIGNER, LARGE_IN_DOCUMENT, LARGE_T5
from book._code.results import PARSED_CORPORA, large_board, separator_board
from book._code.values import Number
from book._code.verdicts import weigh


def _scores(corpora: Sequence[str] = PARSED_CORPORA) -> tuple[Measurement, Measurement, Measurement, Measurement]:
    """seqcls with the cloze, seqcls with the paper's separator, seqaln, and tokcls."""
    return (
        large_board().measure(LARGE_T5, corpora, subset="dev"),
        separator_board().measure(LARGE_T5, corpora, subset="dev"),
        large_board().measure(LARGE_ALIGNER, corpora, subset="dev"),
        large_board().measure(LARGE_IN_DOCUMENT, corpora, subset="dev"),
    )


@unless_not_run
def without_cloze_table() -> Table:
    names = [("seqcls", "cloze, as in the main table"), ("seqcls", "the paper's separator")]
    names += [("seqaln", "no form"), ("tokcls", "prose")]
    rows: list[TableRow] = [
        [TableCell(*name), estimate_cell(scores), Number(mean(map(epochs_to_converge, scores.records)), ".1f")]
        for name, scores in zip(names, _scores(), strict=True)
    ]
    header: TableRow = ["", "best macro-F1", TableCell("epochs", f"to reach {CONVERGED_SHARE:.0%} of its best")]
    caption = "t5-base on development pairs, as means over the corpora without amp. Scores have 95% intervals."
    return Table(caption, header, rows, name="without-cloze")


@unless_not_run
def without_cloze() -> InlineValues:
    """The mean with the `cloze`, with the `separator` and of `seqaln`, and the verdict on the last two.

    `speed` is the verdict on the claim that seqcls learns fastest, with the separator, and `epochs` is its lead.
    `over_tokcls` is that claim with the cloze, against tokcls alone.
    `where_it_learnt` is the first verdict again, without the corpora on which seqaln failed.
    """
    cloze, separator, aligner, in_document = _scores()
    others = in_document, aligner
    epochs, speed = extra_epochs([(other.records, separator.records) for other in others]).claim_cells(scale=1)
    _, over_tokcls = extra_epochs([(in_document.records, cloze.records)]).claim_cells(scale=1)
    _, rival, learnt, _ = _scores([run.parameters.train for run in aligner.records if not run.failure])
    return weigh([separator], [aligner]).inline(
        where_it_learnt=weigh([rival], [learnt]).inline().verdict,
        cloze=percent(cloze.mean()),
        separator=percent(separator.mean()),
        seqaln=percent(aligner.mean()),
        speed=speed.text,
        epochs=epochs.text,
        over_tokcls=over_tokcls.text,
    )
