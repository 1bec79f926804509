"""Three ways to ask a model: a drawing of each, and of the tagger."""

from collections.abc import Sequence
from itertools import pairwise

from aries_lib.figures.drawing import MARGIN, Box, arrow, svg
from book._code.markup import Html, captioned

_WIDTH, _GAP, _ARROW_LENGTH = 440, 14, 24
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
        ["encoder", "decoder, which also sees the encoder"],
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


def model_diagram(name: str, caption: str) -> Html:
    rows = _boxes(_MODELS[name])
    arrows = []
    for upper_row, lower_row in pairwise(rows):
        for place in range(max(len(upper_row), len(lower_row))):
            start, end = lower_row[place % len(lower_row)], upper_row[place % len(upper_row)]
            narrower = min(start, end, key=lambda box: box.width)
            arrows.append(arrow((narrower.x, start.y), (narrower.x, end.bottom + 1)))
    steps = ", then ".join(" and ".join(texts) for texts in _MODELS[name])
    drawing = svg([box for row in rows for box in row], arrows, f"Diagram, from the input up: {steps}.")
    return captioned(drawing, caption, "study-drawing")


def _boxes(layers: Sequence[Sequence[str]]) -> list[list[Box]]:
    """A row of boxes for each layer, from the top of the drawing down."""
    rows = []
    top: float = MARGIN
    for texts, tint in zip(reversed(layers), reversed(_TINTS), strict=True):
        step = (_WIDTH + _GAP) / len(texts)
        middles = [MARGIN + step * (place + 0.5) - _GAP / 2 for place in range(len(texts))]
        row = [Box(middle, top, step - _GAP, text, tint) for middle, text in zip(middles, texts, strict=True)]
        rows.append(row)
        top = max(box.bottom for box in row) + _ARROW_LENGTH
    return rows
