"""The scores of models that `aries train` made. Their descriptions are published, and their weights are not."""

from pathlib import Path

from aries_lib.io.reading import find_files
from aries_lib.mining.description import SCORE_NAMES, read_description
from aries_lib.names import short_name
from book._code.markup import NOT_APPLICABLE, Cell, Paragraph, Row, Table, percent


def trained_table(results: Path) -> Table | Paragraph:
    if not (models := list(map(read_description, find_files(results / "trained", "*.json")))):
        return Paragraph("No model was trained and scored in these results.")
    rows: list[Row] = [
        [title, *(percent(own.scores[name]) if name in own.scores else NOT_APPLICABLE for own in models)]
        for name, title in SCORE_NAMES.items()
    ]
    runs = " ".join(
        f"{own.corpus}: links are scored on {own.sizes.get('test_documents', 0)} whole test documents; the run took "
        f"{own.seconds / 60:.0f} minutes on {own.hardware['cores']} core{'s' * (own.hardware['cores'] != 1)} "
        f"({own.hardware['processor']})."
        for own in models
    )
    caption = f"Test scores in percent, from one run of aries train at its defaults, with no interval. {runs}"
    return Table(caption, ["", *(Cell(own.corpus, short_name(own.model)) for own in models)], rows, True, "trained")
