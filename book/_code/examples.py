"""The real text that the chapters on relations follow, with what the records say that each system made of it."""

from collections.abc import Mapping
from functools import cache
from html import escape
from pathlib import Path
from typing import Any

from aries_lib.corpora import Document, Link, Unit
from aries_lib.figures.graphs import argument_graph
from aries_lib.io.reading import read_json
from aries_lib.labels import NEUTRAL, PREDICTIONS
from book._code.board import Measurement
from book._code.markup import Html, Table, TableCell, TableRow, captioned
from book._code.not_run import required, unless_not_run

QUOTES = Path(__file__).with_name("quotes")
_LABEL_BY_LETTER = {label[0]: label for label in PREDICTIONS}


@cache
def microtext() -> dict[str, Any]:
    """Its units by letter, and for each scored set, the place and the gold label of its pairs."""
    return dict(read_json(QUOTES / "microtext.json"))


def quoted_text() -> Html:
    units = " ".join(f"<b>({letter})</b>&nbsp;{escape(text)}" for letter, text in microtext()["units"].items())
    return Html(f"<blockquote><p>{units}</p><p><small>{escape(microtext()['credit'])}</small></p></blockquote>")


def _gold(subset: str) -> dict[str, str]:
    return {pair: label for pair, (_, label) in microtext()["sets"][subset]["pairs"].items()}


def _listed(pairs: list[str]) -> str:
    return ", ".join(pair.replace(" ", "\N{NO-BREAK SPACE}") for pair in pairs) or "none"


def _answers(measurement: Measurement, subset: str) -> dict[str, str]:
    """The first seed's. A record of other pairs than the quoted ones has no answer for them."""
    quoted = microtext()["sets"][subset]
    evaluation = measurement.evaluations[0]
    required(evaluation.pairs == quoted["digest"], measurement.what)
    return {pair: _LABEL_BY_LETTER[evaluation.predicted[place]] for pair, (place, _) in quoted["pairs"].items()}


@unless_not_run
def answers_table(systems: Mapping[str, Measurement], caption: str) -> Table:
    """The text's pairs in the benchmark, with a column for each system's measurement on mtc."""
    columns = [_answers(measurement, "test") for measurement in systems.values()]
    rows: list[TableRow] = []
    for pair, gold in sorted(_gold("test").items(), key=lambda item: item[1] == NEUTRAL):
        cells = [TableCell(answers[pair], "" if answers[pair] == gold else "wrong") for answers in columns]
        rows.append([_listed([pair]), gold, *cells])
    return Table(caption, ["pair", "gold", *systems], rows, prose=True, name="example")


@unless_not_run
def drawn_links_table(systems: Mapping[str, Measurement], caption: str) -> Table:
    """The links that each system draws when it is given every pair of the text."""
    gold = [pair for pair, label in _gold("whole").items() if label != NEUTRAL]
    rows: list[TableRow] = [["gold", _listed(gold), ""]]
    for name, measurement in systems.items():
        drawn = [pair for pair, label in _answers(measurement, "whole").items() if label != NEUTRAL]
        right, wrong = [pair for pair in drawn if pair in gold], [pair for pair in drawn if pair not in gold]
        rows.append([name, _listed(right), _listed(wrong)])
    return Table(caption, ["", "right links", "wrong links"], rows, prose=True, name="example")


def gold_graph(caption: str) -> Html:
    return _graph(_gold("whole"), caption)


@unless_not_run
def drawn_graph(measurement: Measurement, caption: str) -> Html:
    """The graph that a system draws when it is given the text's units."""
    return _graph(_answers(measurement, "whole"), caption)


def _graph(labels: Mapping[str, str], caption: str) -> Html:
    units = tuple(Unit(letter, f"({letter}) {text}") for letter, text in microtext()["units"].items())
    links = tuple(Link(pair[0], pair[-1], label) for pair, label in labels.items() if label != NEUTRAL)
    return captioned(argument_graph(Document(microtext()["document"], None, units, links)), caption, "study-drawing")
