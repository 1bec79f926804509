"""pydantic's checks, in words that say what to mend."""

from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from aries_lib.errors import AriesError, unknown_choice

Model = TypeVar("Model", bound=BaseModel)
# The context for values that come from a record or from saved weights, where a setting that is absent is no default.
STORED = {"stored": True}


def validated(kind: type[Model], values: Any, place: str = "", context: Any = None) -> Model:
    """pydantic's check, with its first complaint as a sentence."""
    prefix = f"{place}: " if place else ""
    try:
        return kind.model_validate(values, context=context)
    except ValidationError as error:
        fault = error.errors()[0]
        path = ".".join(map(str, fault["loc"]))
        if fault["type"] == "extra_forbidden":
            owner = _owner(kind, fault["loc"][:-1])
            raise AriesError(f"{prefix}{unknown_choice('key', fault['loc'][-1], owner.model_fields)}") from None
        given = "" if fault["type"] == "missing" or not path else f" is {str(fault['input'])[:60]!r}"
        raise AriesError(f"{prefix}{path}{given}: {fault['msg']}.") from None


def _owner(kind: type[BaseModel], path: tuple[int | str, ...]) -> type[BaseModel]:
    for step in path:
        if isinstance(step, str):
            annotation: Any = kind.model_fields[step].annotation
            kind = getattr(annotation, "__args__", [annotation])[0]
    return kind


def listed(given: Any) -> tuple[str, ...]:
    """Names in a list, or in one text with commas between, each once."""
    names = given if isinstance(given, list | tuple) else str(given).split(",")
    return tuple(dict.fromkeys(filter(None, (str(name).strip() for name in names))))
