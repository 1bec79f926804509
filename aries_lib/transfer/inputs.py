"""What the system is shown of some pairs: frozen models' states, and named groups of cues."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from aries_lib.relations.data import RelationData
from aries_lib.transfer.cues import neighbour_cues, position_cues, text_cues

MODEL, LIKENESS, WORDS, POSITION, NEIGHBOURS = "model", "likeness", "words", "position", "neighbours"
Matrix = NDArray[np.floating[Any]]


@dataclass(frozen=True)
class Inputs:
    """Both are by group. A list of pairs has no position and no neighbours."""

    states: dict[str, list[Matrix]]
    cues: dict[str, Matrix]


class InputMaker:
    """Holds the frozen models. Called on pairs, it gives their `Inputs`."""

    def __init__(self, model: str, sentence_model: str, device: str) -> None:
        from aries_lib.pretrained.frozen_encoders import SentenceEncoder, load_encoder

        self.embed = SentenceEncoder(sentence_model, device)
        self.encoders = {MODEL: load_encoder(model, device)}
        if model != sentence_model:
            self.encoders[LIKENESS] = self.embed
        self.facts = self.encoders[MODEL].facts | {"sentence_revision": self.embed.facts["revision"]}

    def __call__(self, data: RelationData, pairs: pd.DataFrame) -> Inputs:
        premises, conclusions = list(pairs["premise"]), list(pairs["conclusion"])
        blocks = {group: encoder.blocks(premises, conclusions) for group, encoder in self.encoders.items()}
        cues: dict[str, Matrix] = {group: read.scores for group, read in blocks.items()}
        cues[WORDS] = text_cues(pairs).to_numpy()
        if data.has_positions:
            cues[POSITION] = position_cues(data.documents, pairs).to_numpy()
            cues[NEIGHBOURS] = neighbour_cues(data.documents, pairs, self.embed).to_numpy()
        return Inputs({group: list(read.states) for group, read in blocks.items()}, cues)
