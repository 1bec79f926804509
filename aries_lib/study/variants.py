"""Picking a profile's systems by task and variant, and naming a run that departs from them."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from aries_lib.errors import AriesError, unknown_choice
from aries_lib.study.parameters import RunParameters
from aries_lib.study.profile_schema import BaseSystem
from aries_lib.validation import validated

AnySystem = TypeVar("AnySystem", bound=BaseSystem)
AnyRun = TypeVar("AnyRun", bound=RunParameters)


def systems_for(profile: str, systems: Iterable[AnySystem], task: str, given: Mapping[str, Any]) -> list[AnySystem]:
    """There is at least one."""
    if not (own := [system for system in systems if system.task == task]):
        raise AriesError(f"The profile {profile} has no system for {task}. Choose another profile.")
    variants = dict.fromkeys(system.variant for system in own)
    if (variant := str(given.get("variant", ""))) not in variants:
        raise unknown_choice("variant", variant, variants)
    return [system for system in own if system.variant == variant]


def with_given_settings(plain: AnyRun, given: Mapping[str, Any]) -> AnyRun:
    """Each setting that differs from the profile's is added to `variant`."""
    before = dict(plain)["settings"]
    changed = {name: value for name, value in given.items() if name in dict(before)}
    settings = validated(type(before), dict(before) | changed, "Wrong parameter")
    variant = variant_name(plain.variant, dict(before), dict(settings))
    return plain.model_copy(update={"settings": settings, "variant": variant})


def variant_name(variant: str, before: Mapping[str, Any], after: Mapping[str, Any]) -> str:
    """`variant`, and then each value that has changed. None is a lifted cap."""
    changes = [
        f"{name}={'all' if value is None else ','.join(value) if isinstance(value, tuple) else value}"
        for name, value in after.items()
        if value != before[name]
    ]
    return "+".join(filter(None, [variant, *changes]))
