"""The page of a user's own records, whatever their profiles and corpora."""

from collections.abc import Iterator
from pathlib import Path

from aries_lib.components.runs import TaggingRecord
from aries_lib.corpora.registry import SAMPLES
from aries_lib.names import short_name
from aries_lib.relations.runs import Record
from aries_lib.relations.trials import TrialRecord
from aries_lib.study.records import all_records
from book._code.board import Board
from book._code.heatmaps import heatmap
from book._code.markup import Cell, Paragraph, Picture, Row, Table, estimate_cell
from book._code.relation_tables import in_dataset_table
from book._code.status import runs_table
from book._code.tagging_board import TaggingBoard
from book._code.tagging_tables import taggers_table

_SAMPLE_NOTE = (
    "These runs use the built-in sample, which is model-written and model-labelled, and has four test documents a "
    "domain. They show that everything works. Their scores are not findings."
)


def own_runs(folder: Path | None) -> Iterator[Paragraph | Picture | Table]:
    if not (records := all_records(folder) if folder else []):
        yield Paragraph("There are none yet. Run make study, and look here again.")
        return
    yield runs_table(records)
    for label in dict.fromkeys(record.parameters.label for record in records):
        own = [record for record in records if record.parameters.label == label]
        yield Paragraph(f"The {label} profile", "h2")
        if any(name in SAMPLES for record in own for name in record.parameters.corpora):
            yield Paragraph(_SAMPLE_NOTE)
        tested = any(record.parameters.tests for record in own)
        board = Board((record for record in own if isinstance(record, Record)), label)
        if board.records:
            yield in_dataset_table(board, "test" if tested else "dev")
            yield from (heatmap(board, system) for system in board.models if tested)
        taggers = TaggingBoard((record for record in own if isinstance(record, TaggingRecord)), label)
        for size in taggers.sizes if taggers.systems else []:
            yield taggers_table(taggers, taggers.systems, size, "test" if tested else "dev")
        yield from (_trials_table(record) for record in own if isinstance(record, TrialRecord))


def _trials_table(record: TrialRecord) -> Table:
    sets = dict.fromkeys((own.corpus, own.subset) for trial in record.trials for own in trial.evaluations)
    rows: list[Row] = [
        [trial.name, *(estimate_cell([own]) if (own := record.evaluation(*key, trial.name)) else "" for key in sets)]
        for trial in record.trials
    ]
    caption = f"{record.parameters}: macro-F1 in percent, or on whole documents link F1, with 95% intervals."
    return Table(caption, ["", *(Cell(short_name(corpus), subset) for corpus, subset in sets)], rows)
