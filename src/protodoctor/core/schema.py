"""What a source measures: the description that travels with every cohort and model."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, model_validator

from protodoctor.core.concepts import concept_named, find_concept, plain_name

# Two times this close are the same instant, as in the benchmark.
TOLERANCE = 1e-6


class Record(BaseModel):
    """A block of configuration that refuses keys it does not know."""

    model_config = ConfigDict(extra="forbid")


class Variable(Record):
    """A measurement that is repeated over a stay.

    In memory every value is a number: for a variable with `levels`, its level's position.
    Most fields come from its concept, and config/concepts.yaml describes them. They are copied,
    so that a stored model keeps the cleaning that it was trained with.
    """

    name: str
    concept: str | None = None  # None for a variable that the dictionary lacks
    code: str = ""
    label: str = ""
    unit: str = ""
    normal: float
    limits: tuple[float, float]
    typical: tuple[float, float] | None = None
    words: dict[str, float] = {}
    levels: dict[str, float] = {}
    normal_level: str | None = None
    healthy: tuple[float | None, float | None] = (None, None)
    organ: str | None = None
    below: str | None = None
    above: str | None = None
    far_below: tuple[float, str] | None = None
    sum_of: list[str] = []
    summed: bool = False
    lasts: float | None = None

    @classmethod
    def of(cls, concept: str, **own: Any) -> Self:
        """Return a concept as a variable. `own` holds what a source sets, such as its name."""
        entry = concept_named(concept)
        shared = entry.model_dump(include=set(cls.model_fields))
        return cls.model_validate(shared | {"concept": entry.name} | own)

    @model_validator(mode="after")
    def _fill_names(self) -> Self:
        self.code = self.code or self.name
        self.label = self.label or self.name
        return self

    @property
    def fallback(self) -> float:
        """The value in memory that stands in until the first measurement."""
        if self.normal_level:
            return list(self.levels).index(self.normal_level)
        return list(self.levels.values()).index(self.normal) if self.levels else self.normal

    @property
    def columns(self) -> list[str]:
        """Its value columns in the hourly grid."""
        return [f"{self.name}->{level}" for level in self.levels] or [self.name]


class Static(Record):
    """A value that a stay has once: a row at hour 0, or the first value of a variable."""

    name: str
    unit: str = ""
    limits: tuple[float, float] | None = None
    cap: float | None = None
    categories: dict[str, int] = {}
    words: dict[str, int] = {}
    first_of: str | None = None

    @classmethod
    def of(cls, concept: str, **own: Any) -> Self:
        """Return a concept as a static value, which always has the concept's name."""
        shared = concept_named(concept).model_dump(include=set(cls.model_fields))
        if own.get("first_of"):
            del shared["limits"]  # those of the variable apply
        return cls(**(shared | own))

    @property
    def concept(self) -> str:
        return self.name

    @property
    def label(self) -> str:
        words = self.name.replace("_", " ").capitalize().split(" ")
        return " ".join("ICU" if word.lower() == "icu" else word for word in words)


class Schema(Record):
    """The variables of one source under one protocol."""

    variables: list[Variable]
    statics: list[Static]
    apply_limits: bool

    @property
    def names(self) -> list[str]:
        """Every name that an event may carry: the variables, then the charted statics."""
        return [v.name for v in self.variables] + [s.name for s in self.charted_statics]

    @property
    def charted_statics(self) -> list[Static]:
        return [static for static in self.statics if static.first_of is None]

    @property
    def columns(self) -> list[str]:
        """The hourly grid's columns: all values, then all masks."""
        values = [column for variable in self.variables for column in variable.columns]
        return values + [f"mask->{variable.name}" for variable in self.variables]

    def static(self, name: str) -> Static:
        return next(static for static in self.statics if static.name == name)

    def find(self, name: str) -> Variable | Static | None:
        """Return the variable or charted static that `name` means, whatever its letter case.

        The schema's own names and labels come first. Then come the names of concepts, and what
        other sources call them. A concept that the schema lacks finds its nearest relative: a
        cuff pressure finds the one pressure, and a pressure of no known kind finds the cuff's.
        """
        entries = self._entries()
        by_spelling = {plain_name(entry.label): entry for entry in entries}
        by_spelling |= {plain_name(entry.name): entry for entry in entries}
        by_name = {entry.name: entry for entry in entries}
        own = by_name.get(name) or by_spelling.get(plain_name(name))
        concept = find_concept(name)
        return own or (self._holding(concept.name) if concept else None)

    def match(self, other: "Schema") -> dict[str, str]:
        """Map the names of another source's events to this schema's, by concept.

        A relative stands in only where `other` lacks the very concept. Several names may map to
        one, and a name that has no counterpart is left out.
        """
        offered = {entry.concept for entry in other._entries()}
        names = {}
        for theirs in other._entries():
            ours = self._holding(theirs.concept) if theirs.concept else None
            if ours is None:
                ours = next((e for e in self._entries() if _same_unlisted(e, theirs)), None)
            if ours and (ours.concept == theirs.concept or ours.concept not in offered):
                names[theirs.name] = ours.name
        return names

    def parts(self, total: Variable) -> list[Variable]:
        """Return the variables that add up to `total`, or none unless the schema has them all."""
        parts = [v for v in self.variables if v.concept in total.sum_of or v.code in total.sum_of]
        return parts if len(parts) == len(total.sum_of) else []

    def _entries(self) -> list[Variable | Static]:
        return [*self.variables, *self.charted_statics]

    def _holding(self, concept: str) -> Variable | Static | None:
        by_concept = {entry.concept: entry for entry in self._entries()}
        listed = find_concept(concept)
        wanted = [concept, *(listed.relatives if listed else [])]
        return next((by_concept[name] for name in wanted if name in by_concept), None)


def _same_unlisted(ours: Variable | Static, theirs: Variable | Static) -> bool:
    """Two variables that the dictionary lacks are the same if their names and units are."""
    return ours.concept is None and (ours.name, ours.unit) == (theirs.name, theirs.unit)


def with_concepts(schema: Schema) -> Schema:
    """Give the variables of a schema of format 1 their concepts, organs and clinical words.

    Nothing changes that decides a risk: not the limits, nor how ties and gaps are treated.
    """
    variables = []
    for variable in schema.variables:
        found = [c for c in map(find_concept, (variable.name, variable.label)) if c]
        # PhysioNet 2012's MAP is a line pressure, which only its label says.
        concept = min(found, key=lambda candidate: len(candidate.kinds), default=None)
        update: dict[str, Any] = {"organ": "other"}
        if concept:
            update = concept.model_dump(include={"organ", "healthy", "below", "above"})
            update["concept"] = concept.name
        variables.append(variable.model_copy(update=update))
    return schema.model_copy(update={"variables": variables})
