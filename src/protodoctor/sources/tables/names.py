"""What a hospital's names for its measurements mean."""

import re
from dataclasses import dataclass, field
from typing import Any, Literal

from protodoctor.core.concepts import Concept, concept_named, find_concept, plain_name
from protodoctor.core.errors import InputError, raise_all
from protodoctor.core.schema import Variable
from protodoctor.sources.tables.description import VariableEntry, Variables

Side = Literal["systolic", "diastolic"]
SIDES: tuple[Side, Side] = ("systolic", "diastolic")
# The names of a pressure that is written as 120/80, by the ending of its two concepts' names.
PRESSURES = {
    "": ["blood_pressure", "BP", "Blutdruck"],
    "_cuff": ["blood_pressure_cuff", "NIBP", "NBP", "non invasive blood pressure", "cuff BP"],
    "_line": ["blood_pressure_line", "ABP", "IBP", "arterial blood pressure", "arterial BP"],
}
_ENDINGS = {plain_name(name): ending for ending, names in PRESSURES.items() for name in names}
_UNIT_IN_BRACKETS = re.compile(r"(.+?)\s*[(\[]([^(\[]+)[)\]]")
RESERVED = {"age", "sex", "ethnicity", "icu_type", "stays"}


@dataclass(frozen=True)
class Meaning:
    """One variable that a name gives. A pressure such as 120/80 gives two."""

    concept: Concept  # for a new variable, one that is made from its entry
    variable: Variable
    unit: str | None = None  # as dataset.yaml or the name states it
    words: dict[str, float] = field(default_factory=dict)
    is_half_of_pair: bool = False
    is_listed: bool = False  # in dataset.yaml

    @property
    def key(self) -> str:
        """What it has in common with every other name of the same variable."""
        return self.variable.concept or f"new {self.variable.name}"


class Vocabulary:
    """The names that dataset.yaml lists, and then those that are already a concept's."""

    def __init__(self, variables: Variables) -> None:
        self.listed: dict[str, list[Meaning]] = {}
        problems = []
        for name, entry in variables.items():
            try:
                self.listed[name] = meanings_of(name, entry) if entry else []
            except InputError as error:
                problems.append(f"dataset.yaml, under variables, {name}: {error}")
        raise_all(problems)
        self._by_spelling = {plain_name(name): name for name in self.listed}
        self.unseen = [name for name, meanings in self.listed.items() if meanings]

    def meanings(self, name: str) -> list[Meaning]:
        """Return what a name in the data stands for, which is nothing if it is not mapped."""
        listed = name if name in self.listed else self._by_spelling.get(plain_name(name))
        if listed is None:
            return recognise(name)
        if listed in self.unseen:
            self.unseen.remove(listed)
        return self.listed[listed]


def recognise(name: str) -> list[Meaning]:
    """Return what a name means by itself. It may end with its unit in brackets.

    >>> [(m.variable.name, m.concept.name, m.unit) for m in recognise("Temp (°F)")]
    [('Temp', 'temperature', '°F')]
    >>> recognise("pH (urine)")
    []
    """
    bare, unit = without_unit(name.strip())
    return _of_concepts(bare, bare, unit, VariableEntry()) if _is_known(bare) else []


def without_unit(name: str) -> tuple[str, str | None]:
    """Split off the brackets at a concept's name, if they hold one of that concept's units."""
    match = _UNIT_IN_BRACKETS.fullmatch(name)
    if match and _is_known(match[1]) and is_unit_of(_concepts(match[1])[0], match[2]):
        return match[1], match[2]
    return name, None


def is_unit_of(concept: Concept, unit: str) -> bool:
    try:
        concept.conversion(unit)
    except InputError:
        return False
    return True


def _is_known(name: str) -> bool:
    concept = find_concept(name)
    return plain_name(name) in _ENDINGS or (concept is not None and not concept.once)


def _concepts(name: str) -> list[Concept]:
    ending = _ENDINGS.get(plain_name(name))
    if ending is None:
        return [concept_named(name)]
    return [concept_named(f"{side}_pressure{ending}") for side in SIDES]


def meanings_of(name: str, entry: VariableEntry) -> list[Meaning]:
    """Return what a name stands for, by its entry in dataset.yaml."""
    bare, unit = without_unit(name)
    if not entry.concept and not _is_known(bare):
        return [_new_variable(name, entry)]
    concept = _concepts(entry.concept or bare)[0]
    if concept.once:
        raise InputError(f"a stay has one {concept.name}, so name its column under stays.")
    brackets = _UNIT_IN_BRACKETS.fullmatch(name)
    if brackets and is_unit_of(concept, brackets[2]):
        bare, unit = brackets[1], brackets[2]
    if entry.unit and (concept.unit or concept.other_units):
        concept.conversion(entry.unit)
        unit = entry.unit
    return _of_concepts(bare, entry.concept or bare, unit, entry, is_listed=True)


def _of_concepts(
    name: str, meant: str, unit: str | None, entry: VariableEntry, is_listed: bool = False
) -> list[Meaning]:
    concepts, meanings = _concepts(meant), []
    is_pair = len(concepts) == 2
    for concept, side in zip(concepts, SIDES, strict=False):
        own = entry.model_dump(include={"organ", "label", "summed"}, exclude_none=True)
        factor, offset = concept.conversion(unit) if unit else (1, 0)
        for key in ("limits", "healthy"):
            if bounds := getattr(entry, key):
                own[key] = [None if end is None else end * factor + offset for end in bounds]
        if entry.normal is not None:
            own["normal"] = entry.normal * factor + offset
        own["name"] = f"{name} {side}" if is_pair else name
        variable = Variable.of(concept.name, code=concept.name, **own)
        words = {word.casefold(): number for word, number in (concept.words | entry.words).items()}
        meanings.append(Meaning(concept, variable, unit, words, is_pair, is_listed))
    return meanings


def _new_variable(name: str, entry: VariableEntry) -> Meaning:
    if not entry.limits:
        raise InputError(
            "this is no concept's name. Give its concept or, for a new variable, its plausible "
            "limits, as in {unit: mL, limits: [0, 5000], organ: other}."
        )
    if plain_name(name) in map(plain_name, RESERVED):
        raise InputError("this name is taken. Rename it in the table.")
    low, high = entry.limits
    normal = 0 if low <= 0 <= high else (low + high) / 2
    own: dict[str, Any] = {"name": name, "organ": "other", "normal": normal}
    variable = Variable(**(own | entry.model_dump(exclude={"concept"}, exclude_none=True)))
    concept = Concept(name=name, label=variable.label, unit=variable.unit)
    words = {word.casefold(): number for word, number in entry.words.items()}
    return Meaning(concept, variable, entry.unit, words, is_listed=True)
