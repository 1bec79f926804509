"""Answers that were slow or costly to get, kept on disk as they come. Several runs may share a store at once."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from aries_lib.errors import AriesError
from aries_lib.io.writing import make_folder

_WAIT_SECONDS = 600


def question_key(*parts: Any) -> str:
    """A digest of all that decides an answer, so that the store holds none of the questions' text."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


@dataclass(frozen=True)
class AnswerStore:
    path: Path

    def find(self, keys: Sequence[str]) -> dict[str, str]:
        with self._opened() as store:
            rows = (store.execute("SELECT key, answer FROM answers WHERE key = ?", [key]).fetchone() for key in keys)
            return {key: json.loads(answer) for key, answer in filter(None, rows)}

    def keep(self, answers: Mapping[str, str]) -> None:
        rows = [(key, json.dumps(answer)) for key, answer in answers.items()]
        with self._opened() as store, store:
            store.executemany("INSERT OR REPLACE INTO answers VALUES (?, ?)", rows)

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        make_folder(self.path.parent)
        try:
            with closing(sqlite3.connect(self.path, timeout=_WAIT_SECONDS)) as store:
                store.execute("CREATE TABLE IF NOT EXISTS answers (key TEXT PRIMARY KEY, answer TEXT)")
                yield store
        except sqlite3.Error as error:
            remedy = "Check that it is a store of answers and can be written, or move it away to ask everything anew."
            raise AriesError(f"{self.path}: {error}. {remedy}") from None
