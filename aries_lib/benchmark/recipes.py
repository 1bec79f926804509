"""Timed training: the tuned path, and the usual ways of using transformers' Trainer."""

import contextlib
import io
import tempfile
import time
from collections.abc import Callable, Iterator
from typing import Any

import pandas as pd
import torch
from transformers import (
    AutoModelForSequenceClassification,
    DataCollatorWithPadding,
    Trainer,
    TrainerCallback,
    TrainingArguments,
)

from aries_lib.pretrained.checkpoints import load_checkpoint
from aries_lib.pretrained.devices import has_bfloat16
from aries_lib.pretrained.training import train
from aries_lib.relations.data import RelationData
from aries_lib.relations.neural import build_model
from aries_lib.relations.settings import Settings
from aries_lib.relations.training import training_plan

_PADDED_TOKENS = 512
# What transformers calls the parts of its classification heads, which a pretrained model need not have.
_HEAD_MODULES = ("pooler", "classifier", "pre_classifier", "classification_head", "head", "score")


def time_tuned(
    name: str, data: RelationData, pairs: pd.DataFrame, settings: Settings, ready: Callable[[], object]
) -> tuple[float, float]:
    """Pairs a second over a whole training, and in its first epoch. Tokenising and the first step count too."""
    model = build_model("seqcls", name, data.classes, settings, device="cpu")
    ready()
    started = time.perf_counter()
    epoch_ends = []

    def note_the_time() -> dict[str, float]:
        epoch_ends.append(time.perf_counter() - started)
        return {}

    examples = model.examples(data, pairs, training=True)
    train(model, training_plan(model, examples, list(pairs["label"]), seed=1, dev_scores=note_the_time))
    return len(pairs) * len(epoch_ends) / epoch_ends[-1], len(pairs) / epoch_ends[0]


class _Clock(TrainerCallback):
    """Leaves out the first step, which allocates the optimiser's memory."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.step_ends: list[float] = []

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self.step_ends.append(time.perf_counter())
        control.should_training_stop |= self.step_ends[-1] - self.step_ends[0] > self.seconds


def time_trainer(
    name: str,
    data: RelationData,
    pairs: pd.DataFrame,
    settings: Settings,
    ready: Callable[[], object],
    *,
    pad_fully: bool,
    tuned: bool,
    seconds: float,
) -> float:
    """Pairs a second. Grouped batches come longest first, so they are timed for a whole epoch."""
    clock = _Clock(float("inf") if tuned else seconds)
    with trainer_for(name, data, pairs, settings, epochs=1, tuned=tuned, pad_fully=pad_fully) as trainer:
        trainer.add_callback(clock)
        ready()
        trainer.train()
    timed_steps = len(clock.step_ends) - 1
    return settings.batch_size * timed_steps / (clock.step_ends[-1] - clock.step_ends[0])


@contextlib.contextmanager
def trainer_for(
    name: str,
    data: RelationData,
    pairs: pd.DataFrame,
    settings: Settings,
    *,
    epochs: int,
    tuned: bool,
    pad_fully: bool = False,
) -> Iterator[Trainer]:
    """A Trainer that prints and keeps nothing. `tuned` turns on bfloat16 and grouping by length."""
    checkpoint = load_checkpoint(name)
    tokenizer = checkpoint.tokenizer
    limit, padding = (_PADDED_TOKENS, "max_length") if pad_fully else (settings.max_tokens, False)
    rows = []
    for premise, conclusion, label in pairs[["premise", "conclusion", "label"]].to_numpy():
        encoded = tokenizer(premise, conclusion, truncation=True, max_length=limit, padding=padding)
        rows.append({**encoded, "labels": data.classes.index(label)})
    options = {"bf16": has_bfloat16(torch.device("cpu")), "train_sampling_strategy": "group_by_length"} if tuned else {}
    with tempfile.TemporaryDirectory() as scratch, contextlib.redirect_stdout(io.StringIO()):
        arguments = TrainingArguments(
            scratch,
            per_device_train_batch_size=settings.batch_size,
            num_train_epochs=epochs,
            dataloader_drop_last=True,
            use_cpu=True,
            save_strategy="no",
            disable_tqdm=True,
            **options,
        )
        model = checkpoint.load_model(AutoModelForSequenceClassification, _HEAD_MODULES, num_labels=len(data.classes))
        yield Trainer(model, arguments, DataCollatorWithPadding(tokenizer), train_dataset=rows)
