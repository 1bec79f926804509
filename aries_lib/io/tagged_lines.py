"""Files with a word at the start of each line and its tags at the end, as CoNLL has them."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice, pairwise
from pathlib import Path

from aries_lib.errors import AriesError
from aries_lib.io.reading import read_lines
from aries_lib.labels import TAG

_NEW_DOCUMENT = "-DOCSTART-"
_SEPARATORS = ",;\t"
# Above a passage: CoNLL-U's `# text = ...`, an export's `# Date: ...`, or a language model's code fence.
_COMMENT = re.compile(r"#\s*[\w. ]+[=:]|```")
_STEPS_THAT_SHOW_A_COUNT = 1000
_TYPED_TAG = re.compile(r"[A-Z]-.+")
# A passage's lines, each as its cells.
_Lines = list[list[str]]


def read_tagged_lines(path: Path, tags: int, expected: str) -> list[tuple[int, list[list[str]]]]:
    """For each passage, the -DOCSTART- lines before it, and its columns: the words, then that many of tags.

    A blank line ends a passage, and `#` is a word like any other. `expected` says in words what a line holds.
    """
    passages = _read_passages(path, tags, expected)
    if not passages:
        raise AriesError(f"{path} has no words. Write {expected} on each line.")
    word_column = 1 if _are_numbered([lines for _, lines in passages], tags) else 0
    return [(starts, _columns(lines, word_column, tags)) for starts, lines in passages]


def _read_passages(path: Path, tags: int, expected: str) -> list[tuple[int, _Lines]]:
    passages: list[tuple[int, _Lines]] = []
    known_tags: set[str] = set()
    rejoined: list[tuple[int, str, int]] = []
    previous, starts = None, 0
    for number, line in read_lines(path):
        if _NEW_DOCUMENT in line and line.lstrip('" \t\ufeff').startswith(_NEW_DOCUMENT):
            starts += 1
            continue
        cells = line.split("\t") if "\t" in line else line.split()
        if len(cells) <= tags or not known_tags.issuperset(cells[-tags:]):  # most lines have tags that were met before
            if not line.strip(_SEPARATORS):
                continue
            cells = next((reading for reading in _readings(line, tags) if _end_in_tags(reading, tags)), [])
            if not cells and _COMMENT.match(line) and (previous != number - 1 or line.strip() == "```"):
                continue
            if not cells:
                cells = _with_spaced_types(line)
                rejoined.append((number, line, len(cells)))
            if not _end_in_tags(cells, tags):
                raise _faulty_line(path, number, line, expected)
            known_tags.update(cells[-tags:])
        if previous != number - 1:
            passages.append((starts, []))
        passages[-1][1].append(cells)
        previous = number

    if rejoined:
        # A last column that is no tag also passes for the end of a type, but it leaves its line a column short.
        widths = Counter(len(cells) for _, lines in passages for cells in lines)
        plain_widths = widths - Counter(width for _, _, width in rejoined)
        for number, line, width in rejoined:
            if plain_widths and width not in plain_widths:
                raise _faulty_line(path, number, line, expected)
    return passages


def _readings(line: str, tags: int) -> Iterator[list[str]]:
    """With tabs, a word or a type may hold spaces. The last readings are a spreadsheet's."""
    cells = [cell.strip() for cell in line.rstrip().split("\t")]
    yield cells if len(cells) > tags else line.split()
    for separator in _SEPARATORS:
        reader = csv.reader([line[:9999].rstrip(separator)], delimiter=separator)
        cells = [cell.strip() for cell in next(reader)]
        if cells and cells[0]:  # otherwise the separator is the word
            yield cells


def _with_spaced_types(line: str) -> list[str]:
    """Cells that spaces divide, with a type such as `B-Main Claim` put together again."""
    if "\t" in line.strip():
        return []
    cells: list[str] = []
    for piece in line.split():
        follows_type = len(cells) > 1 and _TYPED_TAG.fullmatch(cells[-1])
        if follows_type and piece[0].isalpha() and not TAG.fullmatch(piece):
            cells[-1] += f" {piece}"
        else:
            cells.append(piece)
    return cells


def _end_in_tags(cells: list[str], tags: int) -> bool:
    return len(cells) > tags and all(map(TAG.fullmatch, cells[-tags:]))


def _faulty_line(path: Path, number: int, line: str, expected: str) -> AriesError:
    return AriesError(
        f"{path}, line {number}: {line[:60]!r} is not {expected}. Put spaces or tabs between them, write "
        "tags as O, B-Claim or I-Claim (E, S, L and U too), and remove any header."
    )


def _are_numbered(passages: list[_Lines], tags: int) -> bool:
    """Whether the first column counts the words, so that the words themselves are in the second."""
    if any(len(cells) <= tags + 1 for lines in passages for cells in lines):
        return False
    neighbours = (neighbours for lines in passages for neighbours in pairwise(lines))
    counts_on = [_follows(cells[0], following[0]) for cells, following in islice(neighbours, _STEPS_THAT_SHOW_A_COUNT)]
    # Most will do, as the count may start again with each sentence of a passage.
    return 2 * sum(counts_on) > len(counts_on)


def _follows(cell: str, following: str) -> bool:
    try:
        return float(following) - float(cell) == 1
    except ValueError:
        return False


def _columns(lines: _Lines, word_column: int, tags: int) -> list[list[str]]:
    words = [cells[word_column].strip() for cells in lines]
    return [words, *([cells[column] for cells in lines] for column in range(-tags, 0))]
