"""The parser, which reads a document once and gives its whole graph. Only `neural` and what it imports need torch."""

from aries_lib.structures.corpus import ParserCorpus
from aries_lib.structures.settings import ParserSettings

__all__ = ["ParserCorpus", "ParserSettings"]
