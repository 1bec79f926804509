"""ELMo's bidirectional language model (Peters et al. 2018), run from its official HDF5 weights."""

from collections.abc import Sequence
from pathlib import Path

import h5py
import torch
from torch.nn.functional import conv1d, pad
from torch.nn.utils.rnn import pad_sequence

from aries_lib.errors import AriesError
from aries_lib.io.reading import read_json

# Its characters are UTF-8's 256 bytes, and then these.
_SENTENCE_START, _SENTENCE_END, _WORD_START, _WORD_END, _PADDING = range(256, 261)
_WORDS_AT_ONCE = 1024


class Elmo:
    """Frozen, so it holds plain tensors under the file's own names. Every passage starts from a zero state."""

    def __init__(self, options: Path, weights: Path) -> None:
        self.weights: dict[str, torch.Tensor] = {}

        def keep(name: str, item: h5py.Dataset | h5py.Group) -> None:
            if isinstance(item, h5py.Dataset):
                self.weights[name] = torch.from_numpy(item[...]).float()

        try:
            described = read_json(options)
            self.cnn, self.lstm = described["char_cnn"], described["lstm"]
            with h5py.File(weights, "r") as file:
                file.visititems(keep)
            self([["a"]])
        except (OSError, KeyError, TypeError, RuntimeError) as error:
            raise AriesError(
                f"{weights} and {options.name} are not ELMo's weights and their options ({error}). "
                "Get both again with `aries data fetch --force elmo`."
            ) from None

    def __call__(self, passages: Sequence[Sequence[str]]) -> list[torch.Tensor]:
        """For each passage, (words, layers, width): the word's own vector twice over, then each LSTM layer."""
        room = self.cnn["max_characters_per_token"] - 2
        spelt = [
            [(_SENTENCE_START,), *(tuple(word.encode(errors="ignore")[:room]) for word in words), (_SENTENCE_END,)]
            for words in passages
        ]
        index = {word: number for number, word in enumerate(dict.fromkeys(word for own in spelt for word in own))}
        rows = torch.tensor([[_WORD_START, *own, _WORD_END, *[_PADDING] * (room - len(own))] for own in index])
        vectors = torch.cat([self._word_vectors(piece) for piece in rows.split(_WORDS_AT_ONCE)])
        inputs = [vectors[[index[word] for word in own]] for own in spelt]
        forward, backward = self._read(inputs, 0), self._read([own.flip(0) for own in inputs], 1)
        return [torch.cat([ahead, behind.flip(0)], -1)[1:-1] for ahead, behind in zip(forward, backward, strict=True)]

    def _word_vectors(self, characters: torch.Tensor) -> torch.Tensor:
        own = self.weights
        embedded = own["char_embed"][characters].mT
        activation = {"relu": torch.relu, "tanh": torch.tanh}[self.cnn["activation"]]
        pooled = [
            conv1d(embedded, own[f"CNN/W_cnn_{n}"][0].permute(2, 1, 0), own[f"CNN/b_cnn_{n}"]).amax(-1)
            for n in range(len(self.cnn["filters"]))
        ]
        states = activation(torch.cat(pooled, -1))
        for highway in (f"CNN_high_{n}" for n in range(self.cnn["n_highway"])):
            gate = torch.sigmoid(states @ own[f"{highway}/W_carry"] + own[f"{highway}/b_carry"])
            changed = torch.relu(states @ own[f"{highway}/W_transform"] + own[f"{highway}/b_transform"])
            states = gate * changed + (1 - gate) * states
        return states @ own["CNN_proj/W_proj"] + own["CNN_proj/b_proj"]

    def _read(self, inputs: Sequence[torch.Tensor], direction: int) -> list[torch.Tensor]:
        layers = [pad_sequence(list(inputs))]
        for depth in range(self.lstm["n_layers"]):
            states = self._layer(layers[-1], f"RNN_{direction}/RNN/MultiRNNCell/Cell{depth}/LSTMCell")
            layers.append(states + layers[-1] if depth and self.lstm["use_skip_connections"] else states)
        stacked = torch.stack(layers, 2)
        return [stacked[: len(own), row] for row, own in enumerate(inputs)]

    def _layer(self, inputs: torch.Tensor, name: str) -> torch.Tensor:
        """TensorFlow's LSTM cell, with its projection, its clipping, and its 1 added to the forget gate."""
        bias, projection = self.weights[f"{name}/B"], self.weights[f"{name}/W_P_0"]
        from_input, from_state = self.weights[f"{name}/W_0"].split([inputs.shape[-1], projection.shape[1]])
        cell = torch.zeros(inputs.shape[1], len(projection))
        state, outputs = cell @ projection, []
        bias = bias + pad(torch.ones(len(projection)), (2 * len(projection), len(projection)))
        for step in inputs @ from_input + bias:
            opened, new, kept, shown = (step + state @ from_state).chunk(4, -1)
            cell = kept.sigmoid() * cell + opened.sigmoid() * new.tanh()
            cell = cell.clamp(-self.lstm["cell_clip"], self.lstm["cell_clip"])
            state = ((shown.sigmoid() * cell.tanh()) @ projection).clamp(
                -self.lstm["proj_clip"], self.lstm["proj_clip"]
            )
            outputs.append(state)
        return torch.stack(outputs)
