"""One real text with its gold graph, and the graph that a published run of the parser found in it."""

import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from aries_lib.corpora import Document, Link, Unit
from aries_lib.corpora.graphs import official_graphs
from aries_lib.figures.graphs import graph_comparison
from aries_lib.io.reading import read_json
from aries_lib.io.writing import write_text
from aries_lib.metrics.graph_evaluation import evaluate_graphs
from aries_lib.structures.settings import PARSE
from book._code.board import Board
from book._code.examples import QUOTES
from book._code.markup import Html, captioned
from book._code.not_run import required, unless_not_run

CORPUS = "cdcp"
_FILE = QUOTES / "comment.json"
_CREDIT = "The text and its gold graph are from cdcp, by Park and Cardie (2018), under the Open Database License."
_LEAST_UNITS, _LEAST_LINKS = 12, 5


@cache
def _quote() -> dict[str, Any]:
    return dict(read_json(_FILE))


def quoted(side: str) -> Document:
    """The `gold` graph or the `predicted` one."""
    text, graph = _quote()["text"], _quote()[side]
    units = tuple(Unit(name, text[start:end], ((start, end),), kind) for name, start, end, kind in graph["units"])
    return Document(_quote()["document"], text, units, tuple(Link(*link) for link in graph["links"]))


@unless_not_run
def quoted_graph(board: Board) -> Html:
    """A record holds counts and no graph, so the picture is shown only beside a record that has its counts."""
    gold, predicted = quoted("gold"), quoted("predicted")
    run = board.measure(board.main_system(PARSE), CORPUS)
    (counts,) = evaluate_graphs(CORPUS, "test", [gold], [predicted]).counts
    is_its_run = run.records[0].id == _quote()["record"] and run.evaluations[0].counts[_quote()["place"]] == counts
    required(is_its_run, "the published run that drew this graph")
    caption = (
        f"The gold graph of a comment, beside the one from the first seed's parser for {CORPUS}. "
        f"On a narrow screen, scroll sideways. {_CREDIT}"
    )
    return captioned(f'<div class="scrolls">{graph_comparison(gold, predicted)}</div>', caption, "study-drawing")


def chosen_document(documents: Sequence[Document]) -> Document:
    large = (each for each in documents if len(each.units) >= _LEAST_UNITS and len(each.links) >= _LEAST_LINKS)
    return min(large, key=lambda document: len(document.text or ""))


def write_quote(record_id: str, weights: Path) -> None:
    from aries_lib.structures.neural import load_parser, parse_texts

    documents = official_graphs(CORPUS)["test"]
    gold = chosen_document(documents)
    (predicted,) = parse_texts(load_parser(weights, "cpu"), [(gold.id, gold.text or "")])
    quote = {"document": gold.id, "credit": _CREDIT, "record": record_id, "place": documents.index(gold)}
    graphs = {"text": gold.text, "gold": _as_json(gold), "predicted": _as_json(predicted)}
    lines = [f" {json.dumps(name)}: {json.dumps(value)}" for name, value in (quote | graphs).items()]
    write_text(_FILE, "{\n" + ",\n".join(lines) + "\n}\n")


def _as_json(graph: Document) -> dict[str, list[Any]]:
    return {
        "units": [[unit.id, *unit.spans[0], unit.kind] for unit in graph.units],
        "links": [[link.premise, link.conclusion, link.label] for link in graph.links],
    }
