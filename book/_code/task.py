"""The task: one argument of the built-in sample, as a graph and as pairs."""

from aries_lib.corpora import Document
from aries_lib.figures.graphs import argument_graph
from aries_lib.relations import load_pairs
from book._code.markup import Html, Table, captioned

_PAIRS_OF_EACH_LABEL = 2


def graph_picture(document: Document, caption: str) -> Html:
    return captioned(argument_graph(document), caption, "study-drawing")


def pairs_table(corpus: str, document: Document) -> Table:
    pairs = load_pairs(corpus).pairs
    in_document = pairs[pairs["document"] == document.id]
    shown = in_document.groupby("label").head(_PAIRS_OF_EACH_LABEL).sort_values("label")
    columns = ["premise", "conclusion", "label"]
    return Table(
        "Some of this argument's pairs.", columns, shown[columns].to_numpy().tolist(), prose=True, name="pairs"
    )
