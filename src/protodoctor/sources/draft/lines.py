"""Lines of YAML in which a user's text stays text."""

import re
from collections.abc import Iterable

import yaml

_PLAIN = re.compile(r"[^\W_][\w./°%*-]*( [\w./°%-]+)*|°[CF]")


def text(word: object) -> str:
    """Return a word as YAML, in quotes where it needs them.

    >>> text("Temp F"), text("a: b"), text("null")
    ('Temp F', '"a: b"', '"null"')
    """
    word = str(word)
    if _PLAIN.fullmatch(word) and word.lower() != "null":
        return word
    return yaml.safe_dump(word, default_style='"', allow_unicode=True, width=10**6).strip()


def listed(words: Iterable[object]) -> str:
    return f"[{', '.join(map(text, words))}]"


def with_unit(column: str, unit: str) -> str:
    return f"{{column: {text(column)}, unit: {text(unit)}}}"


def guess(line: str, reason: str) -> str:
    return f"{line}  # GUESS: {reason}"
