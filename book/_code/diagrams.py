"""The book's drawings of the task and of the models."""

from collections.abc import Sequence
from html import escape
from itertools import pairwise

from aries_lib.corpora import Document
from aries_lib.figures.drawing import Box, arrow, svg
from aries_lib.figures.graphs import argument_graph
from book._code.markup import Html

_WIDTH, _GAP, _ARROW = 440, 14, 24
_TINTS = ("plain", "blue", "green", "orange")
# From the input up. Two rows with as many boxes are joined one to one, and others each to each.
_MODELS: dict[str, Sequence[Sequence[str]]] = {
    "seqcls": [
        ["premise ‖ conclusion"],
        ["encoder, decoder or encoder-decoder"],
        ["the state of one token"],
        ["relation"],
    ],
    "tokcls": [
        ["premise ‖ the document's text"],
        ["encoder, decoder or encoder-decoder"],
        ["the state of each token", "means over the two units"],
        ["B, I or O: its conclusions", "relation"],
    ],
    "seqaln": [
        ["premise", "conclusion"],
        ["encoder", "decoder, which attends to the encoder"],
        ["the decoder's states, and the encoder's last"],
        ["the conclusion's next token", "relation"],
    ],
    "tagger": [
        ["character CNN", "GloVe", "ELMo", "BERT"],
        ["two BiLSTM layers"],
        ["a linear layer and a CRF for each corpus"],
        ["a tag for each word"],
    ],
}


def _figure(drawing: str, caption: str) -> Html:
    return Html(f'<figure class="study-drawing">{drawing}<figcaption>{escape(caption)}</figcaption></figure>')


def graph_picture(document: Document, caption: str) -> Html:
    return _figure(argument_graph(document), caption)


def model_diagram(name: str, caption: str) -> Html:
    rows: list[list[Box]] = []
    for texts, tint in reversed(list(zip(_MODELS[name], _TINTS, strict=True))):
        top = max(box.bottom for box in rows[-1]) + _ARROW if rows else 2
        step = (_WIDTH + _GAP) / len(texts)
        rows.append([Box(2 + step * (n + 0.5) - _GAP / 2, top, step - _GAP, own, tint) for n, own in enumerate(texts)])
    arrows = []
    for upper, lower in pairwise(rows):
        for number in range(max(len(upper), len(lower))):
            start, end = lower[number % len(lower)], upper[number % len(upper)]
            x = min(start, end, key=lambda box: box.width).x
            arrows.append(arrow((x, start.y), (x, end.bottom + 1)))
    steps = ", then ".join(" and ".join(texts) for texts in _MODELS[name])
    return _figure(svg((box for row in rows for box in row), arrows, f"Diagram, from the input up: {steps}."), caption)
