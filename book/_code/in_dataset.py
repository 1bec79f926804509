"""Relations within a corpus."""

from book._code.board import Board, SystemKey
from book._code.markup import NOT_APPLICABLE, Table, TableEntry, estimate_cell
from book._code.not_run import unless_not_run
from book._code.papers import IN_DATASET
from book._code.relations import systems_table

_SUBSET_NAMES = {"test": "test split", "matched": "matched set", "dev": "development set"}


@unless_not_run
def in_dataset_table(board: Board, subset: str = "test", *, paper: bool = False) -> Table:
    def cells_of(system: SystemKey) -> list[TableEntry]:
        columns = board.columns(system, subset)
        cells = [
            estimate_cell(board.measure(system, corpus, subset=subset)) if corpus in columns else NOT_APPLICABLE
            for corpus in board.corpora
        ]
        return [*cells, estimate_cell(board.measure(system, subset=subset))]

    caption = (
        f"Macro-F1 in percent on each corpus's own {_SUBSET_NAMES[subset]}. The small figures are 95% intervals. "
        "A mean is over the corpora that its row applies to."
    )
    return systems_table(board, cells_of, caption, f"in-dataset-{subset}", IN_DATASET if paper else None)
