"""Two frozen readers: a sentence encoder, which reads each unit alone, and an inference model, which reads a pair."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn.functional import layer_norm, normalize
from transformers import AutoModel, AutoModelForSequenceClassification

from aries_lib.errors import AriesError
from aries_lib.pretrained import ENCODER
from aries_lib.pretrained.batches import by_token_budget, padded
from aries_lib.pretrained.checkpoints import Checkpoint, from_pretrained, load_checkpoint, weights_identity
from aries_lib.pretrained.devices import choose_device, has_bfloat16, keep_freed_memory
from aries_lib.pretrained.distances import skip_unreachable_distances
from aries_lib.pretrained.feature_cache import Texts, Vectors, stored
from aries_lib.pretrained.tokens import pair_template, shorten, tokenize

_MAX_TOKENS, _BATCH_TOKENS = 128, 2048
# An inference model's vector: three poolings at each of two depths.
_POOLINGS = 6


@dataclass(frozen=True)
class Blocks:
    """What a frozen model makes of pairs: some wide blocks of `states`, and a few `scores`. A row is a pair."""

    states: list[NDArray[np.float32]]
    scores: NDArray[np.float32]


class FrozenEncoder:
    backbone_class: ClassVar[Any] = AutoModel

    def __init__(self, model: str | Checkpoint, device: str = "auto") -> None:
        self.checkpoint = load_checkpoint(model) if isinstance(model, str) else model
        self.device = choose_device(device)
        self.template = pair_template(self.checkpoint)
        self.precision = "bfloat16" if has_bfloat16(self.device) else "float32"
        self._source = f"{type(self).__name__} {weights_identity(self.checkpoint)} {self.precision}"

    @property
    def facts(self) -> dict[str, Any]:
        return {"revision": self.checkpoint.revision, "precision": self.precision}

    def blocks(self, premises: Sequence[str], conclusions: Sequence[str]) -> Blocks:
        raise NotImplementedError

    @cached_property
    def backbone(self) -> Any:
        """Loaded only if a vector is not on disk yet."""
        keep_freed_memory()
        model = from_pretrained(self.backbone_class, self.checkpoint.name, dtype=getattr(torch, self.precision))
        skip_unreachable_distances(model)
        return model.to(self.device).eval()

    def _rows(self, inputs: Sequence[Texts]) -> list[tuple[list[int], list[int]]]:
        """Each input's token ids, and each token's side: 1 or 2 for a text's, and 0 for a control token."""
        raise NotImplementedError

    def _pool(self, ids: torch.Tensor, mask: torch.Tensor, sides: torch.Tensor) -> torch.Tensor:
        raise NotImplementedError

    @torch.inference_mode()
    def _compute(self, inputs: Sequence[Texts]) -> Vectors:
        rows, pad = self._rows(inputs), self.checkpoint.tokenizer.pad_token_id or 0
        found: dict[int, Vectors] = {}
        for batch in by_token_budget(range(len(rows)), [len(ids) for ids, _ in rows], _BATCH_TOKENS):
            ids, mask = padded([rows[row][0] for row in batch], pad, self.device)
            sides, _ = padded([rows[row][1] for row in batch], 0, self.device)
            found |= zip(batch, self._pool(ids, mask, sides).half().cpu().numpy(), strict=True)
        return np.stack([found[row] for row in range(len(rows))])

    def _vectors(self, inputs: Sequence[Texts]) -> NDArray[np.float32]:
        return stored(self._source, inputs, self._compute).astype(np.float32)


def _mean(states: torch.Tensor, chosen: torch.Tensor) -> torch.Tensor:
    return (states.float() * chosen[..., None]).sum(1) / chosen.sum(1, keepdim=True)


