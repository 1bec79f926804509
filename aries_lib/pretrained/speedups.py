"""Changes to a pretrained backbone that make it faster. The book's page on speed says what each costs."""

from typing import Any

import torch
from torch import nn
from transformers.activations import NewGELUActivation

from aries_lib.pretrained.freezing import GPT2, T5, layers_of


def fuse_activations(backbone: Any) -> None:
    """GPT-2 writes its GELU as eight operations. This is the same function as one."""
    for module in list(backbone.modules()):
        for name, child in module.named_children():
            if isinstance(child, NewGELUActivation):
                setattr(module, name, nn.GELU(approximate="tanh"))


class PooledLastLayer:
    """Runs the last layer at the pooled token alone. The other tokens' outputs would never be read."""

    def __init__(self, backbone: Any) -> None:
        self.layer: Any = layers_of(backbone)[-1]
        self.heads = backbone.config.num_attention_heads
        self.mask = self.places = torch.empty(0)
        self.layer.forward = self._gpt2 if backbone.config.model_type == GPT2 else self._bert

    def _pooled(self, states: torch.Tensor) -> torch.Tensor:
        return states[torch.arange(len(states), device=states.device), self.places][:, None]

    def _attend(
        self, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, dropout: nn.Dropout, scale: float
    ) -> torch.Tensor:
        query, key, value = (x.unflatten(-1, (self.heads, -1)).transpose(1, 2) for x in (query, key, value))
        scores = (query @ key.mT * scale).masked_fill(~self.mask[:, None, None], -torch.inf)
        return (dropout(scores.softmax(-1)) @ value).transpose(1, 2).flatten(2)

    def _bert(self, hidden: torch.Tensor, *args: Any, **kwargs: Any) -> torch.Tensor:
        own, pooled = self.layer.attention.self, self._pooled(hidden)
        context = self._attend(own.query(pooled), own.key(hidden), own.value(hidden), own.dropout, own.scaling)
        return self.layer.feed_forward_chunk(self.layer.attention.output(context, pooled))

    def _gpt2(self, hidden: torch.Tensor, *args: Any, **kwargs: Any) -> torch.Tensor:
        own = self.layer.attn
        query, key, value = own.c_attn(self.layer.ln_1(hidden)).chunk(3, -1)
        context = self._attend(self._pooled(query), key, value, own.attn_dropout, own.scaling)
        pooled = self._pooled(hidden) + own.resid_dropout(own.c_proj(context))
        # GPT2Model reshapes what it gets to the input's length.
        return (pooled + self.layer.mlp(self.layer.ln_2(pooled))).expand_as(hidden)


class OneTokenCrossAttention:
    """Moves T5's key and value projections from every input token to the decoder's only token. They have no bias."""

    def __init__(self, attention: Any) -> None:
        self.attention, self._usual = attention, attention.forward
        attention.forward = self._forward

    def _forward(
        self, hidden: torch.Tensor, mask: torch.Tensor | None, key_value_states: torch.Tensor, **kwargs: Any
    ) -> Any:
        own = self.attention
        if hidden.shape[1] > 1:
            return self._usual(hidden, mask=mask, key_value_states=key_value_states, **kwargs)
        to_key, to_value = (linear.weight.unflatten(0, (own.n_heads, -1)) for linear in (own.k, own.v))
        query = torch.einsum("bhd,hdw->bhw", own.q(hidden[:, 0]).unflatten(-1, (own.n_heads, -1)), to_key)
        scores = query @ key_value_states.mT
        if mask is not None:  # true or false for the fused kernels, and else a number to add
            scores = scores.masked_fill(~mask[:, 0], -torch.inf) if mask.dtype == torch.bool else scores + mask[:, 0]
        read = nn.functional.dropout(scores.softmax(-1), own.dropout, own.training) @ key_value_states
        return own.o(torch.einsum("bhw,hdw->bhd", read, to_value).flatten(1))[:, None], None, None


def shorten_cross_attention(backbone: Any) -> None:
    """Not for a T5 that can generate, which feeds its decoder one token at a time and needs its cache."""
    if backbone.config.model_type == T5 and not backbone.can_generate():
        for block in backbone.decoder.block:
            OneTokenCrossAttention(block.layer[1].EncDecAttention)
