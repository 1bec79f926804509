"""Three genres that were kept aside: what the finished systems score on them, having learnt from none."""

from collections.abc import Callable, Sequence
from functools import partial

from aries_lib.comparing.systems import SystemKey
from aries_lib.corpora.registry import CORPORA
from aries_lib.relations.runs import WITH_POSITION
from aries_lib.relations.trials import PLAIN
from aries_lib.studies import RelationStudy, TransferStudy
from aries_lib.transfer.settings import POOLED
from book._code.board import Measurement, joined
from book._code.genres import CONTROL, LARGE, LARGE_WITH_NEARNESS, MATCHED_CONTROL, PARSER, shown_on
from book._code.markup import NOT_APPLICABLE, InlineValues, Table, TableCell, TableRow, estimate_cell
from book._code.not_run import NotRunNotice, required, unless_not_run
from book._code.relations import CONTROLS, LARGE_ENCODER, POSITION
from book._code.results import NEW_GENRES, new_genres_board
from book._code.verdicts import comparison

POOLED_SYSTEM = "the pooled system"
IN_ENGLISH = tuple(corpus for corpus in NEW_GENRES if CORPORA[corpus].language == "English")


def parser_for(corpus: str) -> SystemKey:
    """The parser's encoder goes by the corpus's language."""
    return next(system for system, run in new_genres_board().plan.items() if corpus in run.parameters.tests)


def unadapted_parser(corpus: str, subset: str = "test") -> Measurement:
    return new_genres_board().measure(parser_for(corpus), corpus, subset=subset)


def _pooled(corpus: str, subset: str) -> Measurement:
    board = new_genres_board(TransferStudy.name)
    return board.measure(board.main_system(POOLED), corpus, subset=subset)


def _of_pairs(system: SystemKey, view: str, corpus: str, subset: str) -> Measurement:
    return new_genres_board(RelationStudy.name).measure(system, corpus, subset=subset, trial=view)


_SYSTEMS: dict[str, Callable[[str, str], Measurement]] = {
    PARSER: unadapted_parser,
    POOLED_SYSTEM: _pooled,
    LARGE: partial(_of_pairs, LARGE_ENCODER, PLAIN),
    LARGE_WITH_NEARNESS: partial(_of_pairs, LARGE_ENCODER, WITH_POSITION),
    CONTROL: partial(_of_pairs, POSITION, PLAIN),
    MATCHED_CONTROL: partial(_of_pairs, CONTROLS["matched"], PLAIN),
}


def _corpora_of(system: str) -> Sequence[str]:
    """The others read only English."""
    return NEW_GENRES if system in (PARSER, CONTROL, MATCHED_CONTROL) else IN_ENGLISH


def against_position(system: str, subset: str = "test") -> InlineValues | NotRunNotice:
    """On the corpora that the system can read, against the control that suits the subset."""
    names = system, MATCHED_CONTROL if subset == "matched" else CONTROL
    ours, control = (joined(_SYSTEMS[name](corpus, subset) for corpus in _corpora_of(system)) for name in names)
    return comparison(ours, control)


@unless_not_run
def new_genres_table(subset: str = "test") -> Table:
    required([*new_genres_board().records, *new_genres_board(RelationStudy.name).records], "the three new genres")
    rows: list[TableRow] = []
    for system in shown_on(subset, _SYSTEMS):
        cells = {corpus: estimate_cell(_SYSTEMS[system](corpus, subset)) for corpus in _corpora_of(system)}
        rows.append([system, *(cells.get(corpus, NOT_APPLICABLE) for corpus in NEW_GENRES)])
    header: TableRow = ["", *(TableCell(corpus, CORPORA[corpus].domain) for corpus in NEW_GENRES)]
    caption = (
        f"Macro-F1 in percent on the {'test splits' if subset == 'test' else 'matched sets'} of three new genres, with "
        "95% intervals. reviews is in German, so its parser is a multilingual one, which was trained on English alone."
    )
    return Table(caption, header, rows, name=f"new-genres-{subset}", best="column")
