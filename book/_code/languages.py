"""The microtexts in five languages: a system learns from one, and is tested on the same graphs in each."""

from aries_lib.corpora.registry import CORPORA
from aries_lib.structures.settings import PARSE
from aries_lib.studies import ParserStudy, RelationStudy
from book._code.board import Measurement, joined
from book._code.cross_dataset import Cells, cells_of, off_diagonal, panel_of, panels_plot
from book._code.documents import WHOLE
from book._code.markup import InlineValues, RowGroup, Table, TableLine, estimate_cell, seeds_note
from book._code.not_run import NotRunNotice, unless_not_run
from book._code.parser import parser_scores
from book._code.plots import Plot
from book._code.relations import POSITION
from book._code.results import MICROTEXTS, PARSED_CORPORA, languages_board, parser_board
from book._code.verdicts import comparison, difference_cell, noise_cell

_ENGLISH = MICROTEXTS[0]


def _parser_cells(subset: str = "test") -> Cells:
    board = languages_board(ParserStudy.name)
    return cells_of(board, board.main_system(PARSE), subset)


def _position_cells() -> Cells:
    return cells_of(languages_board(RelationStudy.name), POSITION)


def _home_and_abroad(cells: Cells) -> tuple[Measurement, Measurement]:
    return joined(row[place] for place, row in enumerate(cells)), off_diagonal(cells)


def _one_corpus() -> tuple[Measurement, Measurement]:
    """The English parser on the English microtexts: after learning from them, and from each other corpus."""
    board = parser_board()
    by_train = {train: board.measure(board.main_system(PARSE), _ENGLISH, train=train) for train in PARSED_CORPORA}
    return by_train.pop(_ENGLISH), joined(by_train.values())


def _other_genres() -> tuple[Measurement, Measurement]:
    """The same, but after learning from all the other genres together."""
    return parser_scores("", _ENGLISH), parser_scores("without-essays", _ENGLISH)


def _seeds() -> str:
    board = languages_board(ParserStudy.name)
    return seeds_note(board.seed_counts(board.main_system(PARSE)))


@unless_not_run
def languages_heatmap() -> Plot:
    panels = [panel_of("the multilingual parser", _parser_cells()), panel_of("position", _position_cells())]
    caption = (
        "Macro-F1 in percent on the microtexts' test pairs, which are the same in every language. Lighter is higher, "
        f"and the outlined cells are within a language. The parser's cells are means over {_seeds()}. "
        "Those of position vary a little, since a translation moves where units and sentences begin."
    )
    names = {corpus: CORPORA[corpus].language for corpus in MICROTEXTS}
    return panels_plot(panels, names, caption, languages_board(ParserStudy.name).protocol)


def costs_table() -> Table:
    by_language = {
        "macro-F1": _home_and_abroad(_parser_cells()),
        "macro-F1 on the matched set": _home_and_abroad(_parser_cells("matched")),
        "link F1": _home_and_abroad(_parser_cells(WHOLE)),
    }
    by_genre = {
        "macro-F1, from all the other genres": _other_genres(),
        "macro-F1, from one other corpus": _one_corpus(),
    }
    rows: list[TableLine] = []
    for title, changes in (
        ("Another language: xlm-roberta-base", by_language),
        ("Other English texts: distilroberta-base", by_genre),
    ):
        rows.append(RowGroup(title))
        rows += [
            [score, estimate_cell(home), estimate_cell(abroad), difference_cell(abroad, home), noise_cell(abroad, home)]
            for score, (home, abroad) in changes.items()
        ]
    caption = (
        "What a parser scores on the microtexts after learning from them in the same language, and after learning "
        "from something else. Scores are in percent, with 95% intervals."
    )
    return Table(caption, ["", "the same", "something else", "change", "the change is"], rows, name="languages")


def language_cost(subset: str = "test") -> InlineValues | NotRunNotice:
    return comparison(*_home_and_abroad(_parser_cells(subset)))


def genre_cost() -> InlineValues | NotRunNotice:
    return comparison(*_other_genres())


def abroad_against_position() -> InlineValues | NotRunNotice:
    return comparison(off_diagonal(_parser_cells()), off_diagonal(_position_cells()))
