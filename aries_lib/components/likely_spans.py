"""Decoding a CRF span by span. Its best whole sequence leaves out a span that is likely but whose ends are in doubt."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from aries_lib.components.end_tags import CONTINUING

Scores = NDArray[np.float64]


@dataclass(frozen=True)
class Chain:
    """A CRF's scores. A forbidden step has a very low one."""

    tags: Sequence[str]
    start: Scores
    transitions: Scores
    end: Scores


def _forward_backward(chain: Chain, emissions: Scores) -> tuple[Scores, Scores]:
    """For each word and tag, the log-sum over the ways up to and with it, and over the ways on from it."""
    before, after = np.empty_like(emissions), np.empty_like(emissions)
    before[0], after[-1] = chain.start + emissions[0], chain.end
    for place in range(1, len(emissions)):
        before[place] = np.logaddexp.reduce(before[place - 1, :, None] + chain.transitions, 0) + emissions[place]
        after[-place - 1] = np.logaddexp.reduce(chain.transitions + emissions[-place] + after[-place], 1)
    return before, after


def span_chances(chain: Chain, emissions: Scores, threshold: float) -> Iterator[tuple[float, int, int, str]]:
    """The probability, start, end and B tag of each span that is more probable than `threshold`."""
    tags, steps = chain.tags, chain.transitions
    before, after = _forward_backward(chain, emissions)
    before -= np.logaddexp.reduce(before[-1] + chain.end)
    fresh = [tag[0] not in CONTINUING for tag in tags]
    onward = (emissions + after)[1:, None, fresh] + steps[:, fresh]
    leaving = np.vstack([np.logaddexp.reduce(onward, 2), chain.end])
    for first, tag in enumerate(tags):
        if tag[0] != "B":
            continue
        inside = tags.index("I" + tag[1:])
        last = tags.index("E" + tag[1:]) if "E" + tag[1:] in tags else inside
        staying, closing = np.cumsum(emissions[:, inside] + steps[inside, inside]), (emissions + leaving)[:, last]
        bridge = steps[first, inside] - steps[inside, inside] + steps[inside, last]
        # A span is no more probable than its first tag.
        for start in np.flatnonzero(np.exp(before[:, first] + after[:, first]) > threshold).tolist():
            by_length = [
                leaving[start : start + 1, first],
                steps[first, last] + closing[start + 1 : start + 2],
                bridge + staying[start + 1 : -1] - staying[start] + closing[start + 2 :],
            ]
            chances = np.exp(before[start, first] + np.concatenate(by_length))
            for extra in np.flatnonzero(chances > threshold).tolist():
                yield float(chances[extra]), start, start + extra + 1, tag


def likely_tags(chain: Chain, emissions: Scores, threshold: float) -> list[str]:
    """IOB2 tags for the spans over `threshold`. Of two that overlap, the more probable one is kept."""
    found = ["O"] * len(emissions)
    for _, start, end, tag in sorted(span_chances(chain, emissions, threshold), reverse=True):
        if set(found[start:end]) == {"O"}:
            found[start:end] = [tag, *["I" + tag[1:]] * (end - start - 1)]
    return found
