"""Spares a BERT-like encoder the work on padding, which is over a third of a batch of pairs drawn at random."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch

from aries_lib.pretrained.freezing import layers_of


class PaddingSkipper:
    """In training, runs the parts of a layer that treat each token alone on the real tokens only.

    The padding's states become zero. Attention masks them, so no real token's state changes.
    """

    def __init__(self, backbone: Any) -> None:
        self._real_places: torch.Tensor | None = None
        backbone.register_forward_pre_hook(self._find_real_places, with_kwargs=True)
        layers: Any = layers_of(backbone)[:-1]  # the last may run at the pooled token alone
        for layer in layers:
            attention = layer.attention
            for module in (attention.self.query, attention.self.key, attention.self.value, attention.output):
                module.forward = partial(self._on_real_tokens, module.forward)
            layer.feed_forward_chunk = partial(self._on_real_tokens, layer.feed_forward_chunk)

    def _find_real_places(self, backbone: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        """Pairs are scored in order of length, which leaves too little padding to pay for the copying."""
        mask = kwargs.get("attention_mask") if torch.is_grad_enabled() else None  # (pairs, tokens)
        self._real_places = None if mask is None else mask.flatten().nonzero()[:, 0]  # (real tokens,)

    def _on_real_tokens(self, function: Callable[..., torch.Tensor], *states: torch.Tensor) -> torch.Tensor:
        if self._real_places is None:
            return function(*states)
        pairs, tokens, _ = states[0].shape
        real = function(*(state.flatten(0, 1).index_select(0, self._real_places) for state in states))
        every = real.new_zeros(pairs * tokens, real.shape[-1]).index_copy_(0, self._real_places, real)
        return every.unflatten(0, (pairs, tokens))  # (pairs, tokens, width)
