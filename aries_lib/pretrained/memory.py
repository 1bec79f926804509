"""Making do with the memory that there is. A piece is the examples, by number, that go through a model together."""

import ctypes
import gc
import platform
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

import torch

from aries_lib.errors import AriesError
from aries_lib.pretrained.batches import by_token_budget

PerExample = TypeVar("PerExample")
_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4
# Only CUDA's allocator has an exception of its own. MPS, the CPU and CUDA's libraries raise a plain RuntimeError.
_OUT_OF_MEMORY_WORDS = ("out of memory", "DefaultCPUAllocator", "bad_alloc", "ALLOC_FAILED", "Invalid buffer size")


class NotEnoughMemory(AriesError):
    def __init__(self, purpose: str) -> None:
        super().__init__(
            f"There is not enough memory {purpose}. Close other programs, lower max_tokens, raise frozen_layers, "
            "or choose a smaller model or another device."
        )


def is_out_of_memory(error: BaseException) -> bool:
    if isinstance(error, torch.OutOfMemoryError | MemoryError | NotEnoughMemory):
        return True
    return isinstance(error, RuntimeError) and any(words in str(error) for words in _OUT_OF_MEMORY_WORDS)


@contextmanager
def needing_memory(purpose: str) -> Iterator[None]:
    """For work that cannot be halved."""
    try:
        yield
    except Exception as error:
        if isinstance(error, AriesError) or not is_out_of_memory(error):
            raise
        raise NotEnoughMemory(purpose) from None


def half_the_tokens(piece: Sequence[int], lengths: Sequence[int]) -> int:
    """The budget with which to try again, after `piece` did not fit. Call this once its exception is handled."""
    gc.collect()
    torch.cuda.empty_cache()
    if torch.backends.mps.is_available():
        torch.mps.empty_cache()
    if len(piece) == 1:
        raise NotEnoughMemory(f"for even one input, of length {lengths[piece[0]]:,}")
    return _padded_tokens(piece, lengths) // 2


def within_budget(pieces: Iterable[list[int]], lengths: Sequence[int], budget: int | None) -> list[list[int]]:
    """Cut each piece that is over the budget, and leave the others as they are."""
    fitting = []
    for piece in pieces:
        if budget is None or _padded_tokens(piece, lengths) <= budget:
            fitting.append(piece)
        else:
            fitting += by_token_budget(piece, lengths, budget)
    return fitting


def _padded_tokens(piece: Sequence[int], lengths: Sequence[int]) -> int:
    return len(piece) * max(lengths[index] for index in piece)


def in_pieces(
    compute: Callable[[list[int]], Iterable[PerExample]], pieces: Iterable[list[int]], lengths: Sequence[int]
) -> dict[int, PerExample]:
    """Each example's answer, by its number. When a piece does not fit in memory, it and those after it are halved."""
    answers: dict[int, PerExample] = {}
    waiting = list(pieces)
    while waiting:
        try:
            answers.update(zip(waiting[0], compute(waiting[0]), strict=True))
            del waiting[0]
            continue
        except Exception as error:
            if not is_out_of_memory(error):
                raise
        # Outside the handler, where the traceback no longer holds the failed piece's tensors.
        waiting = within_budget(waiting, lengths, half_the_tokens(waiting[0], lengths))
    return answers


def keep_freed_memory() -> None:
    """Have glibc reuse large blocks. By default it maps each anew, and a step spends its time in page faults."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)
