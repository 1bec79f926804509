"""Which examples share a step, and their tensors."""

import random
from collections.abc import Sequence

import torch

# Lengths are sorted within this many batches at a time, so that batches differ from epoch to epoch.
_BATCHES_IN_A_POOL = 50


def training_batches(
    sort_keys: Sequence[int] | Sequence[tuple[int, int]], size: int, buckets: bool, rng: random.Random
) -> list[list[int]]:
    order = rng.sample(range(len(sort_keys)), len(sort_keys))
    if buckets:
        pool = size * _BATCHES_IN_A_POOL
        pools = (order[start : start + pool] for start in range(0, len(order), pool))
        order = [index for indices in pools for index in sorted(indices, key=sort_keys.__getitem__)]
    batches = [order[start : start + size] for start in range(0, len(order), size)]
    return rng.sample(batches, len(batches))


def by_token_budget(indices: Sequence[int], lengths: Sequence[int], budget: int) -> list[list[int]]:
    """Sort by length, and cut into pieces of at most `budget` tokens, padding included."""
    pieces: list[list[int]] = []
    for index in sorted(indices, key=lengths.__getitem__):
        if not pieces or (len(pieces[-1]) + 1) * lengths[index] > budget:
            pieces.append([])
        pieces[-1].append(index)
    return pieces


def padded(rows: Sequence[Sequence[int]], value: int, device: torch.device) -> tuple[torch.Tensor, torch.Tensor]:
    """Rows padded on the right, and the mask of their real places. Only the mask tells padding from text."""
    width = max(map(len, rows))
    ids = torch.tensor([[*row, *[value] * (width - len(row))] for row in rows], device=device)
    lengths = torch.tensor([len(row) for row in rows], device=device)
    return ids, torch.arange(width, device=device) < lengths[:, None]
