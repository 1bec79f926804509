"""Decoding a CRF span by span. Its best whole sequence leaves out a span that is likely but whose ends are in doubt."""

from collections.abc import Iterator

import numpy as np

from aries_lib.components.crf import CONTINUING, Chain, LogScores


def _forward_backward(chain: Chain, emissions: LogScores) -> tuple[LogScores, LogScores]:
    """For each word and tag, the log-sum over the ways up to and with it, and over the ways on from it."""
    before, after = np.empty_like(emissions), np.empty_like(emissions)  # both (words, tags)
    before[0] = chain.start + emissions[0]
    after[-1] = chain.end
    for place in range(1, len(emissions)):
        before[place] = np.logaddexp.reduce(before[place - 1, :, None] + chain.transitions, 0) + emissions[place]
        after[-place - 1] = np.logaddexp.reduce(chain.transitions + emissions[-place] + after[-place], 1)
    return before, after


def span_chances(chain: Chain, emissions: LogScores, threshold: float) -> Iterator[tuple[float, int, int, str]]:
    """The probability, start, end and B tag of each span that is more probable than `threshold`.

    `emissions` are one passage's, and (words, tags).
    """
    tags, steps = chain.tags, chain.transitions
    before, after = _forward_backward(chain, emissions)
    before -= np.logaddexp.reduce(before[-1] + chain.end)  # so that a whole way's score is a log-probability
    is_fresh = [tag[0] not in CONTINUING for tag in tags]
    onward = (emissions + after)[1:, None, is_fresh] + steps[:, is_fresh]  # (words - 1, tags, fresh tags)
    leaving = np.vstack([np.logaddexp.reduce(onward, 2), chain.end])  # (words, tags): the ways on that end a span here

    for first, tag in enumerate(tags):
        if tag[0] != "B":
            continue
        inside = tags.index("I" + tag[1:])
        last = tags.index("E" + tag[1:]) if "E" + tag[1:] in tags else inside
        staying = np.cumsum(emissions[:, inside] + steps[inside, inside])  # (words,)
        closing = (emissions + leaving)[:, last]  # (words,)
        bridge = steps[first, inside] - steps[inside, inside] + steps[inside, last]
        # A span is no more probable than its first tag.
        first_chances = np.exp(before[:, first] + after[:, first])  # (words,)
        for start in np.flatnonzero(first_chances > threshold).tolist():
            one_word = leaving[start : start + 1, first]
            two_words = steps[first, last] + closing[start + 1 : start + 2]
            longer = bridge + staying[start + 1 : -1] - staying[start] + closing[start + 2 :]
            chances = np.exp(before[start, first] + np.concatenate([one_word, two_words, longer]))  # by length
            for extra in np.flatnonzero(chances > threshold).tolist():
                yield float(chances[extra]), start, start + extra + 1, tag


def likely_tags(chain: Chain, emissions: LogScores, threshold: float) -> list[str]:
    """IOB2 tags for the spans over `threshold`. Of two that overlap, the more probable one is kept."""
    found = ["O"] * len(emissions)
    for _, start, end, tag in sorted(span_chances(chain, emissions, threshold), reverse=True):
        if set(found[start:end]) == {"O"}:
            found[start:end] = [tag, *["I" + tag[1:]] * (end - start - 1)]
    return found
