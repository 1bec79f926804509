"""A pretrained backbone, made ready for a relation head."""

from collections.abc import Sequence
from typing import Any, ClassVar

import pandas as pd
import torch
from torch import nn
from transformers import AutoModel

from aries_lib.errors import AriesError
from aries_lib.pretrained import ENCODER, speedups
from aries_lib.pretrained.batches import padded
from aries_lib.pretrained.checkpoints import Checkpoint, from_pretrained
from aries_lib.pretrained.devices import has_bfloat16
from aries_lib.pretrained.freezing import freeze, gather_frozen_layers, is_known
from aries_lib.pretrained.weights import Weights, trained_weights
from aries_lib.relations.data import RelationData
from aries_lib.relations.inputs import Example
from aries_lib.relations.settings import Settings

# Class logits, and for each pair the loss that the task adds to that of the class, if it has one.
Outputs = tuple[torch.Tensor, torch.Tensor | None]


class RelationModel(nn.Module):
    """What the task set-ups share."""

    task: ClassVar[str]
    backbone_class: ClassVar[Any] = AutoModel

    def __init__(
        self, checkpoint: Checkpoint, classes: Sequence[str], settings: Settings, device: torch.device
    ) -> None:
        super().__init__()
        self.checkpoint, self.classes, self.settings, self.device = (
            checkpoint,
            tuple(classes),
            settings,
            device,
        )
        if settings.max_tokens > (limit := checkpoint.tokenizer.model_max_length):
            raise AriesError(f"max_tokens is {settings.max_tokens}, but {checkpoint.name} reads {limit}. Lower it.")
        self.in_bfloat16 = settings.bfloat16 and has_bfloat16(device)
        # On a CPU in bfloat16, the fused attention kernel's backward pass takes several times as long.
        attention = "eager" if device.type == "cpu" else None
        self.backbone = from_pretrained(
            self.backbone_class, checkpoint.name, dtype=torch.float32, attn_implementation=attention
        )
        if getattr(self.backbone, "pooler", None) is not None and is_known(self.backbone):
            self.backbone.pooler = None
        self.width: int = checkpoint.config.hidden_size
        speedups.fuse_activations(self.backbone)
        speedups.shorten_cross_attention(self.backbone)
        if settings.freeze_embeddings or settings.frozen_layers:
            freeze(self.backbone, settings.frozen_layers, self.in_bfloat16)
        # In a list, so that torch does not register the layers under a second name.
        self._frozen = [gather_frozen_layers(self.backbone, 0 if settings.dropout else settings.frozen_layers)]

    def examples(self, data: RelationData, pairs: pd.DataFrame, *, training: bool = False) -> list[Example]:
        raise NotImplementedError

    def scored_examples(self, data: RelationData, pairs: pd.DataFrame) -> list[Example]:
        """The examples, less any tokens that cannot change their class."""
        return self.examples(data, pairs)

    def outputs(self, examples: Sequence[Example]) -> Outputs:
        raise NotImplementedError

    def forward(self, examples: Sequence[Example]) -> Outputs:
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.in_bfloat16):
            logits, own_loss = self.outputs(examples)
        return logits.float(), own_loss

    def train(self, mode: bool = True) -> "RelationModel":
        super().train(mode)
        self.backbone.train(mode and self.settings.dropout)
        return self

    def remember_frozen(self, on: bool) -> None:
        if frozen := self._frozen[0]:
            frozen.remember(on)

    def trained_weights(self) -> Weights:
        return trained_weights(self)

    def backbone_inputs(self, examples: Sequence[Example]) -> dict[str, Any]:
        config = self.checkpoint.config
        pad = self.checkpoint.tokenizer.pad_token_id or 0
        ids, mask = padded([example.ids for example in examples], pad, self.device)
        inputs: dict[str, Any] = {"input_ids": ids, "attention_mask": mask}
        if getattr(config, "type_vocab_size", 0) > 1:
            starts = torch.tensor([example.second_start for example in examples], device=self.device)
            inputs["token_type_ids"] = (torch.arange(ids.shape[1], device=self.device) >= starts[:, None]).long()
        if config.is_encoder_decoder:
            rows = [example.decoder_ids or [] for example in examples]
            inputs["decoder_input_ids"], inputs["decoder_attention_mask"] = padded(rows, pad, self.device)
        if self.checkpoint.architecture != ENCODER:
            inputs["use_cache"] = False
        if frozen := self._frozen[0]:
            frozen.batch = [(example, len(example.ids)) for example in examples]
        return inputs
