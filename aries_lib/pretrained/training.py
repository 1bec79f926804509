"""The one training loop. A study says what to learn in a `TrainingPlan`, and `train` does the rest."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path
from typing import Any, TypeVar

import torch
from tqdm.auto import tqdm

from aries_lib.errors import AriesError
from aries_lib.pretrained.devices import random_states, set_random_states
from aries_lib.pretrained.freezing import FrozenLayers, remembering_frozen_layers
from aries_lib.pretrained.memory import (
    NotEnoughMemory,
    half_the_tokens,
    is_out_of_memory,
    needing_memory,
    within_budget,
)
from aries_lib.pretrained.models import TrainableModel
from aries_lib.pretrained.resuming import StateFile, TrainingState

# One step's examples, by number. They go through the model in pieces, whose gradients add up to the whole batch's.
BatchPieces = list[list[int]]
Returned = TypeVar("Returned")


@dataclass(frozen=True)
class TrainingPlan:
    """All that differs from one study's training to another's.

    Attributes:
        epochs: Each epoch's batches. They are drawn beforehand, so that a resumed run meets the same ones.
        lengths: Each example's length, by which a piece that does not fit in memory is halved.
        loss: Gives the loss of a piece, summed over its examples.
        mean_over_batch: Whether a step follows the mean of its examples' losses, and not their sum.
        loss_units: What an epoch's summed loss is divided by for the curve, such as the number of words.
        parameter_groups: Adam's groups, each with its `params` and its peak `lr`.
        schedule: From the steps done and the steps in all, gives the share of the peak rate for the next one.
        clip_norm: The largest norm of the gradient.
        dev_scores: Gives scores by name after each epoch. The weights of each score's best epoch are kept.
        data: Gives the examples and their answers as JSON values, which tell this run's saved state from another's.
        patience: Training stops once no score has improved for this many epochs. With 0, it runs them all.
        fewest_epochs: Patience stops no run before it has had this many.
    """

    epochs: Sequence[Sequence[BatchPieces]]
    lengths: Sequence[int]
    loss: Callable[[list[int]], torch.Tensor]
    mean_over_batch: bool
    loss_units: int
    parameter_groups: list[dict[str, Any]]
    schedule: Callable[[int, int], float]
    clip_norm: float
    dev_scores: Callable[[], dict[str, float]]
    data: Callable[[], Any]
    patience: int = 0
    fewest_epochs: int = 0


def train(model: TrainableModel, plan: TrainingPlan, state_file: Path | None = None) -> TrainingState:
    """Train with Adam, and return the learning curve and the best weights. The model is left at its last epoch.

    With `state_file`, the run saves itself there every few minutes, and goes on from there if it was stopped.
    """
    parameters = list(model.trained_parameters().values())
    optimizer = torch.optim.Adam([dict(group) for group in plan.parameter_groups], fused=True)
    peak_rates = [group["lr"] for group in plan.parameter_groups]
    steps = sum(map(len, plan.epochs))

    state, saving = TrainingState(), None
    if state_file is not None:
        saving = StateFile(Path(state_file), model, optimizer, [plan.epochs, plan.data()], steps, len(plan.epochs))
        state = saving.resume()

    with remembering_frozen_layers(model) as frozen, tqdm(total=steps, leave=False, disable=None) as bar:
        if frozen and state.step and len(state.curve) < len(plan.epochs):
            _refill_frozen_layers(model, plan, state, frozen)
        bar.update(state.step)
        started = time.perf_counter() - state.seconds

        for epoch in range(len(state.curve) + 1, len(plan.epochs) + 1):
            if epoch > plan.fewest_epochs and _has_stopped_improving(state, plan.patience):
                break
            bar.set_description(f"epoch {epoch}")
            model.train()
            for batch in plan.epochs[epoch - 1][state.step_in_epoch :]:
                for loss in _sparing_memory(frozen, _compute_gradients, model, plan, batch, state):
                    state.epoch_loss += loss
                with needing_memory(f"to train {model.name}"):
                    norm = torch.nn.utils.clip_grad_norm_(parameters, plan.clip_norm)
                    if not (math.isfinite(state.epoch_loss) and norm.isfinite()):
                        raise AriesError(
                            f"The loss is not finite in epoch {epoch}, so the run stops. Lower learning_rate."
                        )
                    for group, peak_rate in zip(optimizer.param_groups, peak_rates, strict=True):
                        group["lr"] = peak_rate * plan.schedule(state.step, steps)
                    optimizer.step()
                optimizer.zero_grad()

                state.step += 1
                state.step_in_epoch += 1
                state.seconds = time.perf_counter() - started
                bar.update()
                if saving:
                    saving.keep_current(state)

            scores = _sparing_memory(frozen, plan.dev_scores)
            for name, score in scores.items():
                if all(score > earlier[name] for earlier in state.curve):
                    state.best[name] = model.trained_weights()
            state.seconds = time.perf_counter() - started
            train_loss = state.epoch_loss / plan.loss_units
            state.curve.append({"epoch": epoch, "train_loss": train_loss, **scores, "seconds": round(state.seconds, 1)})
            state.step_in_epoch, state.epoch_loss = 0, 0.0

    if saving:
        saving.finish(state)
    return state


def _has_stopped_improving(state: TrainingState, patience: int) -> bool:
    if not patience or not state.curve:
        return False
    best_epochs = [max(state.curve, key=itemgetter(score))["epoch"] for score in state.best]
    return len(state.curve) - max(best_epochs) >= patience


def _compute_gradients(
    model: TrainableModel, plan: TrainingPlan, batch: BatchPieces, state: TrainingState
) -> list[float]:
    """Leave the whole batch's gradients on the model, and return each piece's loss.

    A piece that does not fit in memory may have added a part of its gradients already, so the batch starts again.
    """
    divisor = sum(map(len, batch)) if plan.mean_over_batch else 1
    while True:
        losses = []
        try:
            for piece in within_budget(batch, plan.lengths, state.piece_tokens):
                losses.append(_backward(plan.loss(piece), divisor))
            return losses
        except Exception as error:
            if not is_out_of_memory(error):
                raise
        model.zero_grad()
        state.piece_tokens = half_the_tokens(piece, plan.lengths)


def _backward(loss: torch.Tensor, divisor: int) -> float:
    """In a function of its own, so that no variable keeps a failed piece's graph alive."""
    (loss / divisor).backward()
    return loss.item()


def _sparing_memory(frozen: Sequence[FrozenLayers], work: Callable[..., Returned], *arguments: Any) -> Returned:
    """If not even one example fits, give up what the frozen layers remember, and try once more."""
    try:
        return work(*arguments)
    except NotEnoughMemory:
        if not any(layers.remembering for layers in frozen):
            raise
    for layers in frozen:
        layers.remember(False)
    return work(*arguments)


@torch.no_grad()
def _refill_frozen_layers(
    model: TrainableModel, plan: TrainingPlan, state: TrainingState, frozen: Sequence[FrozenLayers]
) -> None:
    """Read the first epoch again, as far as the stopped run got, without learning from it.

    A remembered output's last digits depend on the piece in which it was first computed, so the same pieces are needed.
    """
    generators = random_states(model.device)
    model.train()
    first_pieces = [piece for batch in plan.epochs[0][: state.step] for piece in batch]
    try:
        for piece in within_budget(first_pieces, plan.lengths, state.piece_tokens):
            if all(layers.is_full for layers in frozen):
                break
            plan.loss(piece)
        if state.curve:
            plan.dev_scores()
    except Exception as error:
        if not is_out_of_memory(error):  # then the run goes on with what has been remembered so far
            raise
    set_random_states(model.device, generators)
