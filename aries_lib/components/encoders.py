"""From words to one state for each: the paper's BiLSTM over stacked embeddings, or a fine-tuned Transformer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import nn
from torch.nn.utils.rnn import pad_sequence

from aries_lib.components.features import load_features
from aries_lib.components.settings import CHARS, TaggerSettings, embeddings_of
from aries_lib.corpora.document import Passage
from aries_lib.errors import AriesError
from aries_lib.pretrained.batches import padded
from aries_lib.pretrained.devices import has_bfloat16

_CHARACTER_WIDTH, _FILTERS, _FILTER_WIDTH = 16, 128, 3
# Characters are UTF-8's bytes, so that no vocabulary has to be kept, and then these.
_WORD_START, _WORD_END, _PADDING = range(256, 259)
_WORD_BYTES = 30


@dataclass(frozen=True, eq=False)
class Piece:
    """Words, with what an encoder has worked out for them beforehand."""

    words: Sequence[str]
    features: Sequence[torch.Tensor] = ()

    def __len__(self) -> int:
        return len(self.words)

    def __getitem__(self, part: slice) -> "Piece":
        return Piece(self.words[part], [own[part] for own in self.features])


class Encoder(nn.Module):
    """Called on pieces, it gives (pieces, words, width). `facts` go into the record."""

    width: int
    facts: dict[str, Any]

    def prepare(self, passages: Sequence[Passage]) -> list[Piece]:
        return [Piece(passage.words) for passage in passages]

    def remember_frozen(self, on: bool) -> None:
        """While on, frozen layers keep their output for each piece."""


class ByteDropout(nn.Dropout):
    """Draws a byte for each value, which on a CPU is several times faster. The rate is rounded to 256ths."""

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        if not self.training or not (dropped := int(256 * self.p)):
            return values
        draws = torch.empty(values.numel() // 8 + 1, dtype=torch.int64, device=values.device).random_(-(2**63), None)
        kept = draws.view(torch.uint8)[: values.numel()].view(values.shape) >= dropped
        return values * (kept * (256 / (256 - dropped)))


class CharacterCnn(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embedding = nn.Embedding(_PADDING + 1, _CHARACTER_WIDTH)
        self.convolution = nn.Linear(_FILTER_WIDTH * _CHARACTER_WIDTH, _FILTERS)

    def forward(self, pieces: Sequence[Piece]) -> torch.Tensor:
        """Each distinct word of the batch is computed once."""
        device = self.embedding.weight.device
        index = {word: number for number, word in enumerate(dict.fromkeys(w for own in pieces for w in own.words))}
        spelt = [[_WORD_START, *(word.encode(errors="ignore")[:_WORD_BYTES] or b" "), _WORD_END] for word in index]
        ids, mask = padded(spelt, _PADDING, device)
        filtered = self.convolution(self.embedding(ids).unfold(1, _FILTER_WIDTH, 1).flatten(2))
        vectors = filtered.masked_fill(~mask[:, _FILTER_WIDTH - 1 :, None], -torch.inf).max(1).values.relu()
        places, _ = padded([[index[word] for word in own.words] for own in pieces], 0, device)
        return nn.functional.embedding(places, vectors)


class ScalarMix(nn.Module):
    """ELMo's trainable weighting of its layers."""

    def __init__(self, layers: int) -> None:
        super().__init__()
        self.weights, self.scale = nn.Parameter(torch.zeros(layers)), nn.Parameter(torch.ones(()))

    def forward(self, layers: torch.Tensor) -> torch.Tensor:
        return self.scale * (self.weights.softmax(0)[:, None] * layers).sum(-2)


