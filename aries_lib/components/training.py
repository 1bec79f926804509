"""Single- and multi-task training of a tagger."""

import math
import random
import time
from collections.abc import Sequence

import torch
from tqdm.auto import tqdm

from aries_lib.components.data import ComponentData
from aries_lib.components.encoders import Piece
from aries_lib.components.settings import FINETUNE
from aries_lib.components.tagger import Tagger
from aries_lib.corpora.document import Passage
from aries_lib.errors import AriesError
from aries_lib.metrics.spans import span_f1
from aries_lib.pretrained.batches import by_token_budget
from aries_lib.pretrained.weights import trained_weights

Example = tuple[Piece, Sequence[str]]
_SENTENCE_ENDS = frozenset(".!?")
# Batches hold pieces of a similar length. This much noise in the lengths makes them differ from epoch to epoch.
_LENGTH_NOISE = 0.1


def cut_points(passage: Passage, limit: int) -> list[int]:
    """Where a training passage's pieces end: near equal lengths, and if possible outside spans and after sentences."""
    length, ends = len(passage.words), [0]
    while length - ends[-1] > limit:
        left = length - ends[-1]
        ideal = ends[-1] + left / math.ceil(left / limit)
        options = range(ends[-1] + limit // 4, ends[-1] + limit + 1)
        ranked = (
            (passage.tags[end][0] == "I", passage.words[end - 1] not in _SENTENCE_ENDS, abs(end - ideal), end)
            for end in options
        )
        ends.append(min(ranked)[-1])
    return [*ends, length]


def _examples(tagger: Tagger, passages: Sequence[Passage]) -> list[Example]:
    examples: list[Example] = []
    for passage, whole in zip(passages, tagger.encoder.prepare(passages), strict=True):
        ends = cut_points(passage, tagger.settings.piece_words)
        for part in map(slice, ends, ends[1:]):
            first, *rest = passage.tags[part]
            examples.append((whole[part], ["B" + first[1:] if first[0] == "I" else first, *rest]))
    return examples


def epoch_batches(lengths: Sequence[Sequence[int]], words: int, rng: random.Random) -> list[tuple[int, list[int]]]:
    """Every corpus's batches, shuffled together: each is drawn in proportion to its size."""
    batches = []
    for corpus, own in enumerate(lengths):
        noisy = [round(length * rng.uniform(1 - _LENGTH_NOISE, 1 + _LENGTH_NOISE)) for length in own]
        order = rng.sample(range(len(own)), len(own))
        batches += [(corpus, batch) for batch in by_token_budget(order, noisy, words)]
    return rng.sample(batches, len(batches))


def _optimizer(tagger: Tagger) -> torch.optim.Optimizer:
    settings = tagger.settings
    head_rate = settings.head_learning_rate if tagger.task == FINETUNE else settings.learning_rate
    groups = [
        {"params": [own for own in tagger.encoder.parameters() if own.requires_grad], "lr": settings.learning_rate},
        {"params": [*tagger.heads.parameters(), *tagger.crfs.parameters()], "lr": head_rate},
    ]
    return torch.optim.Adam(groups, fused=True)


def fit_tagger(tagger: Tagger, corpora: Sequence[ComponentData], seed: int) -> list[dict[str, float]]:
    """Train on all the corpora, keep each one's best epoch by development span F1, and return the learning curve."""
    if [(data.name, data.tags) for data in corpora] != list(tagger.tags.items()):
        raise AriesError(f"This tagger was built for {', '.join(tagger.tags)}. Give those corpora, in that order.")
    settings, rng = tagger.settings, random.Random(seed)
    examples = [_examples(tagger, data.train) for data in corpora]
    for data, crf in zip(corpora, tagger.crfs, strict=True):
        crf.start_from_counts(tagger.paths(crf, [passage.tags for passage in data.train]))
    development = [tagger.encoder.prepare(data.dev) for data in corpora]
    lengths = [[len(piece) for piece, _ in own] for own in examples]
    epochs = [epoch_batches(lengths, settings.batch_words, rng) for _ in range(settings.epochs)]
    steps = sum(map(len, epochs))
    rising = int(settings.warmup * steps)
    optimizer = _optimizer(tagger)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / (rising + 1), (steps - step) / max(steps - rising, 1))
    )

    curve: list[dict[str, float]] = []
    started = time.perf_counter()
    tagger.encoder.remember_frozen(True)
    for epoch, batches in enumerate(tqdm(epochs, "epochs", leave=False, disable=None), 1):
        tagger.train()
        total = 0.0
        for number, batch in batches:
            pieces, tags = zip(*(examples[number][index] for index in batch), strict=True)
            loss = tagger.loss(corpora[number].name, pieces, tags)
            loss.backward()
            total += loss.item()
            norm = torch.nn.utils.clip_grad_norm_(tagger.parameters(), settings.clip_norm)
            if not (math.isfinite(total) and norm.isfinite()):
                raise AriesError(f"The loss is not finite in epoch {epoch}, so the run stops. Lower learning_rate.")
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
        point = {"epoch": epoch, "train_loss": total / sum(map(sum, lengths))}
        for data, held_out in zip(corpora, development, strict=True):
            key = f"dev_span_f1_{data.name}"
            point[key] = span_f1([own.tags for own in data.dev], tagger.decode(data.name, held_out))
            if all(point[key] > earlier[key] for earlier in curve):
                tagger.best[data.name] = trained_weights(tagger)
        curve.append(point | {"seconds": round(time.perf_counter() - started, 1)})
    tagger.encoder.remember_frozen(False)
    return curve
