"""ARIES's three task set-ups: what each reads, pools and learns beside the class."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd
import torch
from torch import nn
from torch.nn.functional import cross_entropy, layer_norm
from transformers import AutoModelForSeq2SeqLM

from aries_lib.errors import AriesError
from aries_lib.pretrained import DECODER, ENCODER, ENCODER_DECODER, speedups
from aries_lib.pretrained.batches import padded
from aries_lib.pretrained.checkpoints import Checkpoint
from aries_lib.pretrained.freezing import is_known
from aries_lib.relations.data import RelationData
from aries_lib.relations.inputs import NO_TAG, Example, seqaln_examples, seqcls_examples
from aries_lib.relations.models import Outputs, RelationModel
from aries_lib.relations.settings import Settings
from aries_lib.relations.windows import TAGS, tokcls_examples


def _two_layer_head(inputs: int, width: int, classes: int) -> nn.Module:
    last, hidden = nn.Linear(width, classes), nn.Linear(inputs, width)
    return nn.Sequential(nn.Dropout(0.1), hidden, nn.Tanh(), nn.Dropout(0.1), last)


def _states_at(states: torch.Tensor, places: torch.Tensor) -> torch.Tensor:
    return states[torch.arange(len(states), device=states.device), places]


def _token_loss(logits: torch.Tensor, examples: Sequence[Example]) -> torch.Tensor:
    """Each example's mean cross-entropy over its tokens that have a target."""
    targets, _ = padded([example.targets or [] for example in examples], NO_TAG, logits.device)
    losses = cross_entropy(logits.flatten(0, 1).float(), targets.flatten(), ignore_index=NO_TAG, reduction="none")
    return losses.view_as(targets).sum(1) / (targets != NO_TAG).sum(1).clamp(min=1)


class SequenceClassifier(RelationModel):
    """ARIES 3.3.1. An encoder is pooled at its first token, and a decoder at its last."""

    task = "seqcls"

    def __init__(
        self, checkpoint: Checkpoint, classes: Sequence[str], settings: Settings, device: torch.device
    ) -> None:
        super().__init__(checkpoint, classes, settings, device)
        # The shapes of transformers' heads for GPT-2, and for RoBERTa and T5, which the paper uses.
        if checkpoint.architecture == DECODER:
            linear = nn.Linear(self.width, len(classes))
            nn.init.zeros_(linear.weight)  # GPT-2's states are large, and random weights would swamp the start
            self.head: nn.Module = linear
        else:
            self.head = _two_layer_head(self.width, self.width, len(classes))
        self._last_layer = speedups.PooledLastLayer(self.backbone) if is_known(self.backbone) else None

    def examples(self, data: RelationData, pairs: pd.DataFrame, *, training: bool = False) -> list[Example]:
        return seqcls_examples(self.checkpoint, pairs, self.settings)

    def outputs(self, examples: Sequence[Example]) -> Outputs:
        inputs = self.backbone_inputs(examples)
        mask = inputs.get("decoder_attention_mask", inputs["attention_mask"])
        places = (mask.sum(1) - 1) * (self.checkpoint.architecture != ENCODER)
        if self._last_layer:
            self._last_layer.mask, self._last_layer.places = mask, places
            places = torch.zeros_like(places)
        return self.head(_states_at(self.backbone(**inputs).last_hidden_state, places)), None


class TokenClassifier(RelationModel):
    """ARIES 3.3.2. An encoder-decoder is tagged and pooled in its encoder, and adds one decoder step to the head."""

    task = "tokcls"

    def __init__(
        self, checkpoint: Checkpoint, classes: Sequence[str], settings: Settings, device: torch.device
    ) -> None:
        super().__init__(checkpoint, classes, settings, device)
        parts = 3 + (checkpoint.architecture == ENCODER_DECODER)
        self.head = _two_layer_head(parts * self.width, self.width, len(classes))
        self.tagger = nn.Linear(self.width, len(TAGS))

    def examples(self, data: RelationData, pairs: pd.DataFrame, *, training: bool = False) -> list[Example]:
        return tokcls_examples(self.checkpoint, data, pairs, self.settings, training)

    def scored_examples(self, data: RelationData, pairs: pd.DataFrame) -> list[Example]:
        examples = self.examples(data, pairs)
        if self.checkpoint.architecture != DECODER:
            return examples
        # A decoder's states do not depend on later tokens, and the class is read no later than the candidate.
        return [replace(example, ids=example.ids[: example.pooled[1][-1] + 1]) for example in examples]

    def _normalised(self, states: torch.Tensor) -> torch.Tensor:
        """The three architectures' states differ in size a hundredfold."""
        if self.settings.damped_states:
            # A few of GPT-2's dimensions are so large that the norm alone would leave the rest near zero.
            states = torch.asinh(states / states.abs().mean(-1, keepdim=True))
        return layer_norm(states, [self.width])

    def outputs(self, examples: Sequence[Example]) -> Outputs:
        read = self.backbone(**self.backbone_inputs(examples))
        states, extra = self._normalised(read.last_hidden_state), []
        if self.checkpoint.architecture == ENCODER_DECODER:
            states, extra = self._normalised(read.encoder_last_hidden_state), [states[:, 0]]
        shares = torch.zeros(len(examples), 2, states.shape[1])
        for row, example in enumerate(examples):
            for side, places in enumerate(example.pooled):
                shares[row, side, list(places)] = 1 / len(places)
        anchor, candidate = (shares.to(states) @ states).unbind(1)
        logits = self.head(torch.cat([anchor, candidate, anchor * candidate, *extra], dim=-1))
        return logits, _token_loss(self.tagger(states), examples) if examples[0].targets else None


class SequenceAligner(RelationModel):
    """ARIES 3.3.3 and A.3. A linear head reads the encoder's and the decoder's states at their last tokens."""

    task = "seqaln"
    backbone_class = AutoModelForSeq2SeqLM

    def __init__(
        self, checkpoint: Checkpoint, classes: Sequence[str], settings: Settings, device: torch.device
    ) -> None:
        if checkpoint.architecture != ENCODER_DECODER:
            raise AriesError(
                f"seqaln needs an encoder-decoder, and {checkpoint.name} is not one. Try google-t5/t5-small."
            )
        super().__init__(checkpoint, classes, settings, device)
        self.head = nn.Linear(2 * self.width, len(classes))

    def examples(self, data: RelationData, pairs: pd.DataFrame, *, training: bool = False) -> list[Example]:
        return seqaln_examples(self.checkpoint, pairs, self.settings, training)

    def outputs(self, examples: Sequence[Example]) -> Outputs:
        inputs = self.backbone_inputs(examples)
        masks = inputs["attention_mask"], inputs["decoder_attention_mask"]
        generation_loss = None
        if examples[0].targets:
            read = self.backbone(**inputs, output_hidden_states=True)
            encoded, decoded = read.encoder_last_hidden_state, read.decoder_hidden_states[-1]
            generation_loss = _token_loss(read.logits, examples)
        else:  # without the product with the whole vocabulary, which is most of the decoder's work
            encoded = self.backbone.get_encoder()(input_ids=inputs["input_ids"], attention_mask=masks[0])[0]
            decoded = self.backbone.get_decoder()(
                input_ids=inputs["decoder_input_ids"],
                attention_mask=masks[1],
                encoder_hidden_states=encoded,
                encoder_attention_mask=masks[0],
                use_cache=False,
            )[0]
        finals = [_states_at(states, mask.sum(1) - 1) for states, mask in zip((encoded, decoded), masks, strict=True)]
        return self.head(torch.cat(finals, dim=-1)), generation_loss
