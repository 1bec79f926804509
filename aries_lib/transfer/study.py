"""The transfer study: one system learns from several corpora, and is scored on them or on those that were left out."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from pydantic import Field

from aries_lib.errors import AriesError
from aries_lib.experiment import GridPoint, ProfilePart, ProfileSystem, RunParameters, Task
from aries_lib.names import short_name
from aries_lib.relations.study import PAIR_TOKENS, PairStudy, estimated_pairs
from aries_lib.relations.trials import TrialRecord, TrialRun
from aries_lib.transfer.settings import LEFT_OUT, POOLED, TransferSettings
from aries_lib.validation import listed

_PARAMETERS = ("profile", "model", "variant", "train", "tests", *TransferSettings.model_fields, "results", "device")


class TransferParameters(RunParameters):
    """`train` has several corpora, with commas between."""

    settings: TransferSettings = TransferSettings()

    @property
    def trains(self) -> tuple[str, ...]:
        return tuple(self.train.split(","))

    @property
    def trained_on(self) -> str:
        unseen = " and ".join(short_name(name) for name in self.tests if name not in self.trains)
        return f"{len(self.trains)} corpora for {unseen}" if unseen else f"{len(self.trains)} corpora"

    @property
    def pretrained_models(self) -> tuple[str, ...]:
        return self.model, self.settings.sentence_model

    @property
    def depends_on_seed(self) -> bool:
        return False

    @property
    def selectors(self) -> dict[str, str]:
        return super().selectors | {"left_out": "+".join(self.tests) if self.task == LEFT_OUT else ""}


class TransferRecord(TrialRecord):
    parameters: TransferParameters


class TransferProfileSystem(ProfileSystem):
    """With `tests`, left-out leaves those corpora out together, and pooled is scored on them alone."""

    tests: tuple[str, ...] | None = None


class TransferPart(ProfilePart):
    systems: tuple[TransferProfileSystem, ...] = Field(min_length=1)


class TransferStudy(PairStudy[TransferParameters, TransferPart]):
    name = "transfer"
    tasks: ClassVar[Mapping[str, Task]] = {
        POOLED: Task(_PARAMETERS, "macro_f1", method_version=1, sees_document=True),
        LEFT_OUT: Task(_PARAMETERS, "macro_f1", method_version=1, sees_document=True),
    }
    record_class = TransferRecord
    run_class = TrialRun
    part_class = TransferPart
    allows_development_only = False

    def grid_points(self, part: TransferPart, system: TransferProfileSystem) -> list[GridPoint]:
        corpora = part.corpora_of(system)
        if system.task == POOLED:
            return [{"train": ",".join(corpora), "tests": system.tests or corpora}]
        folds = [system.tests] if system.tests else [(name,) for name in corpora]
        return [{"train": ",".join(_without(corpora, tests)), "tests": tests} for tests in folds]

    def check_system(self, part: TransferPart, system: TransferProfileSystem) -> None:
        self.check_readable(system.tests or (), system)

    def borrowing(self, systems: Sequence[ProfileSystem], model: str) -> list[ProfileSystem]:
        if model == "tfidf":
            raise AriesError(f"{systems[0].task} needs a pretrained model. Try {systems[0].model}.")
        return super().borrowing(systems, model)

    def chosen_point(
        self, part: TransferPart, systems: Sequence[TransferProfileSystem], given: Mapping[str, Any]
    ) -> tuple[TransferProfileSystem, GridPoint]:
        system = systems[0]
        corpora = part.corpora_of(system)
        if system.task == POOLED:
            train = listed(given.get("train", corpora))
            tests = listed(given.get("tests", system.tests or train))
        else:
            tests = listed(given.get("tests", system.tests or corpora[:1]))
            train = listed(given.get("train", _without(corpora, tests)))
            if both := [name for name in train if name in tests]:
                raise AriesError(f"{both[0]} cannot be both trained on and left out. Take it out of train or of tests.")
        for parameter, names in (("train", train), ("tests", tests)):
            if not names:
                raise AriesError(f"{parameter} names no corpus. Give at least one, with commas between several.")
            self.check_readable(names, system)
        return system, {"train": ",".join(train), "tests": tests}

    def operations(self, parameters: TransferParameters, millions: float) -> float:
        """A frozen model reads a pair once for all runs, and left-out needs no pair that pooled does not."""
        if parameters.task == LEFT_OUT:
            return 0
        settings = parameters.settings
        pairs = sum(estimated_pairs(name, 0.3, None) for name in parameters.tests)
        for name in parameters.trains:
            pairs += estimated_pairs(name, 0.7, settings.train_pairs) + estimated_pairs(name, 0.1, settings.dev_pairs)
        return 2 * pairs * PAIR_TOKENS * millions * 1e6


def _without(corpora: Sequence[str], left_out: Sequence[str]) -> tuple[str, ...]:
    return tuple(name for name in corpora if name not in left_out)
