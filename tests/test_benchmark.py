"""That the benchmark's recipes run. How fast they are is for the benchmark to say."""

from operator import methodcaller

import pytest
import torch
from torch.utils.flop_counter import FlopCounterMode

from aries_lib.benchmark import stepwise
from aries_lib.benchmark.recipes import time_trainer, time_tuned
from aries_lib.benchmark.turns import take_turns
from aries_lib.errors import AriesError
from aries_lib.relations import Settings, load_pairs


@pytest.mark.parametrize(("pad_fully", "tuned"), [(True, False), (False, False), (False, True)])
def test_each_recipe_gives_a_rate(tiny_models, pad_fully, tuned):
    data, started = load_pairs("sample-town"), []
    shared = tiny_models["roberta"], data, data.part("train", 8), Settings(batch_size=2), lambda: started.append(1)
    assert time_trainer(*shared, pad_fully=pad_fully, tuned=tuned, seconds=0) > 0
    assert min(time_tuned(*shared)) > 0
    assert started == [1, 1]


def test_the_large_models_recipes_take_turns_and_do_the_work_that_they_should(tiny_models):
    data, turns = load_pairs("sample-town"), []
    shared = tiny_models["roberta"], data, data.part("train", 8)
    settings = Settings(batch_size=4, epochs=2, frozen_layers=1, dropout=False, length_buckets=True)
    by_trainer = stepwise.run_trainer(*shared, settings, turns.append)
    by_layers = stepwise.run_tuned(*shared, settings, turns.append)
    by_adapters = stepwise.run_tuned(*shared, settings.model_copy(update={"adapter_rank": 1}), turns.append)
    assert turns == 3 * ["loading", *["training"] * 5, "scoring"]
    assert by_trainer.operations > by_layers.operations > by_adapters.operations > 0


def test_operations_are_counted_as_torch_counts_them():
    layers = [torch.nn.Linear(3, 5), torch.nn.Linear(5, 7).requires_grad_(False), torch.nn.Linear(7, 2)]
    model = torch.nn.Sequential(*layers)
    count = stepwise.OperationCount(model)
    with FlopCounterMode(display=False) as theirs:
        model(torch.ones(4, 6, 3)).sum().backward()
    assert count.total == theirs.get_total_flops()


def test_jobs_that_take_turns_are_timed_by_what_they_name_and_one_that_dies_is_reported():
    timed = take_turns({"short": methodcaller("__call__", "loading"), "none": callable})
    assert (list(timed["short"].seconds), list(timed["none"].seconds)) == (["loading"], [])
    assert timed["none"].returned is True
    with pytest.raises(AriesError, match="job broken stopped"):
        take_turns({"broken": len})
