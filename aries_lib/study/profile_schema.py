"""What a profile holds, and the parameters of its runs."""

from typing import Any, ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Field

from aries_lib.audit.settings import AUDIT, AuditSettings
from aries_lib.components.settings import MTL, STL, TaggerSettings
from aries_lib.relations.settings import Settings
from aries_lib.study.parameters import (
    BASELINE,
    COMPONENTS,
    RELATIONS,
    STUDY_OF,
    TRANSFER,
    AuditParameters,
    Parameters,
    Sampling,
    TaggingParameters,
    TransferParameters,
)
from aries_lib.transfer.settings import TransferSettings
from aries_lib.validation import validated


class BaseSystem(BaseModel):
    """One row of a results table. `millions` of weights outside the embeddings serve only to estimate cost.

    An `optional` system needs something that not everyone can get. Without it, its runs are passed over.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    task: str
    model: str
    architecture: Literal["encoder", "decoder", "encoder-decoder"] | None = None
    variant: str = ""
    millions: float = Field(100, gt=0)
    corpora: tuple[str, ...] | None = None
    optional: bool = False


class System(BaseSystem):
    settings: Settings = Settings()


class TaggingSystem(BaseSystem):
    sizes: tuple[str, ...] | None = None
    seeds: tuple[int, ...] | None = None
    settings: TaggerSettings = TaggerSettings()


class Components(BaseModel):
    """A profile's part for component extraction. A system may have its own `corpora`, `sizes` and `seeds`."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    corpora: tuple[str, ...] = Field(min_length=1)
    sizes: tuple[str, ...] = Field(min_length=1)
    seeds: tuple[int, ...] = Field(min_length=1)
    settings: TaggerSettings = TaggerSettings()
    systems: tuple[TaggingSystem, ...] = Field(min_length=1)


class AuditSystem(BaseSystem):
    settings: AuditSettings = AuditSettings()


class TransferSystem(BaseSystem):
    """With `tests`, left-out leaves those corpora out together, and pooled is scored on them alone."""

    tests: tuple[str, ...] | None = None
    settings: TransferSettings = TransferSettings()


class _TrialPart(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    corpora: tuple[str, ...] = Field(min_length=1)


class Audit(_TrialPart):
    """Only a fine-tuned system has more than the first of `seeds`."""

    seeds: tuple[int, ...] = Field((1,), min_length=1)
    settings: AuditSettings = AuditSettings()
    systems: tuple[AuditSystem, ...] = Field(min_length=1)


class Transfer(_TrialPart):
    seeds: ClassVar[tuple[int, ...]] = (1,)  # nothing in it is drawn at random
    settings: TransferSettings = TransferSettings()
    systems: tuple[TransferSystem, ...] = Field(min_length=1)


class Profile(Sampling):
    name: str
    corpora: tuple[str, ...] = ()
    seeds: tuple[int, ...] = Field((1,), min_length=1)
    development_only: bool = False
    settings: Settings = Settings()
    systems: tuple[System, ...] = ()
    components: Components | None = None
    audit: Audit | None = None
    transfer: Transfer | None = None

    @property
    def parts(self) -> dict[str, Audit | Transfer]:
        """Those whose runs have trials, by study."""
        return {study: own for study, own in ((AUDIT, self.audit), (TRANSFER, self.transfer)) if own}

    def _shared(self, system: BaseSystem, train: str, tests: tuple[str, ...], seed: int) -> dict[str, Any]:
        return {
            "profile": self.name,
            **system.model_dump(include={"task", "model", "variant"}),
            "train": train,
            "tests": () if self.development_only else tests,
            "seed": seed,
        }

    def parameters(self, system: System, train: str, tests: tuple[str, ...], seed: int) -> Parameters:
        own = system.settings.model_dump(exclude_unset=True)
        values = self.model_dump(include=set(Sampling.model_fields)) | {
            "study": RELATIONS,
            **self._shared(system, train, tests, seed),
            "settings": {} if system.task == BASELINE else self.settings.model_dump() | own,
        }
        return validated(Parameters, values, f"Profile {self.name}")

    def tagging_parameters(
        self, system: TaggingSystem, corpora: tuple[str, ...], size: str, seed: int
    ) -> TaggingParameters:
        """The part's own settings are the BiLSTM's. Other systems have only theirs."""
        shared = self.components.settings.model_dump() if self.components and system.task in (STL, MTL) else {}
        values = {
            "study": COMPONENTS,
            **self._shared(system, ",".join(corpora), corpora, seed),
            "size": size,
            "settings": shared | system.settings.model_dump(exclude_unset=True),
        }
        return validated(TaggingParameters, values, f"Profile {self.name}")

    def trial_parameters(
        self, system: AuditSystem | TransferSystem, train: tuple[str, ...], tests: tuple[str, ...], seed: int
    ) -> AuditParameters | TransferParameters:
        study = STUDY_OF[system.task]
        values = {
            "study": study,
            **self._shared(system, ",".join(train), tests, seed),
            "settings": self.parts[study].settings.model_dump() | system.settings.model_dump(exclude_unset=True),
        }
        if study == AUDIT:
            return validated(AuditParameters, values, f"Profile {self.name}")
        return validated(TransferParameters, values, f"Profile {self.name}")
