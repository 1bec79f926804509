"""Whether the large decoder is behind the encoder only because it stops too soon. Development pairs alone decide."""

from book._code.board import Measurement
from book._code.markup import InlineValues, Table, TableCell, TableRow, estimate_cell, percent
from book._code.not_run import unless_not_run
from book._code.relations import LARGE_DECODER, LARGE_ENCODER
from book._code.results import SLOW_CORPORA, large_board, longer_training_board
from book._code.verdicts import weigh


def _runs(corpora: tuple[str, ...] = SLOW_CORPORA) -> tuple[Measurement, Measurement, Measurement]:
    """The decoder as in the main table, the decoder with twice the epochs, and the encoder."""
    return (
        large_board().measure(LARGE_DECODER, corpora, subset="dev"),
        longer_training_board().measure(LARGE_DECODER, corpora, subset="dev"),
        large_board().measure(LARGE_ENCODER, corpora, subset="dev"),
    )


def longer_training_table() -> Table:
    names = [(LARGE_DECODER, "three epochs"), (LARGE_DECODER, "six epochs"), (LARGE_ENCODER, "three epochs")]
    columns = [_runs(corpora) for corpora in (*zip(SLOW_CORPORA), SLOW_CORPORA)]
    rows: list[TableRow] = [
        [TableCell(system.name, epochs), *map(estimate_cell, scores)]
        for (system, epochs), *scores in zip(names, *columns, strict=True)
    ]
    caption = "Development macro-F1 in percent in sequence classification, at the best epoch, with 95% intervals."
    return Table(caption, ["", *SLOW_CORPORA, "mean"], rows, name="longer-training")


@unless_not_run
def catching_up() -> InlineValues:
    """The decoder's `longer` training against the `encoder`, with the values of a verdict, and its `usual` score."""
    usual, longer, encoder = _runs()
    return weigh([longer], [encoder]).inline(
        usual=percent(usual.mean()), longer=percent(longer.mean()), encoder=percent(encoder.mean())
    )
