"""The corpora: their counts beside the paper's, and a card for each."""

import math
from typing import NamedTuple

from aries_lib.corpora.registry import CONLL, CORPORA, TAGGED
from aries_lib.labels import CONFLICT, INFERENCE, RELATED
from book._code.markup import InlineValues, Table, TableCell, percent
from book._code.papers import ARIES_CORPORA, JOSHI_CORPORA, aries_table
from book._code.values import Number

_TAGGED_LICENCES = {
    **dict.fromkeys(JOSHI_CORPORA, "Apache-2.0 for Schulz et al.'s splits"),
    CONLL: "Reuters agreement; bring your own",
}

# As each corpus's authors report it. A corpus is listed only if we have read its figures.
_AGREEMENT = {
    "cdcp": (
        "Krippendorff's α between two annotators is 0.44 on which unit a unit supports, and 0.65 on its type "
        "(Park and Cardie 2018, as quoted by the pie-datasets project)."
    ),
    "abstrct": (
        "Fleiss's κ among three annotators of 30 abstracts is 0.62 on relations, 0.72 on components, and 0.68 on "
        "claim against evidence (Mayer et al. 2020, as quoted by the pie-datasets project)."
    ),
    "reviews": (
        "Among three annotators of 50 reviews, α is 0.49 on relations and 0.57 on components (Wambsganss et al. 2020)."
    ),
    "unsc": (
        "Cohen's κ between two annotators of 29 speeches is 0.68 on support, attack or neither, over all pairs of a "
        "claim's sentence and a premise's. It is 0.69 on whether a sentence argues, and 0.77 on claim against premise "
        "(Poiaganova and Stede 2025)."
    ),
    "demosthenes": (
        "Cohen's κ between two annotators of 14 rulings is 0.59 on whether two units are linked, and 0.57 on the kind "
        "of a link that both saw (Santin et al. 2023). It is 0.95 on which sentences are premises or conclusions "
        "(Grundler et al. 2022)."
    ),
    "web": (
        "Krippendorff's α for spans, over all five types, is 0.48. It is 0.60 in comments and forum posts, and 0.09 "
        "in articles and blogs (Habernal and Gurevych 2017)."
    ),
}


class LinksByLabel(NamedTuple):
    inference: int
    conflict: int

    def __str__(self) -> str:
        return f"{self.inference:,} inference, {self.conflict:,} conflict"


def _links_here(name: str) -> LinksByLabel:
    """Related pairs count as inferences, as in the paper."""
    links = CORPORA[name].links
    return LinksByLabel(links.get(INFERENCE, 0) + links.get(RELATED, 0), links.get(CONFLICT, 0))


def _links_in_the_paper(name: str) -> LinksByLabel:
    row = aries_table(1).set_index("corpus").to_dict("index")[name]
    return LinksByLabel(row[INFERENCE], row[CONFLICT])


def counts_table() -> Table:
    rows: list[list[TableCell]] = []
    for name in ARIES_CORPORA:
        ours = [TableCell(Number(count, ",")) for count in (CORPORA[name].documents, *_links_here(name))]
        theirs = [TableCell(Number(count, ","), quoted=True) for count in _links_in_the_paper(name)]
        rows.append([TableCell(name, CORPORA[name].domain), *ours, *theirs])
    columns = [TableCell(label, whose) for whose in ("here", "ARIES's") for label in (INFERENCE, CONFLICT)]
    caption = "Links as read here, beside ARIES's Table 1. A download is checked against these counts when it is read."
    return Table(caption, ["", "documents", *columns], rows, name="corpus-counts")


def count_facts() -> InlineValues:
    """The `conflict_share` of all links, and the corpus whose count of links is `furthest` from the paper's."""
    here = {name: _links_here(name) for name in ARIES_CORPORA}
    ratios = {name: sum(links) / sum(_links_in_the_paper(name)) for name, links in here.items()}
    furthest = max(ratios, key=lambda name: abs(math.log(ratios[name])))
    return InlineValues(
        conflict_share=percent(sum(links.conflict for links in here.values()) / sum(map(sum, here.values()))),
        furthest=furthest,
        here=f"{sum(here[furthest]):,}",
        in_the_paper=f"{sum(_links_in_the_paper(furthest)):,}",
    )


def _agreement_row(name: str) -> list[str]:
    return ["published agreement", _AGREEMENT.get(name, "none is given here")]


def corpus_card(name: str) -> Table:
    corpus = CORPORA[name]
    rows = [
        ["text", f"{corpus.domain}, in {corpus.documents:,} documents"],
        ["language and genre", f"{corpus.language}, {corpus.genre}"],
        ["labelled by", corpus.credit],
        _agreement_row(name),
        ["licence", corpus.licence],
        ["file format", corpus.format.name],
        ["links here", str(_links_here(name))],
        ["ARIES's Table 1", str(_links_in_the_paper(name)) if name in ARIES_CORPORA else "not in the paper"],
    ]
    return Table("", [name, corpus.title], rows, prose=True, name=name)


def translations_card(original: str) -> Table:
    """Only what sets each apart: the rest is on the original's card."""
    translations = [corpus for corpus in CORPORA.values() if corpus.original == original]
    rows = [[f"{corpus.name}, in {corpus.language}", corpus.credit, corpus.licence] for corpus in translations]
    return Table("", ["corpus", "credit", "licence"], rows, prose=True, name=f"{original}-translations")


def tagged_card(name: str) -> Table:
    corpus = TAGGED[name]
    sizes = [size for size in corpus.words if size not in ("dev", "test")]
    rows = [
        ["language and genre", f"{corpus.language}, {corpus.genre}"],
        ["labelled by", corpus.credit],
        _agreement_row(name),
        ["licence", _TAGGED_LICENCES.get(name, "as its authors state")],
        ["types", ", ".join(corpus.types)],
        ["training words", "; ".join(f"{corpus.words[size]:,} ({size})" for size in sizes)],
        ["other words", f"{corpus.words['dev']:,} development, {corpus.words['test']:,} test"],
    ]
    return Table("", [name, corpus.domain], rows, prose=True, name=name)
