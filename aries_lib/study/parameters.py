"""What defines a run, and its identity."""

import hashlib
import json
from collections.abc import Mapping
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from aries_lib.audit.settings import AUDIT, STRUCTURE, TFIDF, AuditSettings
from aries_lib.components.settings import FINETUNE, MTL, NUDGE, STL, TaggerSettings
from aries_lib.names import short_name, slug
from aries_lib.relations.settings import Settings
from aries_lib.transfer.settings import LEFT_OUT, POOLED, TransferSettings

RELATIONS, COMPONENTS, TRANSFER = "relations", "components", "transfer"
BASELINE = "baseline"
# The task and the profile of a user's own system, which has records but no notebook.
EXTERNAL = "external"
RELATION_TASKS = (BASELINE, "seqcls", "tokcls", "seqaln")
TAGGING_TASKS = (STL, MTL, FINETUNE, NUDGE)
# The tasks whose record has several trials.
STUDY_OF = {AUDIT: AUDIT, STRUCTURE: AUDIT, POOLED: TRANSFER, LEFT_OUT: TRANSFER}
# Each task's method version. Raise it when a change of code changes that task's results.
METHOD_VERSIONS = {
    **{BASELINE: 1, "seqcls": 1, "tokcls": 1, "seqaln": 2},
    **{STL: 1, MTL: 1, FINETUNE: 1, NUDGE: 1},
    **{AUDIT: 1, STRUCTURE: 1, POOLED: 1, LEFT_OUT: 1},
}


class RunParameters(BaseModel):
    """What every study's runs have. `variant` names how a run departs from its profile's plain system, if it does."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    study: str
    profile: str
    task: str
    model: str
    variant: str = ""
    train: str
    tests: tuple[str, ...]
    seed: int = Field(ge=0, lt=2**32)

    @property
    def label(self) -> str:
        """The profile as tables name it, so that a variant never passes for the profile itself."""
        return f"{self.profile}+{self.variant}" if self.variant else self.profile

    @property
    def corpora(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([self.train, *self.tests]))

    @property
    def trained_on(self) -> str:
        """In short, for names and messages."""
        return short_name(self.train)

    @property
    def slot(self) -> tuple[str | int, ...]:
        """The place in a table that this run fills."""
        return self.study, self.label, self.task, self.model, self.train, self.trained_on, self.seed

    @property
    def uses_torch(self) -> bool:
        return self.task not in (BASELINE, NUDGE) and self.model != TFIDF

    @property
    def fine_tunes_reader(self) -> bool:
        """Of the runs with trials, only these depend on their seed."""
        return False

    def __str__(self) -> str:
        words = [self.task, short_name(self.model), self.variant, self.trained_on, f"seed {self.seed}"]
        return " ".join(filter(None, words))


class Sampling(BaseModel):
    """How pairs are split, and how many are used. None is all of them."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    split: Literal["document", "pair"] = "document"
    train_pairs: int | None = Field(None, ge=1)
    dev_pairs: int | None = Field(None, ge=1)
    cross_pairs: int | None = Field(None, ge=1)


class Parameters(Sampling, RunParameters):
    """A run on pairs."""

    settings: Settings = Settings()


class TaggingParameters(RunParameters):
    """A run on tagged words. For mtl, `train` has several corpora, with commas between."""

    size: Literal["1k", "6k", "12k", "21k", "full"]
    settings: TaggerSettings = TaggerSettings()

    @property
    def corpora(self) -> tuple[str, ...]:
        return tuple(self.train.split(",")) if self.task == MTL else (self.train,)

    @property
    def trained_on(self) -> str:
        return (
            f"{len(self.corpora)} corpora {self.size}" if self.task == MTL else f"{short_name(self.train)} {self.size}"
        )


class AuditParameters(RunParameters):
    study: Literal["audit"]
    settings: AuditSettings = AuditSettings()

    @property
    def trains(self) -> tuple[str, ...]:
        return (self.train,)

    @property
    def fine_tunes_reader(self) -> bool:
        return self.settings.fine_tuning is not None


class TransferParameters(RunParameters):
    """`train` has several corpora, with commas between."""

    study: Literal["transfer"]
    settings: TransferSettings = TransferSettings()

    @property
    def trains(self) -> tuple[str, ...]:
        return tuple(self.train.split(","))

    @property
    def corpora(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*self.trains, *self.tests]))

    @property
    def trained_on(self) -> str:
        unseen = " and ".join(short_name(name) for name in self.tests if name not in self.trains)
        return f"{len(self.trains)} corpora" + f" for {unseen}" * bool(unseen)


AnyParameters = Parameters | TaggingParameters | AuditParameters | TransferParameters


def method_version(task: str) -> int:
    return 0 if task == EXTERNAL else METHOD_VERSIONS[task]


def needs_positions(task: str, model: str) -> bool:
    return task in ("tokcls", STRUCTURE) or (task, model) == (BASELINE, "distance")


def run_identity(parameters: RunParameters, fingerprints: Mapping[str, str]) -> str:
    """Defaults are left out, so that adding a parameter voids no record."""
    parts = [
        parameters.model_dump(mode="json", exclude_defaults=True),
        {name: fingerprints[name] for name in parameters.corpora},
        method_version(parameters.task),
    ]
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:12]


def file_stem(parameters: RunParameters, identity: str) -> str:
    words = [parameters.task, short_name(parameters.model), parameters.trained_on, f"seed{parameters.seed}"]
    return "-".join([*(slug(word) for word in words), identity])
