"""Files with a word at the start of each line and its tags at the end, as CoNLL has them."""

import csv
from collections.abc import Iterator
from pathlib import Path

from aries_lib.errors import AriesError
from aries_lib.io.reading import read_lines
from aries_lib.labels import TAG

_NEW_DOCUMENT = "-DOCSTART-"
_SEPARATORS = ",;\t"


def _readings(line: str, least: int) -> Iterator[list[str]]:
    """With tabs, a word or a type may hold spaces. The last readings are a spreadsheet's."""
    cells = [cell.strip() for cell in line.rstrip().split("\t")]
    yield cells if len(cells) >= least else line.split()
    for separator in _SEPARATORS:
        yield [cell.strip() for cell in next(csv.reader([line[:9999].rstrip(separator)], delimiter=separator))]


def read_tagged_lines(path: Path, tags: int, expected: str) -> list[tuple[int, list[list[str]]]]:
    """For each passage, the -DOCSTART- lines before it, and its columns: the words, then that many of tags.

    A blank line ends a passage, and `#` is a word like any other. `expected` says in words what a line holds.
    """
    passages: list[tuple[int, list[list[str]]]] = []
    previous, starts, known = None, 0, set[str]()
    for number, line in read_lines(path):
        if _NEW_DOCUMENT in line and line.lstrip('" \t').startswith(_NEW_DOCUMENT):
            starts += 1
            continue
        cells = line.split("\t") if "\t" in line else line.split()
        if len(cells) <= tags or not known.issuperset(cells[-tags:]):  # most lines have tags that were met before
            if not line.strip(_SEPARATORS):
                continue
            for cells in _readings(line, tags + 1):
                if len(cells) > tags and all(map(TAG.fullmatch, cells[-tags:])):
                    break
            else:
                raise AriesError(
                    f"{path}, line {number}: {line[:60]!r} is not {expected}. Put spaces or tabs between them, write "
                    "tags as O, B-Claim or I-Claim (E and S too), and remove any header."
                )
            known.update(cells[-tags:])
        if previous != number - 1:
            passages.append((starts, []))
        passages[-1][1].append(cells)
        previous = number
    if not passages:
        raise AriesError(f"{path} has no words. Write {expected} on each line.")
    return [
        (start, [[row[0].strip() for row in rows], *([row[place] for row in rows] for place in range(-tags, 0))])
        for start, rows in passages
    ]
