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
        spelt_passages = []
        for words in passages:
            spelt = [tuple(word.encode(errors="ignore")[:room]) for word in words]
            spelt_passages.append([(_SENTENCE_START,), *spelt, (_SENTENCE_END,)])
        distinct = dict.fromkeys(word for spelt in spelt_passages for word in spelt)
        rows = [[_WORD_START, *word, _WORD_END, *[_PADDING] * (room - len(word))] for word in distinct]
        characters = torch.tensor(rows)  # (distinct words, characters)
        vectors = torch.cat([self._word_vectors(piece) for piece in characters.split(_WORDS_AT_ONCE)])

        row_of = {word: row for row, word in enumerate(distinct)}
        inputs = [vectors[[row_of[word] for word in spelt]] for spelt in spelt_passages]  # each (words + 2, width / 2)
        forward = self._read(inputs, direction=0)
        backward = self._read([passage.flip(0) for passage in inputs], direction=1)
        return [torch.cat([ahead, behind.flip(0)], -1)[1:-1] for ahead, behind in zip(forward, backward, strict=True)]

    def _word_vectors(self, characters: torch.Tensor) -> torch.Tensor:
        """From (words, characters) to (words, width / 2)."""
        weights = self.weights
        embedded = weights["char_embed"][characters].mT  # (words, character width, characters)
        pooled = []  # each (words, filters of one length)
        for number in range(len(self.cnn["filters"])):
            filters = weights[f"CNN/W_cnn_{number}"][0].permute(2, 1, 0)  # (filters, character width, length)
            pooled.append(conv1d(embedded, filters, weights[f"CNN/b_cnn_{number}"]).amax(-1))
        activation = {"relu": torch.relu, "tanh": torch.tanh}[self.cnn["activation"]]
        states = activation(torch.cat(pooled, -1))  # (words, all filters)
        for number in range(self.cnn["n_highway"]):
            highway = f"CNN_high_{number}"
            gate = torch.sigmoid(states @ weights[f"{highway}/W_carry"] + weights[f"{highway}/b_carry"])
            changed = torch.relu(states @ weights[f"{highway}/W_transform"] + weights[f"{highway}/b_transform"])
            states = gate * changed + (1 - gate) * states
        return states @ weights["CNN_proj/W_proj"] + weights["CNN_proj/b_proj"]

    def _read(self, inputs: Sequence[torch.Tensor], direction: int) -> list[torch.Tensor]:
        """For each passage, one direction's (words, layers, width / 2)."""
        layers = [pad_sequence(list(inputs))]  # each (words, passages, width / 2)
        for depth in range(self.lstm["n_layers"]):
            states = self._layer(layers[-1], f"RNN_{direction}/RNN/MultiRNNCell/Cell{depth}/LSTMCell")
            if depth and self.lstm["use_skip_connections"]:
                states = states + layers[-1]
            layers.append(states)
        stacked = torch.stack(layers, 2)  # (words, passages, layers, width / 2)
        return [stacked[: len(passage), row] for row, passage in enumerate(inputs)]

    def _layer(self, inputs: torch.Tensor, name: str) -> torch.Tensor:
        """TensorFlow's LSTM cell, with its projection, its clipping, and its 1 added to the forget gate."""
        projection = self.weights[f"{name}/W_P_0"]  # (cells, width / 2)
        cells, state_width = projection.shape
        from_input, from_state = self.weights[f"{name}/W_0"].split([inputs.shape[-1], state_width])
        bias = self.weights[f"{name}/B"] + pad(torch.ones(cells), (2 * cells, cells))  # (4 * cells,)
        cell_clip, state_clip = self.lstm["cell_clip"], self.lstm["proj_clip"]

        cell = torch.zeros(inputs.shape[1], cells)  # (passages, cells)
        state = cell @ projection  # (passages, width / 2)
        outputs = []
        for step in inputs @ from_input + bias:
            input_gate, new, forget_gate, output_gate = (step + state @ from_state).chunk(4, -1)
            cell = forget_gate.sigmoid() * cell + input_gate.sigmoid() * new.tanh()
            cell = cell.clamp(-cell_clip, cell_clip)
            state = (output_gate.sigmoid() * cell.tanh()) @ projection
            state = state.clamp(-state_clip, state_clip)
            outputs.append(state)
        return torch.stack(outputs)  # (words, passages, width / 2)
