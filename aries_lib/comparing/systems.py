"""The records of any study, grouped into systems. Those that label pairs get the names that the commands take."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import mean
from typing import Any, NamedTuple, Self

from aries_lib.corpora.registry import CORPORA
from aries_lib.errors import AriesError, unknown_choice
from aries_lib.experiment import BaseRecord, RunParameters
from aries_lib.experiment.edits import EDITED_CODE
from aries_lib.experiment.folders import published_folder, runs_folder
from aries_lib.metrics import Evaluation
from aries_lib.names import short_name
from aries_lib.relations.runs import WITH_POSITION
from aries_lib.relations.settings import BASELINE, BY_POSITION, EXTERNAL
from aries_lib.relations.study import PairStudy
from aries_lib.relations.trials import PLAIN, POSITION_ONLY, TEXT_ONLY, TrialRecord
from aries_lib.studies import STUDIES, AuditStudy
from aries_lib.study.records import records_of

BENCHMARK_CORPORA = ("mtc", "aaec", "cdcp", "acsp", "amp", "abstrct", "us2016", "qt30")
# Every kind of system can be scored on these, so systems are ranked by their mean over them.
RANKED_CORPORA = tuple(name for name in BENCHMARK_CORPORA if CORPORA[name].has_positions)
TWO_TEXTS, DOCUMENT, POSITIONS = "the two texts", "the document", "positions only"
TEXTS_AND_POSITIONS = "the two texts and positions"
_USUAL_PROFILE = "cpu"


@dataclass(frozen=True)
class SystemKey:
    """What tells one system from another within a profile. Only a tagger has a `size`, that of its training set."""

    task: str
    model: str
    size: str = ""

    @classmethod
    def of(cls, parameters: RunParameters) -> Self:
        return cls(parameters.task, parameters.model, parameters.selectors.get("size", ""))

    @property
    def name(self) -> str:
        """The model's, in short. A name that a user gave stays whole."""
        return self.model if self.task == EXTERNAL else short_name(self.model)

    def __str__(self) -> str:
        return self.name if self.task == BASELINE else f"{self.name}, {self.task}"


class Place(NamedTuple):
    """A cell of a system's results. `train` is empty but in a cross-dataset cell."""

    corpus: str
    subset: str = "test"
    train: str = ""

    @classmethod
    def of(cls, corpus: str, subset: str, train: str | None) -> Self:
        """`train` may be the corpus itself."""
        return cls(corpus, subset, train if train and train != corpus else "")


class Result(NamedTuple):
    """One seed's evaluation in one cell, and the record that holds it. The classes of both are those of its study."""

    record: Any
    evaluation: Any

    @property
    def data(self) -> tuple[str, str]:
        """Equal for results on the very same pairs or words, whatever their classes."""
        return self.record.data.get(self.evaluation.corpus, ""), self.evaluation.test_set[0]


