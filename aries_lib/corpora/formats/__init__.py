"""Which reader takes which files."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from aries_lib.corpora.document import Document
from aries_lib.corpora.formats import ampersand, cdcp
from aries_lib.corpora.formats.aif import read_aif
from aries_lib.corpora.formats.arggraph import read_arggraph
from aries_lib.corpora.formats.brat import read_brat
from aries_lib.corpora.formats.pair_table import read_pair_table
from aries_lib.errors import AriesError
from aries_lib.io.label_mapping import LabelMapping, relation_mapping
from aries_lib.io.reading import find_files
from aries_lib.io.tables import SUFFIXES

Reader = Callable[[Sequence[Path], LabelMapping], list[Document]]


@dataclass(frozen=True)
class Format:
    name: str
    patterns: tuple[str, ...]
    read: Reader

    def files(self, folder: Path) -> list[Path]:
        return [path for pattern in self.patterns for path in find_files(folder, pattern)]


def _one_document_each(read: Callable[[Path, LabelMapping], Document]) -> Reader:
    """Name a document by its file alone, so that ids do not depend on how a download was unpacked."""

    def read_all(paths: Sequence[Path], mapping: LabelMapping) -> list[Document]:
        found: dict[str, tuple[Path, Document]] = {}
        for path in paths:
            document = read(path, mapping)
            first_path, first = found.setdefault(document.id, (path, document))
            if first != document:
                raise AriesError(
                    f"{path} and {first_path} have one name and different contents. "
                    "Rename one, or give a folder that holds only one of them."
                )
        return [found[name][1] for name in sorted(found)]

    return read_all


def _one_table(paths: Sequence[Path], mapping: LabelMapping) -> list[Document]:
    if len(paths) > 1:
        raise AriesError(f"{paths[0].parent} holds {len(paths)} tables. Give the path of one of them.")
    return read_pair_table(paths[0], mapping)


BRAT = Format("brat", ("*.ann",), _one_document_each(read_brat))
ARGGRAPH = Format("arggraph XML", ("*.xml",), _one_document_each(read_arggraph))
CDCP = Format("CDCP JSON", (f"*{cdcp.SUFFIX}",), _one_document_each(cdcp.read_cdcp))
AIF = Format("AIF JSON", ("*.json", "*.xaif"), _one_document_each(read_aif))
AMPERSAND = Format("AMPERSAND TSV", ampersand.FILE_NAMES, lambda paths, _: ampersand.read_ampersand(paths))
PAIR_TABLE = Format("pair table", tuple(f"*{suffix}" for suffix in SUFFIXES), _one_table)
# The more specific pattern comes first.
_FORMATS = (BRAT, CDCP, ARGGRAPH, AIF, AMPERSAND, PAIR_TABLE)


def holds_relations(folder: Path) -> bool:
    """Whether it has files of documents with links. A table's suffix says less, as CoNLL files may have it too."""
    return any(form.files(folder) for form in (BRAT, CDCP, ARGGRAPH, AIF))


def read_path(path: Path) -> list[Document]:
    """Read a file or folder in whichever format its file names show."""
    mapping = relation_mapping(path)
    for form in _FORMATS:
        is_one = any(fnmatchcase(path.name.lower(), pattern.lower()) for pattern in form.patterns)
        if files := form.files(path) if path.is_dir() else [path] * is_one:
            return form.read(files, mapping)
    if path.suffix.lower() == ".txt" and path.is_file():  # a spreadsheet's tab-separated export
        return read_pair_table(path, mapping)
    known = ", ".join(f"{form.name} ({form.patterns[0]})" for form in _FORMATS)
    raise AriesError(f"{path}: no file in a known format. Give a file or a folder of: {known}.")
