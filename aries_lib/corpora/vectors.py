"""The pretrained files that the taggers read from ARIES_DATA: GloVe's vectors and ELMo's weights."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from aries_lib.corpora.store import data_folder
from aries_lib.errors import AriesError
from aries_lib.io.reading import find_files, read_lines

PATTERNS = {"glove": ("glove.6B.50d.txt",), "elmo": ("*options.json", "*weights.hdf5")}


def vector_files(name: str, folder: Path | None = None) -> list[Path]:
    """A file for each of the patterns, or none if any is missing."""
    found = [find_files(folder or data_folder() / name, pattern) for pattern in PATTERNS[name]]
    return [paths[0] for paths in found] if all(found) else []


def _required(name: str) -> list[Path]:
    if not (paths := vector_files(name)):
        raise AriesError(f"{name} is not in {data_folder() / name}. Run `aries data fetch {name}`.")
    return paths


def glove_file() -> Path:
    return _required("glove")[0]


def elmo_files() -> tuple[Path, Path]:
    options, weights = _required("elmo")
    return options, weights


def read_glove(path: Path) -> tuple[Callable[[str], NDArray[np.float32]], int]:
    """A look-up, which gives zeros for an unknown word, and the vectors' width. Lines are parsed when asked for."""
    lines = {word: (number, rest) for number, line in read_lines(path) for word, _, rest in [line.partition(" ")]}
    if not lines:
        raise AriesError(f"{path} is empty. Get it again with `aries data fetch --force glove`.")
    width = len(next(iter(lines.values()))[1].split())

    def lookup(word: str) -> NDArray[np.float32]:
        if word not in lines:
            return np.zeros(width, np.float32)
        number, rest = lines[word]
        try:
            return np.array(rest.split(), np.float32).reshape(width)
        except ValueError:
            raise AriesError(
                f"{path}, line {number}: not a word and {width} numbers. Run `aries data fetch --force glove`."
            ) from None

    return lookup, width
