"""What the book does where a record is missing, so that it builds from any folder and says nothing false.

A mean that lacks a run is NaN: a plot leaves a gap there, and `percent` writes "not run". To ask for anything else of
a missing run raises `NotRunError`. A function marked `@unless_not_run` then returns a notice in place of its result.
So the code of a chapter is written as if everything had been run.
"""

from collections.abc import Callable, Iterator
from functools import wraps
from html import escape
from typing import ParamSpec, Self, TypeVar

NOT_RUN = "not run"

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class NotRunError(Exception):
    """Its message names what has no record."""


class NotRunNotice:
    """Stands in for a table or a plot, for one or more cells of a table's row, or for the values of a sentence."""

    def __init__(self, what: str) -> None:
        self._what = what

    def _repr_html_(self) -> str:
        return f"<p>Not run in these results: {escape(self._what)}.</p>"

    def __repr__(self) -> str:
        return NOT_RUN

    def __iter__(self) -> Iterator[Self]:
        """As the cells of a row, it is one item, which `Table` spreads over the row."""
        yield self

    def __getattr__(self, name: str) -> Self:
        """As the values of a sentence, each reads "not run", and the `finding` directive leaves the sentence out."""
        if name.startswith("_"):
            raise AttributeError(name)
        return self


def required(found: Result | None, what: str) -> Result:
    """`found`, which must be neither None nor empty."""
    if not found:
        raise NotRunError(what)
    return found


def unless_not_run(function: Callable[Arguments, Result]) -> Callable[Arguments, Result | NotRunNotice]:
    @wraps(function)
    def guarded(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result | NotRunNotice:
        try:
            return function(*arguments, **keywords)
        except NotRunError as error:
            return NotRunNotice(str(error))

    return guarded
