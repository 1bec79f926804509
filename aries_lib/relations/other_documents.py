"""Neutral pairs that join two documents, as those behind ARIES's tables may do. The benchmark has none."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from aries_lib.corpora import Document
from aries_lib.draws import shuffled_range
from aries_lib.errors import AriesError
from aries_lib.labels import NEUTRAL
from aries_lib.relations.pairs import NEUTRAL_PER_RELATED, Pair, TextPair

# The `conclusion_unit` of a pair whose conclusion is not among its document's units.
ELSEWHERE = -1


def with_neutrals_from_other_documents(
    name: str, pairs: Sequence[Pair], documents: Sequence[Document], barred: set[TextPair]
) -> list[Pair]:
    """The links keep their splits. Each gets two new neutral pairs, which take the place of the old ones.

    A new pair's premise is any unit of the link's document, and its conclusion any unit of another document that has a
    link in the same split. So where the splits share no document, they still share no text.
    """
    by_id = {document.id: document for document in documents}
    links = [pair for pair in pairs if pair.label != NEUTRAL]
    link_counts: dict[str, dict[str, int]] = defaultdict(lambda: defaultdict(int))
    for link in links:
        link_counts[link.split][link.document] += 1

    used = set(barred)
    neutrals = []
    for split, counts in link_counts.items():
        conclusions = [(other, place) for other in counts for place in range(len(by_id[other].units))]
        for home, count in counts.items():
            wanted = NEUTRAL_PER_RELATED * count
            drawn = list(islice(_unused_pairs(by_id, home, conclusions, split, used), wanted))
            if len(drawn) < wanted:
                raise AriesError(
                    f"{name}: the {split} split has too few other documents to give {home} its neutral pairs. "
                    "Add documents, or use neutrals=same-document."
                )
            neutrals += drawn
    return links + neutrals


def _unused_pairs(
    documents: Mapping[str, Document],
    home: str,
    conclusions: Sequence[tuple[str, int]],
    split: str,
    used: set[TextPair],
) -> Iterator[Pair]:
    """In a fixed random order. Each pair that is given out is added to `used`."""
    premises = documents[home].units
    for cell in shuffled_range(len(premises) * len(conclusions), "other documents", home, split):
        premise_place, drawn = divmod(cell, len(conclusions))
        other, conclusion_place = conclusions[drawn]
        premise, conclusion = premises[premise_place], documents[other].units[conclusion_place]
        name = f"{home}:{premise.id}>{other}:{conclusion.id}"
        pair = Pair(name, home, split, premise.text, conclusion.text, NEUTRAL, premise_place, ELSEWHERE, None)
        if other != home and pair.texts not in used:
            used.add(pair.texts)
            yield pair
