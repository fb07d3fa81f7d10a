"""Conditions that users type, such as `age >= 65 AND sex = 'female'`.

DuckDB parses and evaluates them. An expression may look only at the row that it is asked
about, so queries, aggregates and all but a few functions are refused, and the database that
evaluates it has no access to files.
"""

import json
from collections.abc import Iterator
from functools import cache
from typing import Any

import duckdb
import polars as pl

from protodoctor.core.errors import InputError, nearest

Node = dict[str, Any]  # of DuckDB's syntax tree

PLAIN_NODES = {"COLUMN_REF", "CONSTANT", "COMPARISON", "CONJUNCTION", "OPERATOR", "BETWEEN", "CASE"}
ARITHMETIC = {"+", "-", "*", "/", "%", "^", "**"}
PATTERNS = {"~~", "!~~", "~~*", "!~~*"}  # LIKE and ILIKE, and their negations
FUNCTIONS = {"abs", "round", "floor", "ceil", "sqrt", "ln", "least", "greatest"}
FUNCTIONS |= {"lower", "upper", "substr"}
EQUALITIES = {"COMPARE_EQUAL", "COMPARE_NOTEQUAL", "COMPARE_IN", "COMPARE_NOT_IN"}
LONGEST = 2000  # characters
EXAMPLE = "Write a condition such as: age >= 65 AND sex = 'female'."


@cache
def _database() -> duckdb.DuckDBPyConnection:
    return duckdb.connect(
        config={
            "threads": 1,
            "enable_external_access": False,
            "autoload_known_extensions": False,
            "default_collation": "nocase",
            "lock_configuration": True,
        }
    )


class Condition:
    """One checked expression. `purpose` names it in messages.

    >>> Condition("Age >= 65", "where").holds(pl.DataFrame({"age": [70, 50, None]})).to_list()
    [True, False, None]
    """

    def __init__(self, text: str, purpose: str) -> None:
        self.text, self.purpose = text, purpose
        if len(text) > LONGEST:
            raise InputError(f"{purpose} is longer than {LONGEST} characters. Shorten it.")
        try:
            self._expression = duckdb.SQLExpression(text)
        except duckdb.Error as error:
            raise self.refusal(f"cannot be read ({_first_line(error)}). {EXAMPLE}") from None
        query = f"SELECT {self._expression}"
        tree = _database().execute("SELECT json_serialize_sql(?)", [query]).fetchall()[0][0]
        self._nodes = list(_walk(json.loads(tree)["statements"][0]["node"]["select_list"]))
        if not all(map(_is_plain, self._nodes)):
            raise self.refusal(
                "goes beyond one stay's own values. It may use comparisons, arithmetic, AND, OR, "
                f"NOT, IN, LIKE, IS NULL, CASE and {', '.join(sorted(FUNCTIONS))}."
            )

    @property
    def names(self) -> set[str]:
        """The columns that it reads, in lower case."""
        return {_name(node) for node in self._nodes if node["class"] == "COLUMN_REF"}

    def refusal(self, cause: str) -> InputError:
        return InputError(f"{self.purpose} `{self.text}` {cause}")

    def holds(self, table: pl.DataFrame) -> pl.Series:
        """Return true, false or null for each row. A 0/1 column counts as a condition."""
        self._require_known_words(table)
        try:
            answer = _database().from_arrow(table.to_arrow()).select(self._expression).pl()
        except duckdb.BinderException as error:
            raise self.refusal(f"cannot be worked out ({_first_line(error)}). {EXAMPLE}") from None
        except duckdb.Error:  # its message would quote a value
            raise self.refusal(f"compares text with a number. {EXAMPLE}") from None
        values = answer.to_series()
        is_flag = values.dtype.is_integer() and values.is_between(0, 1).all()
        if values.dtype != pl.Boolean and not is_flag:
            raise self.refusal(f"is neither true nor false. {EXAMPLE}")
        return values.cast(pl.Boolean)

    def _require_known_words(self, table: pl.DataFrame) -> None:
        """Refuse `sex != 'femal'`, which would hold for everyone."""
        categories = {
            name.lower(): kind.categories.to_list()
            for name, kind in table.schema.items()
            if isinstance(kind, pl.Enum)
        }
        for node in self._nodes:
            if node["type"] not in EQUALITIES:
                continue
            sides = node.get("children") or [node["left"], node["right"]]
            words = [side["literal"].get("text", "") for side in sides if "literal" in side]
            for name in [_name(side) for side in sides if side["class"] == "COLUMN_REF"]:
                known = categories.get(name, [])
                for word in words if known else []:
                    if word.lower() not in map(str.lower, known):
                        raise self.refusal(
                            f"compares {name} with '{word}'. Did you mean "
                            f"'{nearest(word, known)}'? Its values are: {', '.join(known)}."
                        )


def _walk(tree: Any) -> Iterator[Node]:
    """Yield every expression in a part of the syntax tree."""
    if isinstance(tree, dict):
        if "class" in tree:
            yield tree
        tree = list(tree.values())
    if isinstance(tree, list):
        for branch in tree:
            yield from _walk(branch)


def _is_plain(node: Node) -> bool:
    if node["class"] == "FUNCTION":
        return node["function_name"].lower() in ARITHMETIC | PATTERNS | FUNCTIONS
    return node["class"] in PLAIN_NODES


def _name(column: Node) -> str:
    return ".".join(column["column_names"]).lower()


def _first_line(error: Exception) -> str:
    return str(error).splitlines()[0].partition(": ")[2].rstrip(".")
