"""A system that is right about everything but where its spans end."""

import random
from collections.abc import Sequence

from aries_lib.corpora.document import Passage
from aries_lib.metrics.spans import Span, find_spans, score_spans, span_tags

SHARES = tuple(tenths / 10 for tenths in range(11))
DISTANCES = (1, 2, 3, 5, 8)
_SCORES = ("span_f1", "tag_f1", "tag_f1_without_o", "overlap_f1")


def nudged_tags(passages: Sequence[Passage], share: float, words: int, seed: int) -> list[list[str]]:
    """The gold tags, with that share of the spans ending up to `words` later, or earlier if nothing follows."""
    spans = [find_spans(passage.tags) for passage in passages]
    everywhere = [(row, span) for row, own in enumerate(spans) for span in own]
    random.Random(seed).shuffle(everywhere)
    chosen = set(everywhere[: round(share * len(everywhere))])
    nudged = []
    for row, (passage, own) in enumerate(zip(passages, spans, strict=True)):
        moved = []
        for span, limit in zip(own, [*(other.start for other in own[1:]), len(passage.tags)], strict=False):
            end = min(span.end + words, limit) if limit > span.end else max(span.end - words, span.start + 1)
            moved.append(Span(span.start, end, span.type) if (row, span) in chosen else span)
        nudged.append(span_tags(moved, len(passage.tags)))
    return nudged


def nudging_curve(passages: Sequence[Passage], seed: int) -> list[dict[str, float]]:
    """Every score, as more spans are off by one word, and then as all are off by more."""
    gold = [passage.tags for passage in passages]
    curve = []
    for share, words in [*((share, 1) for share in SHARES), *((1.0, words) for words in DISTANCES[1:])]:
        scores = score_spans(gold, nudged_tags(passages, share, words, seed))
        curve.append({"share": share, "words": words, **{name: scores[name] for name in _SCORES}})
    return curve
