"""A genre that was left out of training: each system learns from all the others."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from aries_lib.comparing.systems import SystemKey
from aries_lib.relations.runs import WITH_POSITION
from aries_lib.relations.trials import PLAIN
from aries_lib.transfer.settings import LEFT_OUT
from book._code.board import Measurement, joined
from book._code.dot_plots import forest_plot
from book._code.markup import InlineValues, Table, TableCell, TableRow, estimate_cell, percent
from book._code.not_run import NotRunNotice, required, unless_not_run
from book._code.parser import parser_scores
from book._code.plots import Plot
from book._code.relations import CONTROLS, LARGE_ENCODER, POSITION
from book._code.results import DEBATES, GENRES, NO_KIN, genre_board, transfer_board
from book._code.verdicts import comparison

PARSER, FROZEN = "the parser", "the left-out system"
CONTROL, MATCHED_CONTROL = "position", "position-matched"
LARGE, LARGE_WITH_NEARNESS = "roberta-large", "roberta-large with nearness"
_MEAN = "all seven corpora"


def _parser(genre: str, subset: str) -> Measurement:
    return parser_scores(f"without-{genre}", GENRES[genre], subset)


def _frozen(genre: str, subset: str) -> Measurement:
    """Only for the debates has it a run that leaves out two corpora."""
    system = transfer_board().main_system(LEFT_OUT)
    return transfer_board(NO_KIN if GENRES[genre] == DEBATES else "").measure(system, GENRES[genre], subset=subset)


def _of_pairs(system: SystemKey, view: str, genre: str, subset: str) -> Measurement:
    return genre_board(genre).measure(system, subset=subset, trial=view)


_SYSTEMS: dict[str, Callable[[str, str], Measurement]] = {
    PARSER: _parser,
    FROZEN: _frozen,
    CONTROL: partial(_of_pairs, POSITION, PLAIN),
    MATCHED_CONTROL: partial(_of_pairs, CONTROLS["matched"], PLAIN),
    LARGE: partial(_of_pairs, LARGE_ENCODER, PLAIN),
    LARGE_WITH_NEARNESS: partial(_of_pairs, LARGE_ENCODER, WITH_POSITION),
}


def shown_on(subset: str, systems: Iterable[str]) -> list[str]:
    """The control that learnt from matched pairs is a rival only on those."""
    return [system for system in systems if subset == "matched" or system != MATCHED_CONTROL]


def left_out_scores(system: str, genres: Sequence[str] = tuple(GENRES), subset: str = "test") -> Measurement:
    return joined(_SYSTEMS[system](genre, subset) for genre in genres)


def parser_against(
    rival: str, genres: Sequence[str] = tuple(GENRES), subset: str = "test"
) -> InlineValues | NotRunNotice:
    return comparison(left_out_scores(PARSER, genres, subset), left_out_scores(rival, genres, subset))


def worth_of_nearness() -> InlineValues | NotRunNotice:
    return comparison(left_out_scores(LARGE_WITH_NEARNESS), left_out_scores(LARGE))


def nearness_on(corpus: str) -> InlineValues | NotRunNotice:
    """roberta-large with and without it, when that corpus's genre is left out."""
    board = genre_board(next(genre for genre, corpora in GENRES.items() if corpus in corpora))
    return comparison(*(board.measure(LARGE_ENCODER, corpus, trial=view) for view in (WITH_POSITION, PLAIN)))


def _by_genre(system: str, subset: str = "test") -> list[Measurement]:
    """For each genre, and then over them all."""
    return [left_out_scores(system, genres, subset) for genres in (*zip(GENRES), tuple(GENRES))]


def genres_table(subset: str = "test") -> Table:
    systems = shown_on(subset, _SYSTEMS)
    rows: list[TableRow] = [[system, *map(estimate_cell, _by_genre(system, subset))] for system in systems]
    header: TableRow = ["", *(TableCell(genre, ", ".join(corpora)) for genre, corpora in GENRES.items()), "mean"]
    sets = "test splits" if subset == "test" else "matched sets"
    caption = f"Macro-F1 in percent on the {sets} of a genre that was left out of training, with 95% intervals."
    caption += " roberta-large reads two units alone, and with nearness it also favours units that stand close."
    caption += " For essays and science, the left-out system learnt from the genre's other corpus."
    return Table(caption, header, rows, name=f"genres-{subset}", best="column")


@unless_not_run
def genres_plot() -> Plot:
    scores = {system: _by_genre(system) for system in shown_on("test", _SYSTEMS)}
    whole = required({system: row for system, row in scores.items() if row[-1].is_whole}, "a genre left out")
    estimates = {system: [each.estimate() for each in row] for system, row in whole.items()}
    figure, _ = forest_plot([*GENRES, _MEAN], estimates, "macro-F1 (%)")
    means = ", ".join(f"{system} {percent(row[-1].mean())}" for system, row in whole.items())
    caption = "Test scores on a genre that was left out of training, with 95% intervals."
    return Plot(figure, f"A dot plot by genre. Means over {_MEAN}: {means}.", caption, genres_table())
