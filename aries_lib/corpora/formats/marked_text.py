"""The built-in sample's format: a line of links, then a line of text with its units in brackets."""

import re
from pathlib import Path

from aries_lib.corpora.document import Document, Link, Unit, build_document
from aries_lib.io.reading import read_lines
from aries_lib.labels import CONFLICT, INFERENCE

SAMPLE_FOLDER = Path(__file__).parents[1] / "sample"
_UNIT = re.compile(r"\[([CP])(\d) ([^\]]+)\]")
_KINDS = {"C": "claim", "P": "premise"}
_LABELS = {"+": INFERENCE, "-": CONFLICT}


def read_marked_text(path: Path) -> list[Document]:
    lines = [line for _, line in read_lines(path) if not line.startswith("#")]
    documents = []
    for heading, marked in zip(lines[::2], lines[1::2], strict=True):
        name, *links = heading.split()
        units = []
        for match in _UNIT.finditer(marked):
            start = len(_UNIT.sub(r"\3", marked[: match.start()]))
            units.append(Unit(match[2], match[3], ((start, start + len(match[3])),), _KINDS[match[1]]))
        parsed = [Link(premise, conclusion, _LABELS[sign]) for premise, sign, conclusion in map(tuple, links)]
        documents.append(build_document(name, _UNIT.sub(r"\3", marked), units, parsed))
    return documents
