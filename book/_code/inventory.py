"""Tables of the corpora: all together, and a card for each."""

from aries_lib.corpora.registry import ARIES_CORPORA, CORPORA, SIZES, TAGGED
from aries_lib.labels import CONFLICT, INFERENCE, RELATED
from book._code.markup import Cell, Row, Table
from book._code.paper import paper_table


def _counts(name: str) -> tuple[list[int], list[int | None]]:
    """Inferences and conflicts: as read here, and in ARIES's Table 1."""
    links, paper = CORPORA[name].links, paper_table(1).set_index("corpus").to_dict("index").get(name, {})
    return [links.get(INFERENCE) or links[RELATED], links.get(CONFLICT, 0)], [paper.get(INFERENCE), paper.get(CONFLICT)]


def counts_table() -> Table:
    rows: list[Row] = []
    for own in map(CORPORA.__getitem__, ARIES_CORPORA):
        counts = [own.documents, *(count for side in _counts(own.name) for count in side)]
        rows.append([own.name, *("" if count is None else f"{count:,}" for count in counts)])
    columns = [Cell(label, whose) for whose in ("here", "ARIES's") for label in (INFERENCE, CONFLICT)]
    caption = "Links as read here, beside ARIES's Table 1. Every copy is checked against these counts when it is read."
    return Table(caption, ["", "documents", *columns], rows, name="corpus-counts")


def corpus_card(name: str) -> Table:
    own = CORPORA[name]
    ours, theirs = (
        "not in the paper" if None in side else "{:,} inference, {:,} conflict".format(*side) for side in _counts(name)
    )
    rows: list[Row] = [
        ["text", f"{own.domain}, in {own.documents:,} documents"],
        ["labelled by", own.credit],
        ["licence", own.licence],
        ["format", own.format.name],
        ["links here", ours],
        ["ARIES's Table 1", theirs],
    ]
    return Table("", [name, own.title], rows, prose=True, name=name)


def tagged_card(name: str) -> Table:
    own = TAGGED[name]
    sizes = [size for size in own.words if size not in ("dev", "test")]
    licence = "Apache-2.0 for Schulz et al.'s splits" if sizes == list(SIZES) else "Reuters agreement; bring your own"
    rows: list[Row] = [
        ["labelled by", own.credit],
        ["licence", licence],
        ["types", ", ".join(own.types)],
        ["training words", "; ".join(f"{own.words[size]:,} ({size})" for size in sizes)],
        ["held-out words", f"{own.words['dev']:,} development, {own.words['test']:,} test"],
    ]
    return Table("", [name, own.domain], rows, prose=True, name=name)
