"""The one document type that every reader produces."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import combinations, pairwise

from aries_lib.labels import CONFLICT, IGNORE, INFERENCE, NEUTRAL, SENTENCE_ENDS

# The kinds of link that the field scores apart, and the label of each.
LINK_KINDS = {"partial-attack": CONFLICT, "reason": INFERENCE, "evidence": INFERENCE}
# The kind of a link that stands for a claim's stance on the major claim.
STANCE = "stance"


@dataclass(frozen=True)
class Unit:
    """An argumentative unit: a claim, a premise or the like.

    Args:
        id: Its name, which no other unit of the document has.
        text: Its words.
        spans: Its pieces in the document's text, as character offsets. Empty if the document has no text.
        kind: What the corpus calls it, such as "claim".
        confidence: How sure a model was of it, from 0 to 1. None if no model gave one.

    Example:
        >>> from aries_lib.corpora import load_documents
        >>> document = load_documents("sample-town")[0]
        >>> unit = document.units[0]
        >>> start, end = unit.spans[0]
        >>> document.text[start:end] == unit.text
        True
    """

    id: str
    text: str
    spans: tuple[tuple[int, int], ...] = ()
    kind: str = ""
    confidence: float | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Link:
    """A labelled pair of units.

    Args:
        premise: The id of the unit that supports or attacks.
        conclusion: The id of the unit that it bears on.
        label: "inference", "conflict" or "related". A list of pairs also has "neutral".
        id: The row's id, in a list of pairs.
        split: The row's split, in a table that gives one.
        kind: What the corpus calls it, where that says more than the label: "stance", "partial-attack", "reason" or
            "evidence".
        joint: In CDCP's format, the ids of the run of units that give this support together.
        confidence: How sure a model was of it, from 0 to 1. None if no model gave one.

    Example:
        >>> from aries_lib.corpora import load_documents
        >>> sorted({link.label for link in load_documents("sample-town")[0].links})
        ['conflict', 'inference']
    """

    premise: str
    conclusion: str
    label: str
    id: str = ""
    split: str = ""
    kind: str = field(default="", compare=False)
    joint: tuple[str, ...] = field(default=(), compare=False)
    confidence: float | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Document:
    """Units in reading order, and the links between them.

    Args:
        id: Its name, which no other document of the corpus has.
        text: The running text. It is None if the source has none, and then the units have no positions.
        units: The units, in the order of the text.
        links: The labelled pairs of units.
        otherwise_related: The pairs of unit ids that are related without being a link, such as a rephrase or an
            undercut. They are never drawn as neutral.
        lists_pairs: Whether the source is a list of pairs. Its links then include its own neutral pairs, and none
            are drawn.
        notes: What the reader passed over or could not find, in words.

    Example:
        >>> from aries_lib.corpora import load_documents
        >>> document = load_documents("sample-town")[0]
        >>> len(document.units), len(document.links)
        (5, 4)
    """

    id: str
    text: str | None
    units: tuple[Unit, ...]
    links: tuple[Link, ...]
    otherwise_related: frozenset[frozenset[str]] = frozenset()
    lists_pairs: bool = False
    notes: tuple[str, ...] = field(default=(), compare=False)


@dataclass(frozen=True)
class Passage:
    """What a tagger reads at once: a sentence, or a whole document where the file marks no sentences."""

    document: str
    words: tuple[str, ...]
    tags: tuple[str, ...]

    def part(self, start: int, end: int) -> "Passage":
        """Those words. If they start inside a span, its rest becomes a span of its own."""
        first, *rest = self.tags[start:end]
        return Passage(self.document, self.words[start:end], ("B" + first[1:] if first[0] == "I" else first, *rest))

    def sentences(self) -> list["Passage"]:
        """The passage, cut after each full stop, exclamation mark or question mark."""
        ends = [place for place, word in enumerate(self.words, 1) if word in SENTENCE_ENDS or place == len(self.words)]
        return [self.part(start, end) for start, end in pairwise([0, *ends])]


def build_document(
    name: str,
    text: str | None,
    units: Iterable[Unit],
    links: Iterable[Link],
    kin: Iterable[Iterable[str]] = (),
    notes: Iterable[str] = (),
) -> Document:
    """Order the units, drop self-links and repeats, and relate all units within each group of `kin`."""
    links = list(links)
    ignored = [(link.premise, link.conclusion) for link in links if link.label == IGNORE]
    kept = [link for link in links if link.label not in (IGNORE, NEUTRAL) and link.premise != link.conclusion]
    related = [ends for group in (*kin, *ignored) for ends in combinations(set(group), 2)]
    return Document(
        id=name,
        text=text,
        units=tuple(sorted(units, key=lambda unit: (unit.spans, unit.id))),
        links=tuple(dict.fromkeys(kept)),
        otherwise_related=frozenset(map(frozenset, related)),
        notes=tuple(notes),
    )


def lay_out(texts: Iterable[tuple[str, str]]) -> tuple[str, dict[str, tuple[int, int]]]:
    """Join (id, text) pieces into a running text, for formats that have none, and give each one's span."""
    pieces, spans, start = [], {}, 0
    for name, text in texts:
        pieces.append(text)
        spans[name] = (start, start + len(text))
        start += len(text) + 1
    return " ".join(pieces), spans
