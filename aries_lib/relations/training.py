"""The training loop, and prediction."""

import math
import random
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch.nn.functional import cross_entropy
from tqdm.auto import tqdm
from transformers import get_linear_schedule_with_warmup

from aries_lib.errors import AriesError
from aries_lib.metrics import score_relations
from aries_lib.pretrained.batches import by_token_budget, training_batches
from aries_lib.pretrained.tokens import pair_template, tokenize
from aries_lib.relations.data import RelationData, require_pairs
from aries_lib.relations.inputs import Example, seqcls_examples
from aries_lib.relations.models import RelationModel

# Tokens in one forward pass. A larger batch goes in pieces whose gradients add up to the whole batch's.
_PIECE_TOKENS = {"cpu": 1536, "mps": 4096, "cuda": 8192}


def fit(
    model: RelationModel, data: RelationData, train: pd.DataFrame, dev: pd.DataFrame, seed: int
) -> list[dict[str, float]]:
    """Train, keep the epoch with the best development macro-F1, and return the learning curve."""
    require_pairs(data, train, dev)
    dev_examples = model.scored_examples(data, dev)
    curve: list[dict[str, float]] = []
    best, started = {}, time.perf_counter()
    for epoch, loss in enumerate(
        run_epochs(model, model.examples(data, train, training=True), list(train["label"]), seed), 1
    ):
        predicted = _labels(model, dev_examples)
        score = score_relations(list(dev["label"]), predicted, data.classes)["macro_f1"]
        if all(score > earlier["dev_macro_f1"] for earlier in curve):
            best = model.trained_weights()
        seconds = round(time.perf_counter() - started, 1)
        curve.append({"epoch": epoch, "train_loss": loss, "dev_macro_f1": score, "seconds": seconds})
    model.load_state_dict(best, strict=False)
    return curve


def run_epochs(model: RelationModel, examples: Sequence[Example], labels: Sequence[str], seed: int) -> Iterator[float]:
    """Train for `model.settings.epochs`, yielding the mean loss after each."""
    settings, rng = model.settings, random.Random(seed)
    targets = torch.tensor([model.classes.index(label) for label in labels], device=model.device)
    counts = torch.bincount(targets, minlength=len(model.classes)).clamp(min=1)
    weights = (counts.float() ** -settings.class_weight_power)[targets]
    weights /= weights.mean()  # over the corpus, not the batch, so that a rare class counts the same in any batch
    lengths, sort_keys = [len(example) for example in examples], [example.bucket for example in examples]

    trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
    optimizer = torch.optim.Adam(trained, lr=settings.learning_rate, fused=True)
    steps = settings.epochs * math.ceil(len(examples) / settings.batch_size)
    schedule = get_linear_schedule_with_warmup(optimizer, int(settings.warmup * steps), steps)

    model.remember_frozen(True)
    for epoch in range(1, settings.epochs + 1):
        model.train()
        total = 0.0
        batches = training_batches(sort_keys, settings.batch_size, settings.length_buckets, rng)
        for batch in tqdm(batches, desc=f"epoch {epoch}", leave=False, disable=None):
            for piece in by_token_budget(batch, lengths, _PIECE_TOKENS[model.device.type]):
                logits, own_loss = model([examples[index] for index in piece])
                losses = cross_entropy(logits, targets[piece], reduction="none") * weights[piece]
                loss = losses.sum() if own_loss is None else (losses + own_loss).sum()
                (loss / len(batch)).backward()
                total += loss.item()
            norm = torch.nn.utils.clip_grad_norm_(trained, settings.clip_norm)
            if not (math.isfinite(total) and norm.isfinite()):
                raise AriesError(f"The loss is not finite in epoch {epoch}, so the run stops. Lower learning_rate.")
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
        yield total / len(examples)
    model.remember_frozen(False)


def predict(model: RelationModel, data: RelationData, pairs: pd.DataFrame) -> list[str]:
    """A label for each of `pairs`, which are rows of `data.pairs` or `data.matched`."""
    return _labels(model, model.scored_examples(data, pairs))


def _scoring_pieces(examples: Sequence[Example], budget: int) -> list[list[int]]:
    """A piece keeps to one bucket of decoder lengths. By total length alone, both stacks would be padded."""
    groups, lengths = defaultdict(list), [len(example) for example in examples]
    for index, example in enumerate(examples):
        groups[example.bucket[0]].append(index)
    return [piece for group in groups.values() for piece in by_token_budget(group, lengths, budget)]


@torch.no_grad()
def logits_of(model: RelationModel, examples: Sequence[Example]) -> torch.Tensor:
    model.eval()
    logits = torch.empty(len(examples), len(model.classes))
    # One autocast region round the loop, so that the weights are cast once.
    with torch.autocast(model.device.type, torch.bfloat16, enabled=model.in_bfloat16):
        for piece in _scoring_pieces(examples, _PIECE_TOKENS[model.device.type]):
            logits[piece] = model([examples[index] for index in piece])[0].cpu()
    if not logits.isfinite().all():
        raise AriesError("The model's outputs are not finite, so the run stops. Lower learning_rate.")
    return logits


def pair_logits(classifier: RelationModel, pairs: pd.DataFrame, max_tokens: int | None = None) -> NDArray[np.float64]:
    """A seqcls model's (pairs, classes) logits. `max_tokens` replaces the limit that it was trained with."""
    if pairs.empty:
        return np.empty((0, len(classifier.classes)))
    settings = classifier.settings
    if max_tokens is not None:
        classifier.checkpoint.require_length(max_tokens)
        settings = settings.model_copy(update={"max_tokens": max_tokens})
    return logits_of(classifier, seqcls_examples(classifier.checkpoint, pairs, settings)).double().numpy()


def overlong_pairs(classifier: RelationModel, pairs: pd.DataFrame, max_tokens: int) -> list[int]:
    """The rows, counted from 0, that `pair_logits` would cut at `max_tokens`."""
    tokens = tokenize(classifier.checkpoint.tokenizer, [*pairs["premise"], *pairs["conclusion"]])
    room = max_tokens - len(pair_template(classifier.checkpoint, classifier.settings.line_breaks))
    return [
        row
        for row, (premise, conclusion) in enumerate(zip(pairs["premise"], pairs["conclusion"], strict=True))
        if len(tokens[premise].ids) + len(tokens[conclusion].ids) > room
    ]


def _labels(model: RelationModel, examples: Sequence[Example]) -> list[str]:
    return [model.classes[index] for index in logits_of(model, examples).argmax(1).tolist()]