@dataclass
class System:
    """`view` is the trial, in a run that has several. `label` is its profile, with any variant and view."""

    key: SystemKey
    label: str
    view: str
    is_published: bool = False
    name: str = ""
    seeds_by_place: dict[Place, dict[int, Result]] = field(default_factory=lambda: defaultdict(dict), repr=False)

    def results(self, place: Place) -> list[Result]:
        """One for each seed. Seeds that met another version of the data than the latest run did are left out."""
        results = [result for _, result in sorted(self.seeds_by_place.get(place, {}).items())]
        latest = max(results, key=lambda result: result.record.finished, default=None)
        return [result for result in results if latest and result.data == latest.data]

    @property
    def records(self) -> list[Any]:
        found = (result.record for seeds in self.seeds_by_place.values() for result in seeds.values())
        return list({id(record): record for record in found}.values())

    @property
    def corpora(self) -> list[str]:
        """Those that it was tested on, the benchmark's first."""
        tested = {place.corpus for place in self.seeds_by_place if place.subset != "dev"}
        return [*(name for name in BENCHMARK_CORPORA if name in tested), *sorted(tested - set(BENCHMARK_CORPORA))]

    @property
    def is_ranked(self) -> bool:
        """Whether it has its own test score on every ranked corpus. A cell across corpora is none."""
        return all(self.results(Place(corpus)) for corpus in RANKED_CORPORA)

    def on(self, corpora: Collection[str]) -> Self:
        """With only its results on those corpora."""
        kept = {place: seeds for place, seeds in self.seeds_by_place.items() if place.corpus in corpora}
        return replace(self, seeds_by_place=kept)

    @property
    def sees(self) -> str:
        # An edited baseline's features are handed the whole corpus.
        if self.key.task == BASELINE and any(EDITED_CODE in record.data for record in self.records):
            return DOCUMENT
        if self.view == POSITION_ONLY or (self.key.task == BASELINE and self.key.model in BY_POSITION):
            return POSITIONS
        if self.key.task == EXTERNAL:
            return DOCUMENT if any(record.parameters.context for record in self.records) else TWO_TEXTS
        # A user's class that makes its own input is handed the whole corpus.
        if any({"texts", "examples"} & set(record.model.get("overrides", "").split()) for record in self.records):
            return DOCUMENT
        if self.view == WITH_POSITION:
            return TEXTS_AND_POSITIONS
        study = STUDIES[self.records[0].parameters.study]
        return DOCUMENT if study.tasks[self.key.task].sees_document and self.view != TEXT_ONLY else TWO_TEXTS

    @property
    def trained_on(self) -> str:
        """In words, as seen from the corpus that it is tested on."""
        runs = [record.parameters for record in self.records]
        if (most_corpora := max(len(run.trains) for run in runs)) > 1:
            tested = [place for place in self.seeds_by_place if place.subset != "dev"]
            is_unseen = not any(
                place.corpus in record.parameters.trains for place in tested for record, _ in self.results(place)
            )
            return f"{most_corpora} other corpora" if is_unseen else f"{most_corpora} corpora at once"
        # A cell across corpora learnt from another corpus, whose size says nothing of this one.
        within = [seeds for place, seeds in self.seeds_by_place.items() if not place.train]
        own = {id(result.evaluation) for seeds in within or self.seeds_by_place.values() for result in seeds.values()}
        sizes = [
            scored.size for record in self.records for scored in record.scored_sets() if id(scored.evaluation) in own
        ]
        if most_pairs := max(sizes):
            return f"that corpus, up to {most_pairs:,} pairs"
        return "not stated" if self.key.task == EXTERNAL else "nothing"

    @property
    def development_score(self) -> float | None:
        """Its mean macro-F1 over the development pairs of the corpora that it learnt from, if its records have that."""
        places = [place for place in self.seeds_by_place if place.subset == "dev"]
        # A later run on another corpus must not move the benchmark's mean.
        places = [place for place in places if place.corpus in BENCHMARK_CORPORA] or places
        if by_corpus := list(map(self.results, places)):
            return mean(mean(result.evaluation.scores["macro_f1"] for result in seeds) for seeds in by_corpus)
        # A system that learns from several corpora keeps the mean by which it chose its head.
        pooled = [record for record in self.records if set(record.parameters.tests) <= set(record.parameters.trains)]
        trials = [record.trial(self.view) for record in pooled if isinstance(record, TrialRecord)]
        return max((score for trial in trials if trial for score in trial.tried.values()), default=None)


