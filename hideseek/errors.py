"""The errors that a user can act on. The command line prints them without a traceback."""

import difflib
from collections.abc import Iterable


class HideSeekError(Exception):
    """A failure whose message names its cause in a sentence."""


class InputError(HideSeekError, ValueError):
    """A setting, file or argument that cannot be used."""


def unknown(what: str, name: str, known: Iterable[str]) -> InputError:
    """Return the error for a name that is not among the `known` ones."""
    choices = sorted(known)
    if close := difflib.get_close_matches(name, choices, n=1):
        return InputError(f"Unknown {what} {name!r}; did you mean {close[0]!r}?")
    return InputError(f"Unknown {what} {name!r}; the choices are: {', '.join(choices) or 'none'}.")
