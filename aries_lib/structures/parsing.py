"""Asking a parser for graphs. A document's answer does not depend on which others are parsed with it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import torch

from aries_lib.corpora import Document, Unit
from aries_lib.errors import AriesError
from aries_lib.pretrained.memory import needing_memory
from aries_lib.structures.corpus import require_running_text
from aries_lib.structures.cues import cues_of
from aries_lib.structures.decoding import Scores
from aries_lib.structures.model import ANY_CORPUS, TAGS, Parser
from aries_lib.structures.reading import Reading


def parse_texts(parser: Parser, texts: Iterable[tuple[str, str]], corpus: str = ANY_CORPUS) -> Iterator[Document]:
    """Find the units of plain texts, their types and their links.

    Args:
        parser: From `fit_parser` or `load_parser`. Its setting `finds_units` must be true.
        texts: A name and a text for each document. A text may be of any length.
        corpus: The training corpus whose kind of graph is wanted, if the parser had several.

    Returns:
        A document for each text, in order, and computed as it is asked for.

    Example:
        >>> parser = load_parser("parser.safetensors")  # doctest: +SKIP
        >>> (graph,) = parse_texts(parser, [("note", "We need a bus, as many cannot drive.")])  # doctest: +SKIP
    """
    if not parser.settings.finds_units:
        raise AriesError("This parser must be given its units. Use parse_units, or train one with finds_units.")
    decoding = parser.decoding(corpus)
    return (decoding.graph(score_text(parser, name, text)) for name, text in texts)


def parse_units(parser: Parser, documents: Iterable[Document], corpus: str = ANY_CORPUS) -> Iterator[Document]:
    """Find the types and the links of given units.

    Args:
        parser: From `fit_parser` or `load_parser`.
        documents: Their text and their units' places are read. Their types and links are not.
        corpus: As for `parse_texts`.

    Returns:
        Each document with its predicted types and links, in order, and computed as it is asked for.

    Example:
        >>> from aries_lib.corpora import load_documents
        >>> parser = load_parser("parser.safetensors")  # doctest: +SKIP
        >>> parses = list(parse_units(parser, load_documents("sample-town")))  # doctest: +SKIP
    """
    decoding = parser.decoding(corpus)
    return (decoding.graph(score_units(parser, document)) for document in documents)


@torch.no_grad()
def score_text(parser: Parser, name: str, text: str) -> Scores:
    reading = parser.read(text, ())
    if not len(reading.words):
        return _without_units(parser, name, text)
    with needing_memory(f"to parse {name}"):
        states = _states(parser, reading)
        return _scores(parser, name, reading, states, _found_units(parser, reading, states))


@torch.no_grad()
def score_units(parser: Parser, document: Document) -> Scores:
    require_running_text("The documents to parse", [document])
    text = document.text or ""
    if not document.units:
        return _without_units(parser, document.id, text)
    units = [replace(unit, kind="") for unit in document.units]
    reading = parser.read(text, units)
    with needing_memory(f"to parse {document.id}"):
        return _scores(parser, document.id, reading, _states(parser, reading), units)


def _states(parser: Parser, reading: Reading) -> torch.Tensor:
    parser.eval()
    with parser.base.autocast():  # one region round all the windows, so that the weights are cast once
        states = torch.cat([parser.encode([window])[0] for window in parser.windows(reading)])  # (tokens, width)
    if not states.isfinite().all():
        raise AriesError("The model's outputs are not finite, so the run stops. Lower learning_rate.")
    return states


def _found_units(parser: Parser, reading: Reading, states: torch.Tensor) -> list[Unit]:
    words = reading.words
    (path,) = parser.crf.decode(parser.tag_logits(states, words), torch.ones(1, len(words), dtype=torch.bool))
    runs: list[list[int]] = []
    for first, end, tag in zip(words.tolist(), [*words[1:].tolist(), len(reading)], path, strict=True):
        if TAGS[tag] == "B":
            runs.append([first, end])
        elif TAGS[tag] != "O":
            runs[-1][1] = end
    spans = [reading.span(first, end) for first, end in runs]
    return [
        Unit(f"T{number}", " ".join(reading.text[start:end].split()), ((start, end),))
        for number, (start, end) in enumerate(spans, 1)
    ]


def _scores(parser: Parser, name: str, reading: Reading, states: torch.Tensor, units: list[Unit]) -> Scores:
    if not units:
        return _without_units(parser, name, reading.text)
    outputs = parser(states, reading.bounds(units), cues_of(reading.text, units, parser.settings.reach))
    type_chances, types = outputs.type_logits.softmax(1).max(1)  # both (units,)
    typed = [replace(unit, kind=parser.types[index]) for unit, index in zip(units, types.tolist(), strict=True)]
    return Scores(
        document=Document(name, reading.text, tuple(typed), ()),
        labels=parser.link_labels,
        type_chances=type_chances.cpu().numpy(),
        link_chances=outputs.links.exp().cpu().numpy(),
        pair_logits=outputs.pair_logits.cpu().numpy(),
    )


def _without_units(parser: Parser, name: str, text: str) -> Scores:
    nothing = np.zeros((0, 2, len(parser.link_labels)), dtype=np.float32)
    return Scores(Document(name, text, (), ()), parser.link_labels, nothing[:, 0, 0], nothing, nothing)
