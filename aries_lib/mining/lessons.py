"""What a corpus has to teach each part of a model, and the refusal of one that cannot teach it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path

import pandas as pd

from aries_lib.components import ComponentData, load_tagged
from aries_lib.corpora import Document
from aries_lib.corpora.formats import holds_relations
from aries_lib.corpora.formats.conll import split_files
from aries_lib.corpora.registry import SIZES, TAGGED
from aries_lib.corpora.tagged import sizes_of
from aries_lib.corpora.unit_tags import WORD, unit_type
from aries_lib.errors import AriesError
from aries_lib.labels import OUTSIDE
from aries_lib.metrics import score_relations
from aries_lib.mining import Say
from aries_lib.mining.options import TrainingOptions
from aries_lib.relations import RelationData, load_pairs
from aries_lib.relations.structures import split_documents, structure_pairs
from aries_lib.structures import ParserCorpus

_TEST_PAIRS, _DEV_PAIRS = 2000, 600
_TAGGER_SIZE = "21k"
_SPLIT_WORDS = {"train": "training", "dev": "development", "test": "test"}


@dataclass(frozen=True)
class PairSets:
    """The pairs that the classifier learns from, is chosen on, and is scored on."""

    data: RelationData
    train: pd.DataFrame
    dev: pd.DataFrame
    test: pd.DataFrame

    def macro_f1(self, pairs: pd.DataFrame, predicted: Sequence[str]) -> float:
        return score_relations(list(pairs["label"]), predicted, self.data.classes)["macro_f1"]

    def majority_f1(self, pairs: pd.DataFrame) -> float:
        """The macro-F1 of always giving the commonest training label."""
        return self.macro_f1(pairs, [self.train["label"].mode()[0]] * len(pairs))


@dataclass(frozen=True)
class Lessons:
    """`pairs` are for the classifier, `graphs` and `test_graphs` for the parser, and `tagged` is for the tagger."""

    fingerprint: str
    pairs: PairSets | None = None
    graphs: ParserCorpus | None = None
    test_graphs: Sequence[Document] = ()
    tagged: ComponentData | None = None

    @property
    def training_words(self) -> int:
        if self.graphs:
            return sum(map(_words, self.graphs.train))
        return sum(len(passage.words) for passage in self.tagged.train) if self.tagged else 0


def load_lessons(source: str, options: TrainingOptions, say: Say) -> Lessons:
    path = Path(source)
    if source in TAGGED or (path.is_dir() and all(split_files(path).values()) and not holds_relations(path)):
        size, sizes = options.size or _TAGGER_SIZE, sizes_of(source)
        tagged = load_tagged(source, size if size in sizes else sizes[-1])
        for line in tagged.notes:
            say(line)
        return Lessons(tagged.fingerprint, tagged=_with_spans(tagged))

    data = load_pairs(source)
    for line in data.notes:
        say(line)
    pairs = _pair_sets(data, options.train_pairs)
    if not data.has_positions:
        return Lessons(data.fingerprint, pairs)
    train, dev, test = (list(map(_with_type_names, split_documents(data, split))) for split in _SPLIT_WORDS)
    if options.size in SIZES:
        words_before = accumulate(map(_words, train), initial=0)
        train = [document for document, words in zip(train, words_before, strict=False) if words < SIZES[options.size]]
    return Lessons(data.fingerprint, pairs, ParserCorpus(data.name, train, dev), test)


def _words(document: Document) -> int:
    return len(WORD.findall(document.text or ""))


def _with_type_names(document: Document) -> Document:
    return replace(document, units=tuple(replace(unit, kind=unit_type(unit)) for unit in document.units))


def _pair_sets(data: RelationData, train_pairs: int | None) -> PairSets:
    if empty := [word for split, word in _SPLIT_WORDS.items() if data.part(split).empty]:
        raise AriesError(
            f"{data.name} has no {' and no '.join(empty)} pairs. A split takes whole documents, so add documents; "
            "or give a table a `split` column, with rows for each of train, dev and test."
        )
    if data.has_positions:
        train, dev = structure_pairs(data, "train", train_pairs), structure_pairs(data, "dev", _DEV_PAIRS)
    else:
        train, dev = data.part("train", train_pairs), data.part("dev", _DEV_PAIRS)
    for word, pairs in (("training", train), ("development", dev)):
        if pairs["label"].nunique() < 2:
            raise AriesError(
                f"The {len(pairs):,} {word} pairs of {data.name} do not have two different labels, so they cannot "
                "show what tells the labels apart. Add pairs with another label to that split."
            )
    return PairSets(data, train, dev, data.part("test", _TEST_PAIRS))


def _with_spans(data: ComponentData) -> ComponentData:
    for split, word in _SPLIT_WORDS.items():
        if all(tag == OUTSIDE for passage in getattr(data, split) for tag in passage.tags):
            raise AriesError(f"{data.name} has no component in its {word} split. Add tagged text to that split.")
    return data