class BiLstm(Encoder):
    """Joshi et al.'s encoder: two bidirectional layers over the embeddings that the rung names."""

    def __init__(self, rung: str, settings: TaggerSettings, device: torch.device) -> None:
        super().__init__()
        names = embeddings_of(rung)
        self.features = {name: load_features(name, settings, device) for name in names if name != CHARS}
        self.facts = {name: own.source for name, own in self.features.items()} | {"precision": "float32"}
        self.characters = CharacterCnn() if CHARS in names else None
        self.mixes = nn.ModuleList(
            ScalarMix(own.layers) if own.layers > 1 else nn.Flatten(-2) for own in self.features.values()
        )
        self.width, self.dropout, self.device = 2 * settings.hidden, ByteDropout(settings.dropout), device
        embedded = _FILTERS * (CHARS in names) + sum(own.width for own in self.features.values())
        # An LSTM for each direction: packed sequences would take torch's slow path on a CPU.
        self.ahead, self.behind = (
            nn.ModuleList(nn.LSTM(width, settings.hidden, batch_first=True) for width in (embedded, self.width))
            for _ in range(2)
        )

    def prepare(self, passages: Sequence[Passage]) -> list[Piece]:
        columns = [features(passages) for features in self.features.values()]
        return [Piece(passage.words, own) for passage, *own in zip(passages, *columns, strict=True)]

    def forward(self, pieces: Sequence[Piece]) -> torch.Tensor:
        parts = [self.characters(pieces)] if self.characters else []
        for column, mix in enumerate(self.mixes):
            stacked = pad_sequence([own.features[column] for own in pieces], batch_first=True)
            parts.append(mix(stacked.to(self.device, torch.float32)))
        states = torch.cat(parts, -1)
        # Reverses each row's own words, and leaves its padding at the end.
        lengths = torch.tensor([[len(own)] for own in pieces], device=self.device)
        places = torch.arange(states.shape[1], device=self.device)
        rows = torch.arange(len(pieces), device=self.device)[:, None] * len(places)
        mirror = (rows + torch.where(places < lengths, lengths - 1 - places, places)).flatten()

        def mirrored(values: torch.Tensor) -> torch.Tensor:
            return values.flatten(0, 1).index_select(0, mirror).view(values.shape)

        for ahead, behind in zip(self.ahead, self.behind, strict=True):
            states = self.dropout(states)
            states = torch.cat([ahead(states)[0], mirrored(behind(mirrored(states))[0])], -1)
        return self.dropout(states)


class Transformer(Encoder):
    """A pretrained encoder, read at each word's first subword."""

    def __init__(self, name: str, settings: TaggerSettings, device: torch.device) -> None:
        from transformers import AutoModel

        from aries_lib.pretrained import ENCODER
        from aries_lib.pretrained.checkpoints import from_pretrained, load_checkpoint
        from aries_lib.pretrained.freezing import freeze, gather_frozen_layers

        super().__init__()
        checkpoint = load_checkpoint(name)
        if checkpoint.architecture != ENCODER:
            raise AriesError(f"finetune needs an encoder, and {name} is not one. Try FacebookAI/roberta-base.")
        if settings.max_tokens > (limit := checkpoint.tokenizer.model_max_length):
            raise AriesError(f"max_tokens is {settings.max_tokens}, but {name} reads {limit}. Lower it.")
        self.tokenizer, self.max_tokens, self.device = checkpoint.tokenizer, settings.max_tokens, device
        self.in_bfloat16 = settings.bfloat16 and has_bfloat16(device)
        attention = "eager" if device.type == "cpu" else None
        self.backbone = from_pretrained(AutoModel, name, dtype=torch.float32, attn_implementation=attention)
        if getattr(self.backbone, "pooler", None) is not None:
            self.backbone.pooler.requires_grad_(False)
        if settings.frozen_layers:
            freeze(self.backbone, settings.frozen_layers, self.in_bfloat16)
        # In a list, so that torch does not register the layers under a second name.
        self._frozen = [gather_frozen_layers(self.backbone, settings.frozen_layers)]
        self.width, self.dropout = checkpoint.config.hidden_size, ByteDropout(settings.dropout)
        self.facts = {"revision": checkpoint.revision, "precision": "bfloat16" if self.in_bfloat16 else "float32"}

    def remember_frozen(self, on: bool) -> None:
        if frozen := self._frozen[0]:
            frozen.remember(on)

    def train(self, mode: bool = True) -> "Transformer":
        """The pretrained layers have no dropout: on a CPU, drawing its masks is a large part of a step."""
        super().train(mode)
        self.backbone.eval()
        return self

    def forward(self, pieces: Sequence[Piece]) -> torch.Tensor:
        from aries_lib.components.subwords import windows_of, word_states

        windows = windows_of(self.tokenizer, [own.words for own in pieces], self.max_tokens)
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.in_bfloat16):
            states = word_states(self.backbone, windows, self.tokenizer.pad_token_id or 0, frozen=self._frozen[0])
        return self.dropout(pad_sequence(states, batch_first=True).float())
