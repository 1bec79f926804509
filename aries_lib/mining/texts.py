"""The texts that `aries predict` is given, in files, folders or tables, and a file name for each."""

import os
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import NamedTuple

from pathvalidate import sanitize_filename

from aries_lib.errors import AriesError
from aries_lib.io.reading import find_files, read_text, unix_lines
from aries_lib.io.table_formats import NoHeaderError
from aries_lib.io.tables import SUFFIXES, has_header, named, pair_ids, read_columns

MAX_WORDS = 50_000
PAIR_COLUMNS = named("premise", "conclusion")
_LONGEST_NAME = 100


class Text(NamedTuple):
    """`place` says where the user finds it."""

    name: str
    text: str
    place: str


def is_table(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES and not path.is_dir()


def is_pair_table(path: Path) -> bool:
    return not path.is_dir() and has_header(path, PAIR_COLUMNS)


def read_texts(sources: Sequence[Path]) -> list[Text]:
    """A file is named by its stem. Files that share a stem are named by their folders too."""
    texts: list[Text] = []
    files: dict[Path, Path] = {}
    for source in sources:
        if is_table(source):
            texts += _rows(source)
        else:
            files |= {file.parent.resolve() / file.name: file for file in _files(source)}
    has_namesakes = len({file.stem for file in files.values()}) < len(files)
    root = os.path.commonpath([whole.parent for whole in files]) if has_namesakes else ""
    for whole, file in files.items():
        name = whole.relative_to(root).with_suffix("").as_posix() if has_namesakes else file.stem
        texts.append(Text(name, unix_lines(read_text(file)), str(file)))
    require_short_enough(texts)
    return texts


def require_short_enough(texts: Iterable[Text]) -> None:
    for _, text, place in texts:
        if (words := len(text.split())) > MAX_WORDS:
            raise AriesError(f"{place} has {words:,} words, and the limit is {MAX_WORDS:,}. Split it.")


def _files(source: Path) -> list[Path]:
    files = find_files(source, "*.txt") if source.is_dir() else [source]
    if not files:
        raise AriesError(f"{source} has no .txt file. Save the texts as plain text, or name the files themselves.")
    return files


def _rows(table: Path) -> list[Text]:
    try:
        lines, (texts, ids) = read_columns(table, named("text"), named("id"))
    except NoHeaderError as fault:
        raise AriesError(f"{fault} To have pairs labelled, give it premise and conclusion instead.") from None
    rows = zip(pair_ids(table, lines, ids), texts, lines, strict=True)
    return [Text(name, unix_lines(text), f"{table}, line {line}") for name, text, line in rows]


def file_stems(names: Iterable[str]) -> Iterator[str]:
    """Each is allowed on every system, is not hidden, and differs from the others even where case is ignored."""
    taken = set()
    for name in names:
        visible = unicodedata.normalize("NFC", name).lstrip(".~ ")
        plain = sanitize_filename(visible, "_", max_len=_LONGEST_NAME) or "text"
        candidates = (plain if number == 1 else f"{plain}-{number}" for number in count(1))
        stem = next(candidate for candidate in candidates if candidate.casefold() not in taken)
        taken.add(stem.casefold())
        yield stem
