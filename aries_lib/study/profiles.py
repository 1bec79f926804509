"""Profiles: data files that say which systems run on which corpora, and how."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from aries_lib.components.settings import MTL, STL, TaggerSettings, embeddings_of
from aries_lib.corpora.store import check_source
from aries_lib.corpora.tagged import check_tagged_source, sizes_of
from aries_lib.errors import AriesError, unknown_choice
from aries_lib.io.reading import read_text
from aries_lib.relations.settings import BASELINES
from aries_lib.study.parameters import (
    BASELINE,
    RELATION_TASKS,
    STUDY_OF,
    TAGGING_TASKS,
)
from aries_lib.study.profile_schema import Audit, BaseSystem, Components, Profile, Transfer, TransferSystem
from aries_lib.validation import validated

_BUILT_IN = Path(__file__).with_name("profiles")


def profile_path(source: str) -> Path:
    built_in = {path.stem: path for path in sorted(_BUILT_IN.glob("*.yml"))}
    if source in built_in:
        return built_in[source]
    if not Path(source).is_file():
        raise AriesError(f"{unknown_choice('profile', source, built_in)} Or give the path of a profile file.")
    return Path(source).absolute()


def load_profile(source: str) -> Profile:
    """A built-in profile by name, or a file by path. A file's name is its profile's."""
    path = profile_path(source)
    try:
        values: Any = yaml.safe_load(read_text(path))
    except yaml.YAMLError as error:
        raise AriesError(f"{path}: not valid YAML. Mend it: {' '.join(str(error).split())}") from None
    if not isinstance(values, dict):
        raise AriesError(f"{path}: a profile is a set of keys and values. Start from {_BUILT_IN / 'quick.yml'}.")
    try:
        profile = validated(Profile, values | {"name": path.stem})
        _check(profile)
    except AriesError as error:
        raise AriesError(f"{path}: {error}") from None
    return profile


def _check(profile: Profile) -> None:
    if bool(profile.systems) != bool(profile.corpora) or not (profile.systems or profile.components or profile.parts):
        raise AriesError(
            "A profile needs `corpora` and `systems`, or a `components`, `audit` or `transfer` part. Add them."
        )
    _check_listing(profile.systems, RELATION_TASKS)
    for system in profile.systems:
        if system.task == BASELINE and system.model not in BASELINES:
            raise unknown_choice("baseline", system.model, BASELINES)
        for corpus in (*profile.corpora, *(system.corpora or ())):
            check_source(corpus)
    if profile.components:
        _check_components(profile.components)
    for study, part in profile.parts.items():
        if profile.development_only:
            raise AriesError(f"The {study} part scores test splits. Take it out, or take out `development_only`.")
        _check_trials(study, part)


def _check_trials(study: str, part: Audit | Transfer) -> None:
    _check_listing(part.systems, [task for task, own in STUDY_OF.items() if own == study])
    for system in part.systems:
        tests = system.tests if isinstance(system, TransferSystem) else None
        for corpus in (*(system.corpora or part.corpora), *(tests or ())):
            check_source(corpus)


def _check_listing(systems: Sequence[BaseSystem], tasks: Sequence[str]) -> None:
    seen = set()
    for system in systems:
        if system.task not in tasks:
            raise unknown_choice("task", system.task, tasks)
        if (row := (system.task, system.model, system.variant)) in seen:
            raise _listed_twice(system)
        seen.add(row)


def _listed_twice(system: BaseSystem) -> AriesError:
    return AriesError(f"{system.task} with {system.model} is listed twice. Give each a `variant` name.")


def _check_components(part: Components) -> None:
    """A system may be listed again for other corpora or sizes, or with the same settings for other seeds."""
    seen: dict[tuple[str, ...], TaggerSettings] = {}
    for system in part.systems:
        if system.task not in TAGGING_TASKS:
            raise unknown_choice("task", system.task, TAGGING_TASKS)
        if system.task in (STL, MTL):
            embeddings_of(system.model)
        for corpus in system.corpora or part.corpora:
            check_tagged_source(corpus)
            for size in system.sizes or part.sizes:
                if size not in sizes_of(corpus):
                    raise unknown_choice(f"size of {corpus}", size, sizes_of(corpus))
                row = system.task, system.model, system.variant, corpus, size
                if seen.setdefault(row, system.settings) != system.settings:
                    raise _listed_twice(system)
