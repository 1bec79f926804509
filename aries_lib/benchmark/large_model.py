"""Three ways to train the top layers of a large model, on one thread, beside the processor's bare rate."""

import math
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from pydantic import BaseModel

from aries_lib.benchmark.record import BenchmarkRecord
from aries_lib.benchmark.turns import take_turns
from aries_lib.errors import AriesError
from aries_lib.io.writing import make_folder
from aries_lib.relations import Settings, load_pairs
from aries_lib.study.resolver import resolve

TRAINER, WHOLE_LAYERS, ADAPTERS = "trainer", "whole-layers", "adapters"
RECIPES = {
    TRAINER: "Trainer with the same layers frozen",
    WHOLE_LAYERS: "the tuned path, training whole layers",
    ADAPTERS: "the tuned path, training adapters",
}
_PAIRS = 128


class LargeModelTiming(BaseModel):
    """`gflops` counts the products of the linear layers in training."""

    trained_pairs_per_second: float
    scored_pairs_per_second: float
    gflops: float
    memory_gb: float


class LargeModelRecord(BenchmarkRecord):
    file_name = "large-model.json"

    corpus: str
    fingerprint: str
    pairs: int
    model: str
    settings: Settings
    bare_gflops: float
    timings: dict[str, LargeModelTiming]


def benchmark_large_model(corpus: str, profile: str, results: Path) -> Iterator[str]:
    """Yields a line for each recipe, and writes the record."""
    from aries_lib.benchmark import stepwise
    from aries_lib.pretrained.devices import choose_device, has_bfloat16

    parameters = resolve("seqcls", {"profile": profile, "model": "encoder", "train": corpus, "tests": ""})
    if not parameters.settings.adapter_rank:
        raise AriesError(f"The encoder of {profile} has no adapter_rank. Give --profile reconstructed.")
    settings = parameters.settings.model_copy(update={"min_steps": 0})
    data = load_pairs(corpus, parameters.split, parameters.neutrals)
    pairs = data.part("train", _PAIRS)
    make_folder(results)

    shared = parameters.model, data, pairs
    steps = settings.epochs * math.ceil(len(pairs) / settings.batch_size)
    timed = take_turns(
        {
            TRAINER: partial(stepwise.run_trainer, *shared, settings),
            WHOLE_LAYERS: partial(stepwise.run_tuned, *shared, settings.model_copy(update={"adapter_rank": 0})),
            ADAPTERS: partial(stepwise.run_tuned, *shared, settings),
            "bare": partial(stepwise.run_bare_products, steps, settings.bfloat16),
        }
    )
    rates = {name: job.returned.operations / job.seconds[stepwise.TRAINING] / 1e9 for name, job in timed.items()}
    timings = {}
    for recipe, title in RECIPES.items():
        seconds = timed[recipe].seconds
        timings[recipe] = timing = LargeModelTiming(
            trained_pairs_per_second=round(settings.epochs * len(pairs) / seconds[stepwise.TRAINING], 3),
            scored_pairs_per_second=round(len(pairs) / seconds[stepwise.SCORING], 3),
            gflops=round(rates[recipe], 1),
            memory_gb=timed[recipe].returned.memory_gb,
        )
        yield (
            f"{title:40} trains {timing.trained_pairs_per_second:.2f} and scores "
            f"{timing.scored_pairs_per_second:.2f} pairs a second, in {timing.memory_gb:.1f} GB"
        )
    record = LargeModelRecord.finishing_now(
        {"bfloat16": "yes" if has_bfloat16(choose_device("cpu")) else "no"},
        corpus=corpus,
        fingerprint=data.fingerprint,
        pairs=len(pairs),
        model=parameters.model,
        settings=settings,
        bare_gflops=round(rates["bare"], 1),
        timings=timings,
    )
    yield f"Wrote {record.write(results)}"
