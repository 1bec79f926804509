"""Checking what Papermill gave a notebook. Papermill itself only warns, and then runs the default."""

import ast
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from aries_lib.corpora.store import check_source
from aries_lib.errors import AriesError, unknown_choice
from aries_lib.names import short_name
from aries_lib.relations.settings import Settings
from aries_lib.study.grid import applicable, default_tests
from aries_lib.study.parameters import BASELINE, STUDY_OF, TAGGING_TASKS, Parameters, Sampling
from aries_lib.study.profile_schema import System
from aries_lib.study.profiles import load_profile
from aries_lib.study.tagging_parameters import tagging_parameter_names
from aries_lib.study.trial_parameters import trial_parameter_names
from aries_lib.study.variants import systems_for, variant_name
from aries_lib.validation import listed, validated

_SHARED = ("profile", "model", "variant", "train", "tests", "seed", *Sampling.model_fields, "results")
# The settings that only some tasks read.
_OWNERS = {
    "short_decoder": ["seqcls"],
    "line_breaks": ["seqcls", "tokcls"],
    "tagged": ["tokcls"],
    "damped_states": ["tokcls"],
    "generation_loss": ["seqaln"],
}


def parameter_names(task: str) -> tuple[str, ...]:
    if task in TAGGING_TASKS:
        return tagging_parameter_names(task)
    if task in STUDY_OF:
        return trial_parameter_names(task)
    if task == BASELINE:
        return _SHARED
    return (*_SHARED, "device", *(name for name in Settings.model_fields if task in _OWNERS.get(name, [task])))


def given_values(task: str, namespace: Mapping[str, Any]) -> dict[str, Any]:
    """The parameters in a notebook's globals that are not None."""
    names = parameter_names(task)
    for cell in namespace.get("In", ()):
        if cell.startswith("# Parameters\n"):  # the cell that Papermill injects
            for node in ast.walk(ast.parse(cell)):
                assigned = isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store) and node.id
                if assigned and assigned not in names and not assigned.startswith("PAPERMILL_"):
                    raise unknown_choice("parameter", assigned, names)
    return {name: namespace[name] for name in names if namespace.get(name) is not None}


def resolve(task: str, given: Mapping[str, Any]) -> Parameters:
    """Fill in from the profile whatever was not given. A departure from it is named in `variant`."""
    profile = load_profile(str(given.get("profile", "quick")))
    system = _system(systems_for(profile.name, profile.systems, task, given), task, given.get("model"))
    train = str(given.get("train", applicable(profile.corpora, task, system.model)[0]))
    tests = list(listed(given.get("tests", default_tests(profile, system))))
    if "tests" not in given and train not in tests:
        tests.insert(0, train)
    for name in (train, *tests):
        check_source(name)
        if not applicable([name], task, system.model):
            choices = ", ".join(applicable(profile.corpora, task, system.model))
            raise AriesError(
                f"{name} has no positions, which {task} with {system.model} needs. Choose from: {choices}."
            )

    plain = profile.parameters(system, train, tuple(dict.fromkeys(tests)), profile.seeds[0])
    values = plain.model_dump()
    for name, value in given.items():
        if name in Settings.model_fields:
            values["settings"][name] = value
        elif name in (*Sampling.model_fields, "seed"):
            values[name] = None if name.endswith("_pairs") and value == "all" else value
    chosen = validated(Parameters, values, "Wrong parameter")
    before, after = (own.model_dump(include=set(Sampling.model_fields)) | dict(own.settings) for own in (plain, chosen))
    return chosen.model_copy(update={"variant": variant_name(system.variant, before, after)})


def _system(systems: list[System], task: str, model: Any) -> System:
    if model is None:
        return systems[0]
    exact = [system for system in systems if model in (system.model, system.architecture)]
    shortened = [system for system in systems if model == short_name(system.model) and not Path(model).exists()]
    if exact or shortened:
        return (exact or shortened)[0]
    refusal = unknown_choice(
        "model", model, [name for own in systems for name in (own.architecture, own.model) if name]
    )
    if task == BASELINE:
        raise refusal

    from aries_lib.pretrained.checkpoints import load_checkpoint

    try:
        architecture = load_checkpoint(str(model)).architecture
    except AriesError as error:
        raise AriesError(f"{refusal} {error}") from None
    # Another model borrows the settings of the profile's model of the same architecture.
    like = next((system for system in systems if system.architecture == architecture), systems[0])
    return like.model_copy(update={"model": str(model), "architecture": architecture})
