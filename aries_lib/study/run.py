"""One run, as a notebook sees it: checked parameters in, a record out."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from aries_lib.components import load_tagged
from aries_lib.io.writing import make_folder
from aries_lib.metrics.evaluation import Evaluation, Subset
from aries_lib.relations import RelationData, load_pairs
from aries_lib.study.folders import runs_folder, weights_path
from aries_lib.study.notebook_parameters import given_values, resolve
from aries_lib.study.parameters import STUDY_OF, TAGGING_TASKS, Parameters, TaggingParameters
from aries_lib.study.records import Record, shared_fields, write_record
from aries_lib.study.tagging_parameters import resolve_tagging
from aries_lib.study.tagging_run import TaggingRun
from aries_lib.study.trial_parameters import resolve_trial
from aries_lib.study.trial_run import TrialRun

if TYPE_CHECKING:
    from aries_lib.relations.models import RelationModel


@dataclass(frozen=True)
class Run:
    parameters: Parameters
    corpora: dict[str, RelationData]
    results: Path
    device: str
    _started: float = field(repr=False)

    def test_sets(self) -> Iterator[tuple[RelationData, Subset, pd.DataFrame]]:
        """The training corpus's development, whole test and matched sets, and the other corpora's test pairs."""
        return scored_sets(self.parameters, self.corpora)

    def save(
        self,
        evaluations: Sequence[Evaluation],
        *,
        model: "RelationModel | None" = None,
        curve: Sequence[dict[str, float]] = (),
        chosen: Mapping[str, float] | None = None,
    ) -> Path:
        """Write the weights, if there is a model, and then the record."""
        own = self.parameters
        fingerprints = {name: data.fingerprint for name, data in self.corpora.items()}
        fields = shared_fields(own, fingerprints, time.perf_counter() - self._started, curve)
        if model is not None:
            from aries_lib.pretrained.devices import describe_device
            from aries_lib.relations.tasks import describe_model, save_weights

            save_weights(model, weights_path(self.results, own, fields["id"]))
            fields["model"] = describe_model(model)
            fields["hardware"] |= describe_device(model.device)
        best_epoch = {"epoch": max(curve, key=lambda point: point["dev_macro_f1"])["epoch"]} if curve else {}
        fields["chosen"] = {**best_epoch, **(chosen or {})}
        pairs = len(self.corpora[own.train].part("train", own.train_pairs))
        return write_record(Record(**fields, training_pairs=pairs, evaluations=list(evaluations)), self.results)


def scored_sets(
    own: Parameters, corpora: Mapping[str, RelationData]
) -> Iterator[tuple[RelationData, Subset, pd.DataFrame]]:
    home = corpora[own.train]
    sets: list[tuple[RelationData, Subset, pd.DataFrame]] = [(home, "dev", home.part("dev", own.dev_pairs))]
    for name in own.tests:
        if name == own.train:
            sets += [(home, "test", home.part("test")), (home, "matched", home.matched)]
        else:
            sets.append((corpora[name], "test", corpora[name].part("test", own.cross_pairs)))
    return (one for one in sets if not one[2].empty)


def start_run(task: str, namespace: Mapping[str, Any]) -> Run | TaggingRun | TrialRun:
    """Check the parameters in `namespace` (a notebook's globals), and load the corpora that they name."""
    started = time.perf_counter()
    given = given_values(task, namespace)
    resolver = resolve_trial if task in STUDY_OF else resolve_tagging if task in TAGGING_TASKS else resolve
    own = resolver(task, given)
    results = Path(str(given["results"])).expanduser().absolute() if "results" in given else runs_folder()
    make_folder(results)
    device = str(given.get("device", "auto"))
    if isinstance(own, Parameters):
        return Run(own, {name: load_pairs(name, own.split) for name in own.corpora}, results, device, started)
    if not isinstance(own, TaggingParameters):
        return TrialRun(own, {name: load_pairs(name) for name in own.corpora}, results, device, started)
    return TaggingRun(own, {name: load_tagged(name, own.size) for name in own.corpora}, results, device, started)