def group_records(records: Iterable[BaseRecord], kind: type = object) -> list[System]:
    """The systems with evaluations of that class, earliest first. Of two runs for one cell, the later counts."""
    systems: dict[tuple[SystemKey, str], System] = {}
    first_splits: dict[tuple[SystemKey, str, Place], str] = {}
    for record in sorted(records, key=lambda record: record.finished):
        run, key = record.parameters, SystemKey.of(record.parameters)
        for label, _, evaluation in record.scored_sets():
            if not isinstance(evaluation, kind):
                continue
            view = label.removeprefix(run.label).removeprefix("+") or PLAIN
            place = Place.of(evaluation.corpus, evaluation.subset, run.train if len(run.trains) == 1 else None)
            # A result under another split is another entry, and must not take the first one's place.
            if first_splits.setdefault((key, label, place), split_of(record)) != split_of(record):
                label += f"+split={split_of(record)}"
            if (key, label) not in systems:
                systems[key, label] = System(key, label, view)
            systems[key, label].seeds_by_place[place][run.seed] = Result(record, evaluation)
    return list(systems.values())


def pair_records(folder: Path) -> list[BaseRecord]:
    """The folder's records of every study that reads pairs. A folder that is not there has none."""
    studies = [study for study in STUDIES.values() if isinstance(study, PairStudy) and folder.is_dir()]
    return [record for study in studies for record in records_of(study.name, study.record_class, folder)]


def known_systems(results: Path | None = None) -> dict[str, System]:
    """The published systems, and the user's own in `results` or else in the runs folder."""
    if results and not results.is_dir():
        raise AriesError(f"{results} is not a folder. Give the one that holds your records.")
    folder = results or runs_folder()
    is_published = folder.resolve() == published_folder().resolve()
    return gather_systems(pair_records(published_folder()), [] if is_published else pair_records(folder))


def gather_systems(published: Iterable[BaseRecord], own: Iterable[BaseRecord] = ()) -> dict[str, System]:
    """Those that label pairs, by name. A user's system never takes a published one's name, or joins its records."""
    systems: dict[str, System] = {}
    for records, is_published in ((published, True), (own, False)):
        # The audit's other trials change the data, and so are no systems for the benchmark's.
        found = [
            system
            for system in group_records(records, Evaluation)
            if system.corpora and (system.view == PLAIN or system.records[0].parameters.study != AuditStudy.name)
        ]
        short_names = Counter(_name(system, short_name(system.key.model)) for system in found)
        for system in found:
            name = _name(system, short_name(system.key.model))
            system.name = name if short_names[name] == 1 else _name(system, system.key.model)
            system.is_published = is_published
            while system.name in systems:
                system.name = f"own/{system.name}"
            systems[system.name] = system
    return systems


def split_of(record: BaseRecord) -> str:
    """A study that offers no choice of split has the benchmark's."""
    return getattr(record.parameters, "split", "document")


def _name(system: System, model: str) -> str:
    if system.key.task == EXTERNAL:
        variant = system.label.removeprefix(EXTERNAL).removeprefix("+")
        return f"{system.key.model}@{variant}" if variant else system.key.model
    task = "" if system.key.task in (BASELINE, "seqcls") else f":{system.key.task}"
    return f"{model}{task}" + ("" if system.label == _USUAL_PROFILE else f"@{system.label}")


def named_system(name: str, systems: Mapping[str, System]) -> System:
    if name not in systems:
        raise AriesError(f"{unknown_choice('system', name, systems)} `aries compare --list` describes them.")
    return systems[name]


def rivals_of(system: System, systems: Iterable[System]) -> list[System]:
    """The published systems that share the most of its sets of pairs, if any shares one."""
    own = {place: system.results(place)[0].data for place in system.seeds_by_place if not place.train}

    def shared_sets(other: System) -> int:
        tested = ((data, other.results(place)) for place, data in own.items() if place.subset != "dev")
        return sum(bool(results) and results[0].data == data for data, results in tested)

    counts = [(other, shared_sets(other)) for other in systems if other.is_published and other is not system]
    most = max((count for _, count in counts), default=0)
    return [other for other, count in counts if count == most > 0]


def best_on_development(systems: Sequence[System]) -> System:
    """No test score decides it. A mean over only some corpora counts where no system has them all."""

    def standing(system: System) -> tuple[bool, float]:
        score = system.development_score
        return score is not None and system.is_ranked, score or 0

    return max(systems, key=standing)
