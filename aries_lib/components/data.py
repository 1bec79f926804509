"""A corpus as the taggers see it: passages in IOB2, cut to a training size, with a fingerprint."""

import hashlib
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from aries_lib.corpora.document import Passage
from aries_lib.corpora.registry import ARGUMENT_CORPORA, FULL, SAMPLES, SIZES, TAGGED
from aries_lib.corpora.tagged import load_passages
from aries_lib.draws import draw
from aries_lib.errors import AriesError
from aries_lib.io.label_mapping import LabelMapping, read_mapping
from aries_lib.labels import IGNORE, OUTSIDE
from aries_lib.metrics.span_evaluation import SpanEvaluation, evaluate_spans
from aries_lib.metrics.spans import find_spans, span_tags


@dataclass(frozen=True, eq=False)
class ComponentData:
    """`tags` are those that a tagger can give: O, and B and I for each type in the training passages."""

    name: str
    size: str
    tags: tuple[str, ...]
    fingerprint: str
    train: list[Passage] = field(repr=False)
    dev: list[Passage] = field(repr=False)
    test: list[Passage] = field(repr=False)


def load_tagged(source: str | Path, size: str = "21k") -> ComponentData:
    """A corpus name or a folder of CoNLL files. `size` is 1k, 6k, 12k or 21k training words, or full."""
    name = str(source)
    mapping = {} if name in TAGGED or name in SAMPLES else read_mapping(Path(name))
    return build_tagged(name, size, load_passages(name, size), mapping)


def build_tagged(
    name: str, size: str, passages: Mapping[str, Sequence[Passage]], mapping: LabelMapping
) -> ComponentData:
    """`mapping` renames types, or takes them away by mapping them to O."""
    splits = {split: [_in_iob2(one, mapping) for one in own] for split, own in passages.items()}
    if name not in ARGUMENT_CORPORA and size != FULL:
        splits["train"] = _cut(splits["train"], SIZES[size])
    suffixes = sorted({tag[1:] for passage in splits["train"] for tag in passage.tags if tag != OUTSIDE})
    if not suffixes:
        raise AriesError(f"{name} has no span in its training words at size {size}. Take a larger size, or tag some.")
    rows = [[(own.document, own.words, own.tags) for own in passages] for passages in splits.values()]
    return ComponentData(
        name=name,
        size=size,
        tags=(OUTSIDE, *(place + suffix for suffix in suffixes for place in "BI")),
        fingerprint=hashlib.sha256(json.dumps(rows).encode()).hexdigest()[:16],
        **splits,
    )


def evaluate_tags(
    data: ComponentData, subset: Literal["dev", "test"], predicted: Sequence[Sequence[str]]
) -> SpanEvaluation:
    """Score `predicted`, which has a list of tags for each passage of that split."""
    passages: list[Passage] = getattr(data, subset)
    documents, gold = [own.document for own in passages], [own.tags for own in passages]
    words = hashlib.sha256(json.dumps([own.words for own in passages]).encode()).hexdigest()[:16]
    return evaluate_spans(data.name, subset, words, documents, gold, predicted)


def _in_iob2(passage: Passage, mapping: LabelMapping) -> Passage:
    """The spans that conlleval reads, each opened by a B."""
    spans = [span._replace(type=mapping.get(span.type.lower(), span.type)) for span in find_spans(passage.tags)]
    kept = [span for span in spans if span.type not in (OUTSIDE, IGNORE)]
    return replace(passage, tags=tuple(span_tags(kept, len(passage.tags))))


def _cut(passages: Sequence[Passage], words: int) -> list[Passage]:
    """Whole documents in a fixed random order, until there are that many words. A size holds every smaller one."""
    lengths: Counter[str] = Counter()
    for passage in passages:
        lengths[passage.document] += len(passage.words)
    kept, total = set(), 0
    for document in sorted(lengths, key=lambda name: draw("cut", name)):
        if total < words:
            kept.add(document)
            total += lengths[document]
    return [passage for passage in passages if passage.document in kept]
