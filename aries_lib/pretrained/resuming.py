"""A training run's whole state on disk, so that a run that was killed goes on to the same result."""

import hashlib
import json
import shutil
import time
import warnings
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError

from aries_lib import __version__
from aries_lib.errors import AriesError
from aries_lib.io.writing import write_text
from aries_lib.pretrained.devices import random_states, set_random_states
from aries_lib.pretrained.models import TrainableModel, Weights, read_tensors, under_prefix, with_prefix, write_tensors

_SAVE_SECONDS = 180.0
_PROGRESS_SECONDS = 3.0


@dataclass
class TrainingState:
    """How far a run has got. The rate's schedule and the order of the batches follow from `step`.

    Attributes:
        step: The steps done.
        step_in_epoch: Those of them that are in the epoch under way.
        epoch_loss: The summed loss of the epoch under way.
        seconds: The time spent, before a stop too.
        piece_tokens: The most tokens in a piece, once a larger one has run out of memory.
        curve: A point for each finished epoch.
        best: For each development score, the trained weights of its best epoch.
    """

    step: int = 0
    step_in_epoch: int = 0
    epoch_loss: float = 0.0
    seconds: float = 0.0
    piece_tokens: int | None = None
    curve: list[dict[str, float]] = field(default_factory=list)
    best: dict[str, Weights] = field(default_factory=dict)


class StateFile:
    """Saves a run at `path`, as safetensors with JSON in its metadata, and says how far it is in a file beside it."""

    def __init__(
        self, path: Path, model: TrainableModel, optimizer: torch.optim.Optimizer, data: Any, steps: int, epochs: int
    ) -> None:
        self._path = path
        # A run that is killed while it saves leaves gigabytes behind. In a folder of its own, they can be found.
        self._scratch = path.with_name(f".{path.name}.saving")
        self._model = model
        self._optimizer = optimizer
        self._steps = steps
        self._epochs = epochs
        # All that decides the result, down to the weights from which the run starts.
        run = json.dumps([__version__, model.blueprint(), model.device.type, data], default=list)
        self._identity = _digest(run, dict(model.trained_parameters()))
        self._saved_seconds = 0.0
        self._progress_time = 0.0

    def resume(self) -> TrainingState:
        """Put the model, the optimiser and the generators as they were. A damaged or foreign file changes nothing."""
        shutil.rmtree(self._scratch, ignore_errors=True)
        state = self._read() or TrainingState()
        self._saved_seconds = state.seconds
        self._write_progress(state)
        return state

    def keep_current(self, state: TrainingState) -> None:
        """Call this after every step. It writes only when the time has come."""
        if time.monotonic() - self._progress_time >= _PROGRESS_SECONDS:
            self._write_progress(state)
        if state.seconds - self._saved_seconds >= _SAVE_SECONDS:
            self._write(state)

    def finish(self, state: TrainingState) -> None:
        """A long run is saved once more, since it may yet be killed while its test sets are scored."""
        self._write_progress(state)
        if state.seconds >= _SAVE_SECONDS and state.seconds > self._saved_seconds:
            self._write(state)

    def _write_progress(self, state: TrainingState) -> None:
        epoch = min(len(state.curve) + 1, self._epochs)
        progress = {"step": state.step, "steps": self._steps, "epoch": epoch, "epochs": self._epochs}
        with suppress(AriesError):  # it is only for show, and on Windows a reader can block it for a moment
            write_text(self._path.with_suffix(".progress"), json.dumps(progress))
        self._progress_time = time.monotonic()

    def _write(self, state: TrainingState) -> None:
        tensors = with_prefix("weights", self._model.trained_parameters())
        tensors |= with_prefix("random", random_states(self._model.device))
        for number, moments in self._optimizer.state_dict()["state"].items():
            tensors |= with_prefix(f"optimizer/{number}", moments)
        for number, weights in enumerate(state.best.values()):
            tensors |= with_prefix(f"best/{number}", weights)
        tensors = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}

        counters = json.dumps(vars(state) | {"best": list(state.best)})
        metadata = {"identity": self._identity, "state": counters, "checksum": _digest(counters, tensors)}
        try:
            write_tensors(self._scratch / "state", tensors, metadata)
            (self._scratch / "state").replace(self._path)
        except (AriesError, OSError) as error:
            warnings.warn(f"The run goes on, but its state is not saved. {error}", stacklevel=1)
        shutil.rmtree(self._scratch, ignore_errors=True)
        self._saved_seconds = state.seconds

    def _read(self) -> TrainingState | None:
        try:
            tensors, metadata = read_tensors(self._path)
            if metadata["identity"] != self._identity or metadata["checksum"] != _digest(metadata["state"], tensors):
                return None
        except (OSError, KeyError, SafetensorError):
            return None

        self._model.load_state_dict(under_prefix("weights", tensors), strict=False)
        set_random_states(self._model.device, under_prefix("random", tensors))
        moments: dict[int, Weights] = defaultdict(dict)
        for name, tensor in under_prefix("optimizer", tensors).items():
            number, kind = name.split("/")
            moments[int(number)][kind] = tensor
        self._optimizer.load_state_dict(self._optimizer.state_dict() | {"state": dict(moments)})

        counters = json.loads(metadata["state"])
        best = {score: under_prefix(f"best/{number}", tensors) for number, score in enumerate(counters["best"])}
        return TrainingState(**counters | {"best": best})


def _digest(text: str, tensors: Weights) -> str:
    digest = hashlib.sha256(text.encode())
    for name in sorted(tensors):
        tensor = tensors[name].detach().cpu()
        digest.update(f"{name} {tensor.dtype} {tensor.shape}".encode())
        digest.update(tensor.reshape(-1).view(torch.uint8).numpy().data)
    return digest.hexdigest()
