"""One run of an audit or a transfer, as a notebook sees it. Its record has several trials."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from aries_lib.metrics.evaluation import Subset
from aries_lib.relations import RelationData
from aries_lib.study.parameters import AuditParameters, TransferParameters
from aries_lib.study.records import Fact, Trial, TrialRecord, shared_fields, write_record


@dataclass(frozen=True)
class TrialRun:
    parameters: AuditParameters | TransferParameters
    corpora: dict[str, RelationData]
    results: Path
    device: str
    _started: float = field(repr=False)

    @property
    def training_corpora(self) -> list[RelationData]:
        return [self.corpora[name] for name in self.parameters.trains]

    def test_sets(self) -> Iterator[tuple[RelationData, Subset, pd.DataFrame]]:
        """Each test corpus's whole test split, and its matched set."""
        for data in map(self.corpora.__getitem__, self.parameters.tests):
            sets: dict[Subset, pd.DataFrame] = {"test": data.part("test"), "matched": data.matched}
            yield from ((data, subset, pairs) for subset, pairs in sets.items() if not pairs.empty)

    def save(self, trials: Sequence[Trial], *, model: Mapping[str, Fact] | None = None) -> Path:
        """`model` has the facts of the pretrained model."""
        fingerprints = {name: data.fingerprint for name, data in self.corpora.items()}
        fields = shared_fields(self.parameters, fingerprints, time.perf_counter() - self._started, [])
        if model:
            from aries_lib.pretrained.devices import choose_device, describe_device

            fields["model"] = dict(model)
            fields["hardware"] |= describe_device(choose_device(self.device))
        return write_record(TrialRecord(**fields, trials=list(trials)), self.results)
