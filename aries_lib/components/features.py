"""Frozen word features. The costly ones are computed once for a document, and kept on disk."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from pathlib import Path

import numpy as np
import torch
from tqdm.auto import tqdm

from aries_lib.components.settings import BERT, ELMO, GLOVE, TaggerSettings
from aries_lib.corpora.document import Passage
from aries_lib.corpora.vectors import elmo_files, glove_file, read_glove
from aries_lib.io.reading import files_digest
from aries_lib.io.writing import replacing
from aries_lib.pretrained.batches import by_token_budget
from aries_lib.pretrained.feature_cache import cache_folder

Words = Sequence[Sequence[str]]
_BERT_LAYERS, _BERT_TOKENS = 4, 512
_WORDS_AT_ONCE = 4000


@dataclass(frozen=True)
class Features:
    """`compute` gives (words, layers, width) for each passage. `source` identifies the weights behind it."""

    layers: int
    width: int
    source: str
    compute: Callable[[Words], list[torch.Tensor]]
    cached: bool = True

    def __call__(self, passages: Sequence[Passage]) -> list[torch.Tensor]:
        if not self.cached:
            return self.compute([passage.words for passage in passages])
        documents = [[own.words for own in group] for _, group in groupby(passages, lambda own: own.document)]
        paths = [self._path(document) for document in documents]
        lengths = [sum(map(len, document)) for document in documents]
        found = {
            number: own for number, path in enumerate(paths) if (own := self._load(path, lengths[number])) is not None
        }
        missing = [number for number in range(len(paths)) if number not in found]
        for batch in tqdm(by_token_budget(missing, lengths, _WORDS_AT_ONCE), "features", leave=False, disable=None):
            with torch.no_grad():
                computed = iter(self.compute([words for number in batch for words in documents[number]]))
            for number in batch:
                found[number] = torch.cat([next(computed) for _ in documents[number]]).cpu().half()
                with replacing(paths[number]) as scratch, scratch.open("wb") as file:
                    np.save(file, found[number].numpy())
        return [
            own for number, document in enumerate(documents) for own in found[number].split(list(map(len, document)))
        ]

    def _path(self, document: Words) -> Path:
        name = hashlib.sha256(json.dumps([self.source, document]).encode()).hexdigest()[:32]
        return cache_folder() / f"{name}.npy"

    def _load(self, path: Path, words: int) -> torch.Tensor | None:
        """A damaged file counts as missing."""
        try:
            stored = np.load(path)
        except (OSError, ValueError, EOFError):
            return None
        return torch.from_numpy(stored) if stored.shape == (words, self.layers, self.width) else None


def load_features(name: str, settings: TaggerSettings, device: torch.device) -> Features:
    return {GLOVE: _glove, ELMO: _elmo, BERT: lambda: _bert(settings.bert_model, device)}[name]()


def _glove() -> Features:
    lookup, width = read_glove(path := glove_file())

    def compute(passages: Words) -> list[torch.Tensor]:
        vector = cache(lookup)
        return [torch.from_numpy(np.stack([vector(word.lower()) for word in words]))[:, None] for words in passages]

    return Features(1, width, f"{path.name} {files_digest(path)}", compute, cached=False)


def _elmo() -> Features:
    from aries_lib.components.elmo import Elmo

    elmo = Elmo(*elmo_files())
    layers, width = elmo([["a"]])[0].shape[1:]
    return Features(layers, width, f"{elmo_files()[1].name} {files_digest(*elmo_files())}", elmo)


def _bert(name: str, device: torch.device) -> Features:
    from transformers import AutoModel

    from aries_lib.components.subwords import windows_of, word_states
    from aries_lib.pretrained.checkpoints import from_pretrained, load_checkpoint, weights_identity

    checkpoint = load_checkpoint(name)
    tokenizer = checkpoint.tokenizer

    @cache  # loaded only if a document is not on disk yet
    def encoder() -> torch.nn.Module:
        with torch.random.fork_rng([]):  # so that a run is the same whether or not it is
            return from_pretrained(AutoModel, name, dtype=torch.float32).to(device).eval()

    def compute(passages: Words) -> list[torch.Tensor]:
        windows = windows_of(tokenizer, passages, min(_BERT_TOKENS, tokenizer.model_max_length))
        return [own[:, None] for own in word_states(encoder(), windows, tokenizer.pad_token_id or 0, _BERT_LAYERS)]

    return Features(1, checkpoint.config.hidden_size, weights_identity(checkpoint), compute)
