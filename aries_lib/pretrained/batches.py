"""Which examples share a step, and their tensors."""

import random
from collections.abc import Sequence

import torch

# Lengths are sorted within this many batches at a time, so that batches differ from epoch to epoch.
_BATCHES_IN_A_POOL = 50


def training_batches(
    sort_keys: Sequence[int] | Sequence[tuple[int, int]], size: int, buckets: bool, rng: random.Random
) -> list[list[int]]:
    """One epoch's batches of example numbers. With `buckets`, a batch holds examples whose keys are close."""
    order = rng.sample(range(len(sort_keys)), len(sort_keys))
    if buckets:
        pools = in_runs(order, size * _BATCHES_IN_A_POOL)
        order = [index for pool in pools for index in sorted(pool, key=sort_keys.__getitem__)]
    batches = in_runs(order, size)
    return rng.sample(batches, len(batches))


def in_runs(indices: list[int], size: int) -> list[list[int]]:
    """Cut into runs of `size`, of which the last may be shorter."""
    return [indices[start : start + size] for start in range(0, len(indices), size)]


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
    longest = max(map(len, rows))
    ids = torch.tensor([[*row, *[value] * (longest - len(row))] for row in rows], device=device)  # (rows, longest)
    lengths = torch.tensor([len(row) for row in rows], device=device)  # (rows,)
    mask = torch.arange(longest, device=device) < lengths[:, None]  # (rows, longest)
    return ids, mask


def states_at(states: torch.Tensor, places: torch.Tensor) -> torch.Tensor:
    """From (rows, tokens, width) states and a place in each row, those places' (rows, width) states."""
    return states[torch.arange(len(states), device=states.device), places]
