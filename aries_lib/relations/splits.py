"""70/10/20 splits that keep a group of pairs on one side, or a corpus's own published split."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from aries_lib.corpora import Document
from aries_lib.corpora.official import OFFICIAL, WITH_OFFICIAL_SPLIT, official_split
from aries_lib.corpora.sharing import sharing_groups
from aries_lib.draws import draw
from aries_lib.relations.pairs import Pair, TextPair

PERCENT = {"train": 70, "dev": 10, "test": 20}
SPLIT_KINDS = ("document", "pair", OFFICIAL)
# A group with more than this share of the pairs would be most of a held-out split, so it trains.
_LARGE_GROUP_PERCENT = 5
# Below this many groups, being large is the rule and says nothing.
_FEW_GROUPS = 30


def split_kinds(corpus: str) -> tuple[str, ...]:
    """Those that a built-in corpus has."""
    return tuple(kind for kind in SPLIT_KINDS if kind != OFFICIAL or corpus in WITH_OFFICIAL_SPLIT)


def assign_splits(source: str, pairs: Sequence[Pair], documents: Sequence[Document], kind: str) -> list[Pair]:
    """The pairs, each with its split.

    Under `pair`, only repeats of the very same two texts stay together. Under `official`, the pairs of a document that
    is in no split are left out.
    """
    if kind == OFFICIAL:
        published = official_split(source, documents)
        return [replace(pair, split=published[pair.document]) for pair in pairs if pair.document in published]
    if kind == "pair":
        groups = ["\x1f".join(pair.texts) for pair in pairs]
    else:
        firsts = sharing_groups((unit.text for unit in document.units) for document in documents)
        group_of = {document.id: documents[first].id for document, first in zip(documents, firsts, strict=True)}
        groups = [group_of[pair.document] for pair in pairs]
    split_of = _split_groups(Counter(groups))
    return [replace(pair, split=split_of[group]) for pair, group in zip(pairs, groups, strict=True)]


def without_repeats(pairs: Sequence[Pair]) -> tuple[list[Pair], list[Pair]]:
    """The pairs that stay, and those that would train or choose a model that is then scored on the same two texts."""
    rank = {split: place for place, split in enumerate(PERCENT)}
    texts = [pair.texts for pair in pairs]
    last_rank: dict[TextPair, int] = {}
    for pair, key in zip(pairs, texts, strict=True):
        last_rank[key] = max(rank[pair.split], last_rank.get(key, 0))
    kept: list[Pair] = []
    repeated: list[Pair] = []
    for pair, key in zip(pairs, texts, strict=True):
        (kept if rank[pair.split] == last_rank[key] else repeated).append(pair)
    return kept, repeated


def _split_groups(sizes: Counter[str]) -> dict[str, str]:
    if len(sizes) >= _FEW_GROUPS:
        return _deal(sizes, _groups_over(sizes, _LARGE_GROUP_PERCENT))
    majority = _groups_over(sizes, 50)
    # With few groups, large ones are sent to training only if that keeps one from being most of the test split.
    for percent in (100, PERCENT["test"] // 2):
        split_of = _deal(sizes, _groups_over(sizes, percent))
        tested = [size for group, size in sizes.items() if split_of[group] == "test"]
        is_spread = bool(tested) and 2 * max(tested) <= sum(tested)
        has_half_its_share = 200 * sum(tested) >= PERCENT["test"] * sizes.total()
        if is_spread and has_half_its_share and all(split_of[group] == "train" for group in majority):
            return split_of
    return _deal(sizes, majority)


def _groups_over(sizes: Counter[str], percent: int) -> set[str]:
    limit = percent * sizes.total()
    return {group for group, size in sizes.items() if 100 * size > limit}


def _deal(sizes: Counter[str], training: set[str]) -> dict[str, str]:
    """Deal the other groups in a fixed random order, each to the split that is furthest below its share."""
    filled = dict.fromkeys(PERCENT, 0)
    split_of = {}
    for group in sorted(sizes, key=lambda group: (group not in training, draw("split", group))):
        split = "train" if group in training else min(PERCENT, key=lambda name: filled[name] / PERCENT[name])
        split_of[group] = split
        filled[split] += sizes[group]
    return split_of
