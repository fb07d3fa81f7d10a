"""The error that users see without a traceback, and what leads to it."""

from collections.abc import Iterable, Iterator
from difflib import get_close_matches


class InputError(Exception):
    """Something that the user can mend. The message names the cause and the remedy.

    Messages reach logs, so they give file names, row numbers and counts, never a row's content.
    """


class NotConvergedError(InputError):
    """A solver gave up before it reached the optimum. The message names it and the remedy."""


def nearest(word: str, known: Iterable[str]) -> str:
    """Return the known word that is most like `word`, whatever the letter case.

    >>> nearest("Protodocter", ["lstm", "protodoctor"])
    'protodoctor'
    """
    spellings = {name.lower(): name for name in known}
    return spellings[get_close_matches(word.lower(), spellings, n=1, cutoff=0)[0]]


def unknown(what: str, words: Iterable[object], known: Iterable[str]) -> Iterator[str]:
    """Yield a message for each word that is not known, with the nearest one that is."""
    known = sorted(known)
    for word in words:
        if word not in known:
            hint = f"Did you mean '{nearest(str(word), known)}'? " if known else ""
            yield f"Unknown {what} '{word}'. {hint}Valid: {', '.join(known) or 'none'}."


def raise_all(problems: list[str]) -> None:
    """Report every problem at once, if there is any."""
    if len(problems) == 1:
        raise InputError(problems[0])
    if problems:
        raise InputError(f"{len(problems)} problems:\n" + "\n".join(f"- {p}" for p in problems))
