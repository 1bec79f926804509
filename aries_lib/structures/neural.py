"""The parser: building one, training it, asking it, and reloading one that was saved."""

from collections.abc import Sequence
from pathlib import Path

from aries_lib.pretrained.models import ModelRegistry
from aries_lib.structures.corpus import ParserCorpus
from aries_lib.structures.model import Parser
from aries_lib.structures.parsing import parse_texts, parse_units
from aries_lib.structures.scoring import evaluate_parser
from aries_lib.structures.settings import PARSE, ParserSettings
from aries_lib.structures.training import fit_parser

__all__ = ["Parser", "build_parser", "evaluate_parser", "fit_parser", "load_parser", "parse_texts", "parse_units"]

_MODELS: ModelRegistry[Parser] = ModelRegistry({PARSE: Parser})


def build_parser(
    name: str, corpora: Sequence[ParserCorpus], settings: ParserSettings, seed: int = 1, device: str = "auto"
) -> Parser:
    """Put the parser's new layers on a pretrained encoder.

    Args:
        name: The encoder's name on the hub, or a folder written by `save_pretrained`.
        corpora: Their training documents say which types and labels there are.
        settings: How the parser reads, and how `fit_parser` will train it.
        seed: Decides the new layers' first weights, and the dropout that follows.
        device: `cpu`, `cuda`, `mps`, or `auto` for a GPU if there is one.

    Returns:
        An untrained parser, with `types`, `link_labels` and `save(path)`.

    Example:
        >>> from aries_lib.relations import load_pairs
        >>> corpora = [ParserCorpus.from_pairs(load_pairs("sample-town"))]
        >>> build_parser("distilbert/distilroberta-base", corpora, ParserSettings()).link_labels  # doctest: +SKIP
        ('conflict', 'inference')
    """
    documents = [document for corpus in corpora for document in corpus.train]
    labels = {
        "types": sorted({unit.kind for document in documents for unit in document.units}),
        "links": sorted({link.label for document in documents for link in document.links}),
    }
    return _MODELS.build(PARSE, name, labels, settings, seed, device)


def load_parser(path: str | Path, device: str = "auto") -> Parser:
    """Reopen a parser that was saved, on the very encoder that it was trained from.

    Args:
        path: The file that `save` wrote, such as one in `runs/weights`.
        device: `cpu`, `cuda`, `mps`, or `auto` for a GPU if there is one.

    Returns:
        The trained parser, ready for `parse_texts` and `parse_units`.

    Example:
        >>> parser = load_parser("parser.safetensors")  # doctest: +SKIP
    """
    return _MODELS.load(Path(path), device)
