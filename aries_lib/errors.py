"""The one exception that the command line shows without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class AriesError(Exception):
    """A fault that the user can mend. The message names the place and the remedy.

    Example:
        >>> from aries_lib.corpora import load_documents
        >>> try:
        ...     load_documents("sample-tonw")
        ... except AriesError as error:
        ...     print(str(error).split(" Choose")[0])
        Unknown corpus 'sample-tonw'. Did you mean 'sample-town'?
    """


def unknown_choice(kind: str, given: object, choices: Iterable[object]) -> AriesError:
    names = [str(choice) for choice in choices]
    close = get_close_matches(str(given), names, n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    return AriesError(f"Unknown {kind} {given!r}.{hint} Choose from: {', '.join(names)}.")
