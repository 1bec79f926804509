"""Telling that a file's pairs are the test or matched pairs of a built-in corpus, in whatever order they come."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from aries_lib.comparing.prediction_files import JoinedPredictions
from aries_lib.corpora.registry import CORPORA, SAMPLES
from aries_lib.corpora.store import is_missing
from aries_lib.metrics.evaluation import Subset
from aries_lib.relations import RelationData, load_pairs
from aries_lib.relations.splits import split_kinds

# No corpus of the study has a test split near this size, so a larger file is not looked up.
MOST_TEST_PAIRS = 20_000


class KnownPairs(NamedTuple):
    data: RelationData
    split_kind: str
    subset: Subset
    pairs: pd.DataFrame

    def in_own_order(self, joined: JoinedPredictions) -> JoinedPredictions:
        """So that a sorted file meets the same resamples as the published systems."""
        predicted_by_id = dict(zip(joined.ids, joined.predicted, strict=True))
        return replace(
            joined,
            ids=list(self.pairs["id"]),
            documents=list(self.pairs["document"]),
            gold=list(self.pairs["label"]),
            predicted=[predicted_by_id[name] for name in self.pairs["id"]],
            corpus_classes=self.data.classes,
        )


def recognise(
    joined: JoinedPredictions, likely: Iterable[tuple[str, str]] = (), *, try_all: bool = True
) -> KnownPairs | None:
    """The set with these very ids and gold labels.

    Reading a corpus takes time, so the `likely` corpora and kinds of split come first, and may be the only ones tried.
    """
    if len(joined.ids) > MOST_TEST_PAIRS:
        return None
    candidates = list(likely)
    if try_all:
        candidates += [(corpus, split_kind) for corpus in (*SAMPLES, *CORPORA) for split_kind in split_kinds(corpus)]
    gold_by_id = dict(zip(joined.ids, joined.gold, strict=True))
    for corpus, split_kind in dict.fromkeys(candidates):
        if corpus in SAMPLES or (corpus in CORPORA and not is_missing(corpus)):
            data = load_pairs(corpus, split_kind)
            sets: dict[Subset, pd.DataFrame] = {"test": data.part("test"), "matched": data.matched}
            for subset, pairs in sets.items():
                if dict(zip(pairs["id"], pairs["label"], strict=True)) == gold_by_id:
                    return KnownPairs(data, split_kind, subset, pairs)
    return None
