"""Frozen models' features on disk, by the input that they are of. Several runs may share a store at once."""

import hashlib
import json
import os
import sqlite3
import zlib
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from platformdirs import user_cache_path
from tqdm.auto import tqdm

from aries_lib.errors import AriesError
from aries_lib.io.writing import make_folder

HalfFloats = NDArray[np.float16]
Compute = Callable[[list[int]], Iterable[HalfFloats]]
Grouping = Callable[[list[int]], list[list[int]]]
# Raise this when the code that computes any feature changes its values, so that the stored ones are not used.
_VERSION = 2
_WAIT_SECONDS = 600
# SQLite refuses a value of twice this size. A larger one is computed each time.
_MOST_BYTES = 500_000_000


def cache_folder() -> Path:
    """Where frozen models' features are kept."""
    return Path(os.environ.get("ARIES_CACHE") or user_cache_path("aries") / "features").expanduser()


def cached_features(source: str, inputs: Sequence[Any], compute: Compute, grouped: Grouping) -> list[HalfFloats]:
    """Each input's features, as a flat array: from the disk, or else computed and stored.

    Args:
        source: Identifies the weights, and whatever else decides a feature.
        inputs: JSON values, such as texts or lists of words.
        compute: Gives the features of the inputs that have these numbers.
        grouped: Cuts the numbers of the missing inputs into groups. An interrupted run loses one group at most.
    """
    path = cache_folder() / f"{_key([_VERSION, source]).hex()}.sqlite"
    make_folder(path.parent)
    keys = [_key(value) for value in inputs]
    try:
        try:
            return _from_store(path, keys, compute, grouped)
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode not in (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT):
                raise
        path.unlink(missing_ok=True)  # it is damaged, and only a cache
        return _from_store(path, keys, compute, grouped)
    except (sqlite3.Error, PermissionError) as error:
        raise AriesError(f"{path}: {error}. Delete it, as it is only a cache, or set ARIES_CACHE elsewhere.") from None


def _from_store(path: Path, keys: list[bytes], compute: Compute, grouped: Grouping) -> list[HalfFloats]:
    with closing(sqlite3.connect(path, timeout=_WAIT_SECONDS, isolation_level="IMMEDIATE")) as store:
        store.execute("CREATE TABLE IF NOT EXISTS features (key BLOB PRIMARY KEY, checksum INTEGER, content BLOB)")
        found: dict[int, HalfFloats] = {}
        for number, key in enumerate(keys):
            for checksum, content in store.execute("SELECT checksum, content FROM features WHERE key = ?", [key]):
                if zlib.crc32(content) == checksum:
                    found[number] = np.frombuffer(content, np.float16).copy()

        missing = [number for number in range(len(keys)) if number not in found]
        for group in tqdm(grouped(missing), "features", leave=False, disable=None):
            rows = []
            for number, features in zip(group, compute(group), strict=True):
                found[number] = features.ravel()
                content = features.tobytes()
                if len(content) <= _MOST_BYTES:
                    rows.append((keys[number], zlib.crc32(content), content))
            with store:
                store.executemany("INSERT OR REPLACE INTO features VALUES (?, ?, ?)", rows)
    return [found[number] for number in range(len(keys))]


def _key(value: Any) -> bytes:
    return hashlib.sha256(json.dumps(value).encode()).digest()[:16]
