"""What a source measures: the description that travels with every cohort and model."""

from typing import Self

from pydantic import BaseModel, ConfigDict, model_validator

# Two times this close are the same instant, as in the benchmark.
TOLERANCE = 1e-6


class Record(BaseModel):
    """A block of configuration that refuses keys it does not know."""

    model_config = ConfigDict(extra="forbid")


class Variable(Record):
    """A measurement that is repeated over a stay.

    In memory every value is a number: for a variable with `levels`, its level's position.
    """

    name: str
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

    @property
    def label(self) -> str:
        return self.name.replace("_", " ").capitalize().replace("Icu", "ICU")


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
