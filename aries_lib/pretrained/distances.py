"""DeBERTa scores every token against all 512 relative positions. A short input can use only a few of them."""

from functools import partial
from typing import Any

from torch import nn


def skip_unreachable_distances(model: nn.Module) -> None:
    """The outputs change only by rounding. A model of another family is left as it is."""
    for module in model.modules():
        if hasattr(module, "pos_ebd_size") and hasattr(module, "disentangled_attention_bias"):
            module.register_forward_pre_hook(partial(_narrow, module.pos_ebd_size), with_kwargs=True)


def _narrow(middle: Any, attention: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, Any]:
    """Row `middle` of the table is distance zero."""
    attention.pos_ebd_size = reach = min(middle, args[0].shape[1])
    return args, kwargs | {"rel_embeddings": kwargs["rel_embeddings"][middle - reach : middle + reach]}
