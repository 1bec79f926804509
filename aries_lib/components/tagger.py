"""A tagger: one encoder, and a CRF head for each corpus. Also saving and reloading it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import nn

from aries_lib.components.crf import Crf
from aries_lib.components.encoders import BiLstm, Encoder, Piece, Transformer
from aries_lib.components.end_tags import end_tags, with_ends, without_ends
from aries_lib.components.likely_spans import likely_tags
from aries_lib.components.settings import FINETUNE, MTL, STL, TaggerSettings
from aries_lib.corpora.document import Passage
from aries_lib.errors import AriesError, unknown_choice
from aries_lib.pretrained.batches import by_token_budget, padded
from aries_lib.pretrained.devices import choose_device, keep_freed_memory
from aries_lib.pretrained.weights import Weights, read_weights, trained_weights, write_weights

_ENCODERS = {STL: BiLstm, MTL: BiLstm, FINETUNE: Transformer}
_PREDICTED_WORDS = 8000


class Tagger(nn.Module):
    """`tags` has each corpus's tags. `best` has, after training, the weights of each corpus's best epoch."""

    def __init__(
        self, task: str, name: str, tags: Mapping[str, Sequence[str]], settings: TaggerSettings, device: torch.device
    ) -> None:
        super().__init__()
        self.task, self.name, self.settings, self.device = task, name, settings, device
        self.tags = {corpus: tuple(own) for corpus, own in tags.items()}
        self.encoder: Encoder = _ENCODERS[task](name, settings, device)
        states = [[*own, *end_tags(own)] if settings.end_tags else own for own in tags.values()]
        self.heads = nn.ModuleList(nn.Linear(self.encoder.width, len(own)) for own in states)
        self.crfs: Any = nn.ModuleList(map(Crf, states))
        self.best: dict[str, Weights] = {}

    def _emissions(self, corpus: str, pieces: Sequence[Piece]) -> tuple[Crf, torch.Tensor, torch.Tensor]:
        number = list(self.tags).index(corpus)
        crf = self.crfs[number]
        # A long span sums many I scores, whose noise would drown the scores of its two ends.
        weights = torch.tensor([self.settings.inside_weight if tag[0] in "IO" else 1.0 for tag in crf.tags])
        emissions = self.heads[number](self.encoder(pieces)) * weights.to(self.device)
        lengths = torch.tensor([[len(own)] for own in pieces], device=self.device)
        return crf, emissions, torch.arange(emissions.shape[1], device=self.device) < lengths

    def paths(self, crf: Crf, tags: Sequence[Sequence[str]]) -> list[list[int]]:
        """Sequences of IOB2 tags, as one of this tagger's CRFs numbers them."""
        index = {tag: number for number, tag in enumerate(crf.tags)}
        return [[index[tag] for tag in (with_ends(own) if self.settings.end_tags else own)] for own in tags]

    def loss(self, corpus: str, pieces: Sequence[Piece], tags: Sequence[Sequence[str]]) -> torch.Tensor:
        """The negative log-likelihood, summed over the pieces."""
        crf, emissions, mask = self._emissions(corpus, pieces)
        return crf.loss(emissions, padded(self.paths(crf, tags), 0, self.device)[0], mask).sum()

    def _tags(self, crf: Crf, emissions: torch.Tensor, mask: torch.Tensor) -> list[list[str]]:
        if not (threshold := self.settings.span_threshold):
            return [without_ends([crf.tags[number] for number in path]) for path in crf.decode(emissions, mask)]
        chain = crf.chain()
        return [
            likely_tags(chain, row[own].cpu().double().numpy(), threshold)
            for row, own in zip(emissions, mask, strict=True)
        ]

    @torch.no_grad()
    def decode(self, corpus: str, pieces: Sequence[Piece]) -> list[list[str]]:
        self.eval()
        found: list[list[str]] = [[] for _ in pieces]
        with_words = [index for index, own in enumerate(pieces) if len(own)]
        for batch in by_token_budget(with_words, list(map(len, pieces)), _PREDICTED_WORDS):
            crf, emissions, mask = self._emissions(corpus, [pieces[index] for index in batch])
            if not emissions.isfinite().all():
                raise AriesError("The tagger's outputs are not finite, so the run stops. Lower learning_rate.")
            for index, tags in zip(batch, self._tags(crf, emissions, mask), strict=True):
                found[index] = tags
        return found


def build_tagger(
    task: str,
    name: str,
    tags: Mapping[str, Sequence[str]],
    settings: TaggerSettings,
    seed: int = 1,
    device: str = "auto",
) -> Tagger:
    """`name` is a rung such as chars+glove, or for finetune, a hub name or folder. `tags` is by corpus."""
    if task not in _ENCODERS:
        raise unknown_choice("task", task, _ENCODERS)
    place = choose_device(device)
    keep_freed_memory()
    torch.manual_seed(seed)
    return Tagger(task, name, tags, settings, place).to(place)


def tag_passages(tagger: Tagger, corpus: str, passages: Sequence[Passage]) -> list[list[str]]:
    """A tag for every word, from that corpus's head at its own best epoch. Passages are read whole."""
    if corpus not in tagger.tags:
        raise unknown_choice("corpus", corpus, tagger.tags)
    if corpus in tagger.best:
        tagger.load_state_dict(tagger.best[corpus], strict=False)
    return tagger.decode(corpus, tagger.encoder.prepare(passages))


def describe_tagger(tagger: Tagger) -> dict[str, Any]:
    return tagger.encoder.facts | {
        "weights": sum(own.numel() for own in tagger.parameters()),
        "trained_weights": sum(own.numel() for own in tagger.parameters() if own.requires_grad),
    }


def save_tagger(tagger: Tagger, path: Path) -> None:
    """The trained weights of each corpus's best epoch. The frozen ones come from their source again."""
    description = {"task": tagger.task, "model": tagger.name, "tags": tagger.tags, **tagger.encoder.facts}
    best = [tagger.best.get(corpus) or trained_weights(tagger) for corpus in tagger.tags]
    weights = {f"{number}/{name}": own for number, kept in enumerate(best) for name, own in kept.items()}
    write_weights(path, weights, description | {"settings": tagger.settings.model_dump()})


def load_tagger(path: str | Path, device: str = "auto") -> Tagger:
    """The tagger that a run saved."""
    saved, weights = read_weights(Path(path), _ENCODERS)
    settings = TaggerSettings(**saved["settings"])
    tagger = build_tagger(saved["task"], saved["model"], saved["tags"], settings, device=device)
    shapes = {name: own.shape for name, own in trained_weights(tagger).items()}
    for number, corpus in enumerate(tagger.tags):
        own = {name.partition("/")[2]: value for name, value in weights.items() if name.startswith(f"{number}/")}
        if {name: value.shape for name, value in own.items()} != shapes:
            raise AriesError(f"{path} does not fit {saved['model']} as it is now. Train it again.")
        tagger.best[corpus] = own
    return tagger
