"""A table of labelled pairs."""

from pathlib import Path

from aries_lib.corpora.document import Document
from aries_lib.corpora.formats.rows import Row, documents_from_rows
from aries_lib.io.label_mapping import LabelMapping, unknown_label
from aries_lib.io.tables import named, pair_ids, read_columns, split_names
from aries_lib.labels import IGNORE, SYNONYMS


def read_pair_table(path: Path, mapping: LabelMapping) -> list[Document]:
    labels = {**SYNONYMS, **mapping}
    lines, columns = read_columns(path, named("premise", "conclusion", "label"), named("id", "document", "split"))
    premises, conclusions, given, ids, documents, splits = columns
    for line, label in zip(lines, given, strict=True):
        if label.lower() not in labels:
            raise unknown_label(f"{path}, line {line}", "label", label, labels)
    meant = [labels[label.lower()] for label in given]
    cells = pair_ids(path, lines, ids), premises, conclusions, meant, documents, split_names(path, lines, splits)
    return documents_from_rows([row for row in map(Row, *cells) if row.label != IGNORE])
