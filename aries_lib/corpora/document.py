"""The one document type that every reader produces."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations

from aries_lib.labels import IGNORE, NEUTRAL


@dataclass(frozen=True)
class Unit:
    """An argumentative unit. `spans` are its pieces in the document's text, as character offsets."""

    id: str
    text: str
    spans: tuple[tuple[int, int], ...] = ()
    kind: str = ""


@dataclass(frozen=True)
class Link:
    """A labelled pair of unit ids. Only a pair table gives it an `id` or a `split` of its own."""

    premise: str
    conclusion: str
    label: str
    id: str = ""
    split: str = ""


@dataclass(frozen=True)
class Document:
    """Units in reading order, and the links between them.

    `text` is None where the source is a list of pairs: then units have no positions, and the links
    include the source's own neutral pairs. `otherwise_related` holds the pairs of units that are
    related without being a link (a rephrase, an undercut), and so may never be drawn as neutral.
    """

    id: str
    text: str | None
    units: tuple[Unit, ...]
    links: tuple[Link, ...]
    otherwise_related: frozenset[frozenset[str]] = frozenset()


def build_document(
    name: str, text: str, units: Iterable[Unit], links: Iterable[Link], kin: Iterable[Iterable[str]] = ()
) -> Document:
    """Order the units, drop self-links and repeats, and relate all units within each group of `kin`."""
    links = list(links)
    kin = [*kin, *((link.premise, link.conclusion) for link in links if link.label == IGNORE)]
    links = [link for link in links if link.label not in (IGNORE, NEUTRAL)]
    return Document(
        id=name,
        text=text,
        units=tuple(sorted(units, key=lambda unit: (unit.spans, unit.id))),
        links=tuple(dict.fromkeys(link for link in links if link.premise != link.conclusion)),
        otherwise_related=frozenset(frozenset(two) for group in kin for two in combinations(set(group), 2)),
    )


def lay_out(texts: Iterable[tuple[str, str]]) -> tuple[str, dict[str, tuple[int, int]]]:
    """Join (id, text) pieces into a running text, for formats that have none, and give each one's span."""
    pieces, spans, start = [], {}, 0
    for name, text in texts:
        pieces.append(text)
        spans[name] = (start, start + len(text))
        start += len(text) + 1
    return " ".join(pieces), spans


@dataclass(frozen=True)
class Passage:
    """What a tagger reads at once: a sentence, or a whole document where the file marks no sentences."""

    document: str
    words: tuple[str, ...]
    tags: tuple[str, ...]
