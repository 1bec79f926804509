"""A trained model's parts, and what they do together."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from aries_lib.components.tagger import Tagger, load_tagger, save_tagger, tag_passages
from aries_lib.corpora import Document
from aries_lib.corpora.unit_tags import tagged_units, units_at
from aries_lib.metrics.spans import find_spans
from aries_lib.mining.description import Description
from aries_lib.relations.linking import Linker
from aries_lib.relations.models import RelationModel
from aries_lib.relations.structures import window_pairs
from aries_lib.relations.tasks import load_weights, save_weights
from aries_lib.relations.training import pair_logits

_CLASSIFIER, _TAGGER = "relations.safetensors", "components.safetensors"


@dataclass(frozen=True)
class Miner:
    """A pair table trains only the classifier, and CoNLL files only the tagger."""

    classifier: RelationModel | None
    tagger: Tagger | None
    linker: Linker | None

    def link(self, documents: Sequence[Document]) -> list[Document]:
        if not (self.classifier and self.linker):
            return list(documents)
        return self.linker.link(documents, pair_logits(self.classifier, window_pairs(documents)))

    def mine(self, texts: dict[str, str]) -> list[Document]:
        """Each text's units and links."""
        assert self.tagger is not None
        passages = [tagged_units(Document(name, text, (), ())) for name, text in texts.items()]
        tags = tag_passages(self.tagger, next(iter(self.tagger.tags)), passages)
        return self.link(
            [
                Document(name, text, tuple(units_at(text, find_spans(own))), ())
                for (name, text), own in zip(texts.items(), tags, strict=True)
            ]
        )

    def save(self, folder: Path) -> None:
        if self.classifier:
            save_weights(self.classifier, folder / _CLASSIFIER)
        if self.tagger:
            save_tagger(self.tagger, folder / _TAGGER)


def load_miner(folder: Path, description: Description, device: str, *, with_tagger: bool = True) -> Miner:
    classifier = load_weights(folder / _CLASSIFIER, device) if description.classes else None
    tagger = load_tagger(folder / _TAGGER, device) if description.types and with_tagger else None
    return Miner(classifier, tagger, description.linker)
