"""Vectors on disk, by the text that they are of. Several runs may share a store at once."""

import hashlib
import json
import os
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from platformdirs import user_cache_path
from tqdm.auto import tqdm

from aries_lib.errors import AriesError
from aries_lib.io.writing import make_folder

Texts = tuple[str, ...]
Vectors = NDArray[np.float16]
# So many are computed between two writes, and an interrupted run loses no more.
_AT_ONCE = 512
_WAIT_SECONDS = 600


def _digest(value: object) -> bytes:
    return hashlib.sha256(json.dumps(value).encode()).digest()[:16]


@contextmanager
def _opened(path: Path) -> Iterator[sqlite3.Connection]:
    make_folder(path.parent)
    try:
        with closing(sqlite3.connect(path, timeout=_WAIT_SECONDS, isolation_level="IMMEDIATE")) as store:
            store.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
            yield store
    except sqlite3.Error as error:
        raise AriesError(f"{path}: {error}. Delete it, as it is only a cache, or set ARIES_CACHE elsewhere.") from None


def stored(source: str, inputs: Sequence[Texts], compute: Callable[[Sequence[Texts]], Vectors]) -> Vectors:
    """A row for each input. `source` identifies the weights and whatever else decides a vector."""
    with _opened(cache_folder() / f"{_digest(source).hex()}.sqlite") as store:
        found: dict[Texts, Vectors] = {}
        for own in dict.fromkeys(inputs):
            for (vector,) in store.execute("SELECT vector FROM vectors WHERE key = ?", [_digest(own)]):
                found[own] = np.frombuffer(vector, np.float16)
        # By length, so that a batch has little padding.
        missing = sorted(dict.fromkeys(own for own in inputs if own not in found), key=lambda own: sum(map(len, own)))
        for start in tqdm(range(0, len(missing), _AT_ONCE), "features", leave=False, disable=None):
            part = missing[start : start + _AT_ONCE]
            found |= zip(part, compute(part), strict=True)
            with store:
                rows = [(_digest(own), found[own].tobytes()) for own in part]
                store.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)
    return np.stack([found[own] for own in inputs])


def cache_folder() -> Path:
    """Where frozen models' features are kept."""
    return Path(os.environ.get("ARIES_CACHE") or user_cache_path("aries") / "features").expanduser()
