"""A trained model's parts, and what they do together."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from aries_lib.components.tagger import Tagger, load_tagger, tag_passages
from aries_lib.corpora import Document
from aries_lib.corpora.unit_tags import tagged_units, units_at
from aries_lib.metrics.spans import find_spans
from aries_lib.mining.description import CLASSIFIER_FILE, TAGGER_FILE, Description
from aries_lib.relations.linking import Linker, Logits
from aries_lib.relations.models import RelationModel
from aries_lib.relations.neural import load_weights
from aries_lib.relations.structures import window_pairs
from aries_lib.relations.training import overlong_pairs, pair_logits


def read_pairs(classifier: RelationModel, pairs: pd.DataFrame) -> Logits:
    """Reads as much of each pair as the pretrained model can, whatever length the classifier was trained at."""
    return pair_logits(classifier, pairs, max_tokens=classifier.checkpoint.max_tokens)


def cut_pairs(classifier: RelationModel, pairs: pd.DataFrame) -> list[int]:
    """The rows, counted from 0, that are too long even for `read_pairs`."""
    return [] if pairs.empty else overlong_pairs(classifier, pairs, classifier.checkpoint.max_tokens)


@dataclass(frozen=True)
class Miner:
    """A corpus without running text trains only the classifier, and CoNLL files train only the tagger."""

    classifier: RelationModel | None
    tagger: Tagger | None
    linker: Linker | None

    def link(self, documents: Sequence[Document]) -> list[Document]:
        """The documents with the links that the model finds between their units."""
        if not (self.classifier and self.linker):
            return list(documents)
        return self.linker.link(documents, read_pairs(self.classifier, window_pairs(documents)))

    def mine(self, texts: dict[str, str]) -> list[Document]:
        """Each text's units and links. `texts` are by name."""
        assert self.tagger is not None
        (corpus,) = self.tagger.tags
        passages = [tagged_units(Document(name, text, (), ())) for name, text in texts.items()]
        documents = []
        for (name, text), tags in zip(texts.items(), tag_passages(self.tagger, corpus, passages), strict=True):
            units = units_at(text, find_spans(tags))
            documents.append(Document(name, text, tuple(units), ()))
        return self.link(documents)

    def save(self, folder: Path) -> None:
        if self.classifier:
            self.classifier.save(folder / CLASSIFIER_FILE)
        if self.tagger:
            self.tagger.save(folder / TAGGER_FILE)


def load_miner(folder: Path, description: Description, device: str, *, with_tagger: bool = True) -> Miner:
    classifier = load_weights(folder / CLASSIFIER_FILE, device) if description.classes else None
    tagger = load_tagger(folder / TAGGER_FILE, device) if description.types and with_tagger else None
    return Miner(classifier, tagger, description.linker)
