"""The two ways in which an audit stops without a result."""

import difflib
import os
import sys
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from evalreport.core.credentials import without_credentials


class InputError(ValueError):
    """The tables or options are wrong. The message names each cause and its fix."""


class SetupError(RuntimeError):
    """The machine lacks something that the job needs."""


def lacking_extra(work: str, extra: str) -> SetupError:
    """The error for work whose optional dependencies are not installed."""
    return SetupError(f"{work} needs the {extra} extra: in the project's folder, pip install '.[{extra}]'")


def refuse(problems: Iterable[str]) -> None:
    """Raise one error that lists all the problems, if there are any."""
    found = list(dict.fromkeys(problems))
    if found:
        raise InputError(found[0] if len(found) == 1 else "\n  - ".join([f"{len(found)} problems:", *found]))


def quoted(values: Iterable[object], most: int = 8) -> str:
    """Users' values for a message: few, short and with control characters escaped."""
    texts = [str(value) for value in values]
    shown = ", ".join(repr(text if len(text) <= 60 else text[:60] + "…") for text in texts[:most])
    return shown + (f" and {len(texts) - most:,} more" if len(texts) > most else "")


def suggestion(word: str, known: Iterable[str], otherwise: str = "") -> str:
    """A sentence that offers the nearest known word. Where none is near, it is `otherwise`, or else lists them."""
    spellings = {name.casefold(): name for name in known}
    nearest = difflib.get_close_matches(word.casefold()[:100], spellings, n=1)
    if nearest:
        return f"Did you mean {spellings[nearest[0]]!r}?"
    return otherwise or f"Choose from {quoted(spellings.values(), 12)}."


@contextmanager
def located(place: str) -> Iterator[None]:
    """Notes on any exception where it arose, as "in the plugin own.py", since that code may be the user's."""
    try:
        yield
    except Exception as error:
        error.add_note(place)
        raise


def failure(error: Exception, given: Iterable[str] = ()) -> tuple[int, str]:
    """The exit status and the message for whatever stopped an audit, without credentials.

    `given` are option values that the message may repeat.
    """
    values = list(given)
    message = without_credentials(str(error), values)
    if isinstance(error, InputError):
        return 2, message
    if isinstance(error, SetupError | OSError | MemoryError):
        return 3, message or "out of memory."
    if os.environ.get("EVALREPORT_DEBUG"):
        sys.stderr.write(without_credentials("".join(traceback.format_exception(error)), values))
    places = [note for note in getattr(error, "__notes__", []) if note.startswith("in the ")]
    bug = without_credentials(" ".join(["a bug", *places]))
    return 3, f"{bug}: {type(error).__name__}: {message}. Set EVALREPORT_DEBUG=1 for the details."
