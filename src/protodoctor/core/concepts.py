"""The dictionary of clinical concepts in config/concepts.yaml, and changes of unit."""

import re
import unicodedata
from collections.abc import Mapping
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Literal, get_args

from pydantic import BaseModel, Field

from protodoctor.core.errors import InputError, nearest
from protodoctor.core.files import read_config

if TYPE_CHECKING:
    import polars as pl

Organ = Literal[
    "circulation",
    "breathing",
    "brain",
    "kidneys",
    "chemistry",
    "liver",
    "blood and infection",
    "other",
]
ORGANS: tuple[str, ...] = get_args(Organ)


class Concept(BaseModel, extra="forbid", frozen=True):
    """One clinical quantity. The head of config/concepts.yaml describes each field."""

    name: str
    label: str
    organ: Organ = "other"
    unit: str = ""
    other_units: dict[str, float | tuple[float, float]] = Field(default={}, alias="from")
    percent_over: float | None = None
    normal: float | None = None
    limits: tuple[float, float] | None = None
    typical: tuple[float, float] | None = None
    healthy: tuple[float | None, float | None] = (None, None)
    below: str | None = None
    above: str | None = None
    far_below: tuple[float, str] | None = None
    names: list[str] = []
    words: dict[str, float] = {}
    kinds: list[str] = []
    sum_of: list[str] = []
    summed: bool = False
    lasts: float | None = None
    once: bool = False
    cap: float | None = None
    categories: dict[str, int] = {}

    def conversion(self, unit: str) -> tuple[float, float]:
        """Return the factor and the offset that lead from `unit` to the concept's own.

        >>> concept_named("weight").conversion("LBS")
        (0.453592, 0.0)
        """
        accepted = {self.unit: 1.0} | self.other_units
        for known, change in accepted.items():
            if _standard_unit(known) == _standard_unit(unit):
                return change if isinstance(change, tuple) else (change, 0.0)
        listed = ", ".join(known for known in accepted if known)
        remedy = f"Use one of: {listed}." if listed else "It has no unit, so leave the unit out."
        raise InputError(f"{self.name} cannot be converted from '{unit}'. {remedy}")

    def convert(self, value: "pl.Expr", unit: str | None = None) -> "pl.Expr":
        """Return `value`, which is given in `unit`, in the concept's own unit."""
        import polars as pl  # only here, so that reading the settings stays quick

        if unit:
            factor, offset = self.conversion(unit)
            # Rounding keeps a value that lies on a limit, such as 21%, inside it.
            return (value * factor + offset).round(10)
        if self.percent_over is not None:
            percentage = self.convert(value, "%")
            return pl.when(value > self.percent_over).then(percentage).otherwise(value)
        return value

    @property
    def relatives(self) -> list[str]:
        """The concepts that can stand in for this one, the best first: its kinds or its parent."""
        parents = [other.name for other in load_concepts().values() if self.name in other.kinds]
        return self.kinds + parents


@cache
def load_concepts() -> Mapping[str, Concept]:
    """Return every concept by its name."""
    entries = read_config("concepts")["concepts"]
    return {name: Concept(name=name, **entry) for name, entry in entries.items()}


def find_concept(name: str) -> Concept | None:
    """Return the concept with this name, label or synonym.

    >>> find_concept("Heart Rate").name, find_concept("bun").name, find_concept("Drain")
    ('heart_rate', 'urea_nitrogen', None)
    """
    return _concepts_by_spelling().get(plain_name(name))


def concept_named(name: str) -> Concept:
    """Return what `find_concept` finds, or refuse the name."""
    concept = find_concept(name)
    if concept is None:
        raise InputError(
            f"'{name}' is not a known concept. The nearest name is "
            f"'{nearest(name, load_concepts())}'; config/concepts.yaml lists them all."
        )
    return concept


@lru_cache(maxsize=4096)
def plain_name(name: str) -> str:
    """Return a name without its case, spaces and punctuation.

    >>> plain_name(" Coma scale, total"), plain_name("SpO₂")
    ('comascaletotal', 'spo2')
    """
    return re.sub(r"[\s_,.-]", "", unicodedata.normalize("NFKC", name).casefold())


@cache
def _concepts_by_spelling() -> dict[str, Concept]:
    return {
        plain_name(spelling): concept
        for concept in load_concepts().values()
        for spelling in (concept.name, concept.label, *concept.names)
    }


def _standard_unit(unit: str) -> str:
    return _units_by_spelling().get(_plain_unit(unit), _plain_unit(unit))


def _plain_unit(unit: str) -> str:
    unit = unit.replace("º", "°").replace("³", "^3").replace("⁹", "^9").replace("×", "x")
    return "".join(unicodedata.normalize("NFKC", unit).casefold().split()).replace("μ", "u")


@cache
def _units_by_spelling() -> dict[str, str]:
    return {
        _plain_unit(spelling): _plain_unit(unit)
        for unit, spellings in read_config("concepts")["units"].items()
        for spelling in spellings
    }