class SentenceEncoder(FrozenEncoder):
    """The mean of the last layer, at length 1, as sentence-transformers pools."""

    def __init__(self, model: str | Checkpoint, device: str = "auto") -> None:
        super().__init__(model, device)
        if self.checkpoint.architecture != ENCODER:
            raise AriesError(f"{self.checkpoint.name} is not an encoder. Try sentence-transformers/all-MiniLM-L6-v2.")

    def __call__(self, texts: Sequence[str]) -> NDArray[np.float32]:
        return self._vectors([(text,) for text in texts])

    def blocks(self, premises: Sequence[str], conclusions: Sequence[str]) -> Blocks:
        first, second = self(premises), self(conclusions)
        return Blocks([first, second, first * second, abs(first - second)], (first * second).sum(1, keepdims=True))

    def _rows(self, inputs: Sequence[Texts]) -> list[tuple[list[int], list[int]]]:
        tokens = tokenize(self.checkpoint.tokenizer, (text for (text,) in inputs))
        before, after = self.template.before, self.template.after
        rows = [[*before, *tokens[text].ids][: _MAX_TOKENS - len(after)] + after for (text,) in inputs]
        return [(ids, [0] * len(ids)) for ids in rows]

    def _pool(self, ids: torch.Tensor, mask: torch.Tensor, sides: torch.Tensor) -> torch.Tensor:
        return normalize(_mean(self.backbone(input_ids=ids, attention_mask=mask).last_hidden_state, mask))


class InferenceEncoder(FrozenEncoder):
    """A model trained on natural language inference, with the premise as premise and the conclusion as hypothesis."""

    backbone_class = AutoModelForSequenceClassification

    def blocks(self, premises: Sequence[str], conclusions: Sequence[str]) -> Blocks:
        """At each depth: the token that its head reads, and each side's mean. The scores are of its own classes."""
        vectors = self._vectors(list(zip(premises, conclusions, strict=True)))
        end = _POOLINGS * self.checkpoint.config.hidden_size
        states = np.split(vectors[:, :end], _POOLINGS, axis=1)
        return Blocks([*states, states[1] * states[2]], vectors[:, end:])

    def _rows(self, inputs: Sequence[Texts]) -> list[tuple[list[int], list[int]]]:
        tokens = tokenize(self.checkpoint.tokenizer, (text for pair in inputs for text in pair))
        before, between, after = ([0] * len(own) for own in vars(self.template).values())
        rows = []
        for premise, conclusion in inputs:
            first, second = shorten(tokens[premise].ids, tokens[conclusion].ids, _MAX_TOKENS - len(self.template))
            sides = [*before, *[1] * len(first), *between, *[2] * len(second), *after]
            rows.append((self.template.join(first, second), sides))
        return rows

    def _pool(self, ids: torch.Tensor, mask: torch.Tensor, sides: torch.Tensor) -> torch.Tensor:
        inputs, config = {"input_ids": ids, "attention_mask": mask}, self.checkpoint.config
        if getattr(config, "type_vocab_size", 0) > 1:
            inputs["token_type_ids"] = (((sides == 2).cumsum(1) > 0) & mask).long()
        read = self.backbone(**inputs, output_hidden_states=True)
        # The top layer has forgotten much that its own three classes do not need, so a lower one is kept too.
        if config.is_encoder_decoder:
            depths = read.encoder_hidden_states[-1], read.decoder_hidden_states[-1]
        else:
            depths = read.hidden_states[2 * (len(read.hidden_states) - 1) // 3], read.hidden_states[-1]
        rows, places = torch.arange(len(ids)), (mask.sum(1) - 1) * (self.checkpoint.architecture != ENCODER)
        pooled = [
            layer_norm(own, own.shape[-1:])
            for states in depths
            for own in (states[rows, places].float(), _mean(states, sides == 1), _mean(states, sides == 2))
        ]
        return torch.cat([*pooled, read.logits.float().log_softmax(1)], 1)


def load_encoder(name: str, device: str = "auto") -> FrozenEncoder:
    """A model that was saved with a classification head reads pairs. Any other reads each unit alone."""
    checkpoint = load_checkpoint(name)
    classifies = any(own.endswith("SequenceClassification") for own in checkpoint.config.architectures or ())
    return (InferenceEncoder if classifies else SentenceEncoder)(checkpoint, device)
