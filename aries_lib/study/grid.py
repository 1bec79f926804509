"""From a profile to its runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product

from aries_lib.components.settings import MTL
from aries_lib.corpora.registry import CORPORA, SAMPLES
from aries_lib.corpora.store import is_missing, load_documents
from aries_lib.errors import AriesError, unknown_choice
from aries_lib.names import short_name
from aries_lib.study.parameters import BASELINE, AnyParameters, TaggingParameters, needs_positions
from aries_lib.study.profile_schema import Audit, AuditSystem, BaseSystem, Profile, System, Transfer, TransferSystem
from aries_lib.transfer.settings import LEFT_OUT, POOLED


@dataclass(frozen=True)
class GridRun:
    system: BaseSystem
    parameters: AnyParameters

    def values(self) -> dict[str, str]:
        """What `--only` can select by."""
        own = self.parameters
        return {
            "study": own.study,
            "task": own.task,
            "architecture": self.system.architecture or "none",
            "model": own.model,
            "variant": own.variant or "none",
            "train": own.train,
            "left_out": "+".join(own.tests) if own.task == LEFT_OUT else "none",
            "size": own.size if isinstance(own, TaggingParameters) else "none",
            "seed": str(own.seed),
        }


@cache
def has_positions(source: str) -> bool:
    if source in CORPORA:
        return CORPORA[source].has_positions
    return source in SAMPLES or all(document.text is not None for document in load_documents(source))


def applicable(corpora: Sequence[str], task: str, model: str) -> tuple[str, ...]:
    return tuple(name for name in dict.fromkeys(corpora) if not needs_positions(task, model) or has_positions(name))


def default_tests(profile: Profile, system: System) -> tuple[str, ...]:
    """The profile's corpora that the system can read and that are on this machine."""
    return tuple(name for name in applicable(profile.corpora, system.task, system.model) if not is_missing(name))


def expand(profile: Profile) -> list[GridRun]:
    return [*_relation_runs(profile), *_tagging_runs(profile), *_trial_runs(profile)]


def trial_folds(part: Audit | Transfer, system: AuditSystem | TransferSystem) -> list[tuple[tuple[str, ...], ...]]:
    """Each run's training corpora and test corpora."""
    corpora = applicable(system.corpora or part.corpora, system.task, system.model)
    if isinstance(system, AuditSystem):
        return [((name,), (name,)) for name in corpora]
    if system.task == POOLED:
        return [(corpora, system.tests or corpora)]
    left_out = [system.tests] if system.tests else [(name,) for name in corpora]
    return [(tuple(name for name in corpora if name not in tests), tests) for tests in left_out]


def _trial_runs(profile: Profile) -> list[GridRun]:
    runs = []
    for part in profile.parts.values():
        for seed, system in product(dict.fromkeys(part.seeds), part.systems):
            for train, tests in trial_folds(part, system):
                own = profile.trial_parameters(system, train, tests, seed)
                if seed == part.seeds[0] or own.fine_tunes_reader:
                    runs.append(GridRun(system, own))
    return runs


def _tagging_runs(profile: Profile) -> list[GridRun]:
    if (part := profile.components) is None:
        return []
    runs = {}
    for system in part.systems:
        corpora = tuple(dict.fromkeys(system.corpora or part.corpora))
        groups = [corpora] if system.task == MTL else [(name,) for name in corpora]
        for seed, size, group in product(system.seeds or part.seeds, system.sizes or part.sizes, groups):
            parameters = profile.tagging_parameters(system, group, size, seed)
            runs[parameters] = GridRun(system, parameters)
    return list(runs.values())


def _relation_runs(profile: Profile) -> list[GridRun]:
    """Seed by seed, so that a study stopped half-way has whole tables. No seed moves a baseline: it runs once."""
    tests = [default_tests(profile, system) for system in profile.systems]
    return [
        GridRun(system, profile.parameters(system, train, own_tests, seed))
        for seed in dict.fromkeys(profile.seeds)
        for system, own_tests in zip(profile.systems, tests, strict=True)
        if system.task != BASELINE or seed == profile.seeds[0]
        for train in applicable(system.corpora or profile.corpora, system.task, system.model)
    ]


def select(runs: Sequence[GridRun], only: Sequence[str]) -> list[GridRun]:
    """Keep the runs that match every key, in any of the values given for it."""
    wanted: dict[str, set[str]] = {}
    values = [run.values() for run in runs]
    for condition in only:
        key, equals, given = (part.strip() for part in condition.partition("="))
        if not equals:
            raise AriesError(f"--only {condition!r} has no '='. Write KEY=VALUE, as in train=mtc.")
        if key not in values[0]:
            raise unknown_choice("key", key, values[0])
        choices = list(dict.fromkeys(own[key] for own in values))
        for value in map(str.strip, given.split(",")):
            matches = {choice for choice in choices if value in (choice, short_name(choice))}
            if not matches:
                raise unknown_choice(key, value, choices)
            wanted.setdefault(key, set()).update(matches)
    chosen = [run for run, own in zip(runs, values, strict=True) if all(own[key] in wanted[key] for key in wanted)]
    if not chosen:
        raise AriesError(f"No run matches all of {', '.join(only)}. List the runs with --dry-run and no --only.")
    return chosen
