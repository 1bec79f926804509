"""Asking a user's system about pairs, and keeping what it has answered if it fails."""

import inspect
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from aries_lib.errors import AriesError
from aries_lib.io.answer_store import AnswerStore, question_key
from aries_lib.labels import COLLAPSED, RELATED, SYNONYMS, THREE_CLASSES
from aries_lib.metrics import Evaluation
from aries_lib.metrics.relations import require_one_task
from aries_lib.relations import RelationData, evaluate
from aries_lib.relations.context import CONTEXT_COLUMNS, unit_spans, with_context
from aries_lib.relations.runs import PairSet

_TEXTS = ["premise", "conclusion"]
_MOST_LISTED = 50


def shown_to_system(data: RelationData, pairs: pd.DataFrame, context: bool) -> pd.DataFrame:
    """All that a system sees of the pairs."""
    if not context:
        return pairs[_TEXTS].reset_index(drop=True)
    table = with_context(data, pairs)[[*_TEXTS, "document", *CONTEXT_COLUMNS]].reset_index(drop=True)
    texts = {name: data.documents[name].text or "" for name in set(table["document"])}
    spans = {name: tuple(unit_spans(data.documents[name])) for name in texts}
    # As objects, the rows of a document share one copy of it.
    table["document_text"] = pd.Series([texts[name] for name in table["document"]], dtype=object)
    table["document_units"] = pd.Series([spans[name] for name in table["document"]], dtype=object)
    return table


class Answers:
    """One system's checked answers. It is asked each question only once, since it may be slow, or paid for."""

    def __init__(self, predict: Callable[..., Any], context: bool, store: AnswerStore | None = None) -> None:
        self._predict, self._context, self._store = predict, context, store
        self._takes_tables = _takes_one_argument(predict)
        if context and not self._takes_tables:
            raise AriesError("With context=True, the function must take one DataFrame, which has the extra columns.")
        self._labels: dict[str, str] = {}
        self._places: dict[str, str] = {}

    def ask(self, pair_sets: Sequence[PairSet]) -> None:
        for corpus, _, pairs in pair_sets:
            keys = self._keys(corpus, pairs)
            for key, pair_id in zip(keys, pairs["id"], strict=True):
                self._places.setdefault(key, f"{corpus.name}, pair {pair_id!r}")
            if self._store:
                self._labels |= self._store.find([key for key in keys if key not in self._labels])
            is_new = [key not in self._labels for key in keys] & ~pd.Index(keys).duplicated()
            new_keys = [key for key, wanted in zip(keys, is_new, strict=True) if wanted]
            if new_keys:
                self._ask_about(shown_to_system(corpus, pairs[is_new], self._context), new_keys)
            places = [self._places[key] for key in self._labels]
            require_one_task(list(self._labels.values()), places.__getitem__)

    def _ask_about(self, table: pd.DataFrame, keys: Sequence[str]) -> None:
        faults: dict[str, str] = {}
        if self._takes_tables:
            self._take(self._predict(table), keys, faults)
        else:
            for key, premise, conclusion in zip(keys, table["premise"], table["conclusion"], strict=True):
                self._take([self._predict(premise, conclusion)], [key], faults)
        if faults:
            lines = [f"Unknown label {word[:60]!r} ({place})." for word, place in faults.items()]
            raise AriesError(
                "\n".join(lines[:_MOST_LISTED]) + f" The system must answer one of: {', '.join(SYNONYMS)}."
            )

    def _take(self, answers: Any, keys: Sequence[str], faults: dict[str, str]) -> None:
        """Keep those that are labels. `faults` gets the first place of each other answer."""
        given = [answers] if answers is None or isinstance(answers, str) else list(answers)
        if len(given) != len(keys):
            raise AriesError(
                f"The system gave {len(given)} labels for {len(keys)} pairs. It must give one for each row."
            )
        labels = {}
        for key, answer in zip(keys, given, strict=True):
            if label := SYNONYMS.get(str(answer).lower().strip(" \t\r\n.!*`'\"")):
                labels[key] = label
            else:
                faults.setdefault(str(answer).strip(), self._places[key])
        self._labels |= labels
        if self._store:
            self._store.keep(labels)

    def _keys(self, corpus: RelationData, pairs: pd.DataFrame) -> list[str]:
        if self._context:
            return [question_key(corpus.fingerprint, pair_id) for pair_id in pairs["id"]]
        return [question_key(*texts) for texts in zip(pairs["premise"], pairs["conclusion"], strict=True)]

    def evaluate(self, pair_sets: Sequence[PairSet], trained_on: Sequence[str] = ()) -> list[Evaluation]:
        """The system is binary on every set or on none, whatever it happens to answer on one."""
        is_binary = RELATED in trained_on or RELATED in self._labels.values()
        classes = COLLAPSED if is_binary else THREE_CLASSES
        return [
            evaluate(corpus, subset, pairs, [self._labels[key] for key in self._keys(corpus, pairs)], classes)
            for corpus, subset, pairs in pair_sets
        ]

    @contextmanager
    def kept_on_failure(self, folder: Path) -> Iterator[None]:
        """Only the user knows whether the function is still the same, so a later call must name the file to use it."""
        try:
            yield
        except BaseException as failure:
            if self._labels:
                store = self._store or AnswerStore(folder / f"answers-{time.time_ns()}.sqlite")
                store.keep(self._labels)
                failure.add_note(
                    f"The {len(self._labels):,} answers so far are kept. To go on from them, call evaluate_system "
                    f"again with answers={str(store.path)!r}."
                )
            raise


def _takes_one_argument(function: Callable[..., Any]) -> bool:
    try:
        inspect.signature(function).bind("one table")
    except TypeError:
        return False
    return True
