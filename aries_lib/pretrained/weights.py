"""Trained weights on disk: safetensors, with a versioned description in its metadata. Nothing is pickled."""

import json
from collections.abc import Collection
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file

from aries_lib.errors import AriesError
from aries_lib.io.writing import replacing

Weights = dict[str, torch.Tensor]
_FORMAT_VERSION = 1


def trained_weights(model: torch.nn.Module) -> Weights:
    return {name: own.detach().to("cpu", copy=True) for name, own in model.named_parameters() if own.requires_grad}


def write_weights(path: Path, weights: Weights, description: dict[str, Any]) -> None:
    with replacing(path) as scratch:
        save_file(weights, scratch, {"aries": json.dumps({"format_version": _FORMAT_VERSION, **description})})


def read_weights(path: Path, tasks: Collection[str]) -> tuple[dict[str, Any], Weights]:
    """The description and the weights of a model for one of `tasks`."""
    try:
        with safe_open(path, "pt") as file:
            saved = json.loads((file.metadata() or {})["aries"])
            weights = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (OSError, KeyError, SafetensorError) as error:
        raise AriesError(f"{path}: not weights that a run saved ({error}). Give a file from runs/weights.") from None
    if saved["format_version"] > _FORMAT_VERSION:
        raise AriesError(f"{path} was saved by a later release. Upgrade to open it.")
    if saved["task"] not in tasks:
        raise AriesError(f"{path} holds a model for {saved['task']}. Give one for: {', '.join(tasks)}.")
    return saved, weights
