"""A linear-chain conditional random field over IOB2 tags, and perhaps E tags, in which only valid sequences exist."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import nn

from aries_lib.components.end_tags import CONTINUING
from aries_lib.components.likely_spans import Chain

# A forbidden step's score. Its exponential is exactly zero.
_NEVER = -1e9


class Crf(nn.Module):
    """Emissions are (passages, words, tags). `mask` marks the real words, which come first in each row."""

    opens: torch.Tensor
    follows: torch.Tensor
    closes: torch.Tensor

    def __init__(self, tags: Sequence[str]) -> None:
        super().__init__()
        self.start, self.end = nn.Parameter(torch.zeros(len(tags))), nn.Parameter(torch.zeros(len(tags)))
        self.transitions = nn.Parameter(torch.zeros(len(tags), len(tags)))
        self.tags = tuple(tags)
        closes = {tag: tag[0] != "I" or "E" + tag[1:] not in tags for tag in tags}
        follows = [
            [last[0] in "BI" and last[1:] == tag[1:] if tag[0] in CONTINUING else closes[last] for tag in tags]
            for last in tags
        ]
        self.register_buffer("opens", torch.tensor([tag[0] not in CONTINUING for tag in tags]), persistent=False)
        self.register_buffer("follows", torch.tensor(follows), persistent=False)
        self.register_buffer("closes", torch.tensor(list(closes.values())), persistent=False)

    @torch.no_grad()
    def start_from_counts(self, sequences: Sequence[Sequence[int]]) -> None:
        """Set the transitions to their smoothed log-frequencies. From zero, Adam needs many epochs to get there."""
        counts = torch.ones(self.transitions.shape)
        for (last, tag), count in Counter(step for own in sequences for step in pairwise(own)).items():
            counts[last, tag] += count
        self.transitions.copy_((counts / (counts * self.follows.cpu()).sum(1, keepdim=True)).log())

    def _allowed(self) -> list[torch.Tensor]:
        masked = (self.start, self.opens), (self.transitions, self.follows), (self.end, self.closes)
        return [scores.masked_fill(~allowed, _NEVER) for scores, allowed in masked]

    @torch.no_grad()
    def chain(self) -> Chain:
        return Chain(self.tags, *(own.cpu().double().numpy() for own in self._allowed()))

    def loss(self, emissions: torch.Tensor, tags: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        """Each passage's negative log-likelihood."""
        start, transitions, end = self._allowed()
        last = tags.gather(1, mask.sum(1, keepdim=True) - 1)[:, 0]
        emitted = emissions.gather(2, tags[..., None])[..., 0].masked_fill(~mask, 0).sum(1)
        moved = transitions[tags[:, :-1], tags[:, 1:]].masked_fill(~mask[:, 1:], 0).sum(1)
        return self.log_partition(emissions, mask) - (start[tags[:, 0]] + emitted + moved + end[last])

    def log_partition(self, emissions: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        """Multiplies the words' matrices pairwise: a dozen rounds, where the usual loop takes a step a word."""
        start, transitions, end = self._allowed()
        count = len(start)
        first = (start + emissions[:, :1])[:, :, None].expand(-1, -1, count, -1)
        # On the CPU, as float64's range is needed and MPS has none.
        steps = torch.cat([first, transitions + emissions[:, 1:, None]], 1).cpu().double()
        real, identity = mask.cpu(), torch.eye(count, dtype=torch.float64)
        peaks = steps.detach().amax((2, 3), keepdim=True)
        matrices = torch.where(real[..., None, None], (steps - peaks).exp(), identity)
        log_scale = peaks.flatten(1).masked_fill(~real, 0).sum(1)
        while matrices.shape[1] > 1:
            if matrices.shape[1] % 2:
                matrices = torch.cat([matrices, identity.expand(len(matrices), 1, -1, -1)], 1)
            matrices = matrices[:, ::2] @ matrices[:, 1::2]
            peaks = matrices.detach().amax((2, 3), keepdim=True)
            matrices, log_scale = matrices / peaks, log_scale + peaks.log().flatten(1).sum(1)
        total = (matrices[:, 0, 0] * end.cpu().double().exp()).sum(1)
        return (log_scale + total.log()).to(emissions.dtype).to(emissions.device)

    @torch.no_grad()
    def decode(self, emissions: torch.Tensor, mask: torch.Tensor) -> list[list[int]]:
        """Each passage's best valid sequence, by Viterbi's algorithm."""
        start, transitions, end, scores = (own.cpu().double().numpy() for own in (*self._allowed(), emissions))
        lengths = mask.sum(1).tolist()
        best, back = np.empty_like(scores), np.zeros(scores.shape, dtype=np.int64)
        best[:, 0] = start + scores[:, 0]
        for place in range(1, scores.shape[1]):
            options = best[:, place - 1, :, None] + transitions
            back[:, place], best[:, place] = options.argmax(1), options.max(1) + scores[:, place]
        paths = []
        for row, length in enumerate(lengths):
            path = [int((best[row, length - 1] + end).argmax())]
            for pointers in back[row, 1:length][::-1].tolist():
                path.append(pointers[path[-1]])
            paths.append(path[::-1])
        return paths
