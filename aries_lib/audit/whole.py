"""The links of whole documents: from a reader's scores, from position, or from both."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from aries_lib.audit.readers import Reader
from aries_lib.corpora import Document
from aries_lib.errors import AriesError
from aries_lib.relations.data import RelationData
from aries_lib.relations.linking import Linker, fit_linker
from aries_lib.relations.structures import split_documents, window_pairs
from aries_lib.views import PLAIN, POSITION_ONLY, TEXT_ONLY


def whole_documents(data: RelationData, split: str, pairs: int) -> list[Document]:
    """A fixed sample that holds about that many pairs. The units lose their types, which are annotation too."""
    if not data.has_positions:
        raise AriesError(f"{data.name} is a list of pairs, and has no whole documents. Choose another corpus.")
    if not (documents := split_documents(data, split, pairs)):
        raise AriesError(f"{data.name} has no {split} documents. Add documents.")
    return [replace(own, units=tuple(replace(unit, kind="") for unit in own.units)) for own in documents]


def link_documents(
    reader: Reader, development: Sequence[Document], documents: Sequence[Document]
) -> dict[str, tuple[Linker, list[Document]]]:
    """For each view, the linker that `development` calibrates, and `documents` with the links that it finds."""
    known, asked = reader.logits(window_pairs(development)), reader.logits(window_pairs(documents))
    found = {}
    for view in (PLAIN, TEXT_ONLY, POSITION_ONLY):
        logits = [np.zeros_like(own) if view == POSITION_ONLY else own for own in (known, asked)]
        linker = fit_linker(development, logits[0], with_cues=view != TEXT_ONLY)
        found[view] = linker, linker.link(documents, logits[1])
    return found
