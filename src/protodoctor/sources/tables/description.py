"""The content of dataset.yaml, which says what a hospital's files and columns hold."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar, get_args

from pydantic import BaseModel, BeforeValidator, Field, ValidationError, model_validator

from protodoctor.core.concepts import Organ
from protodoctor.core.errors import raise_all, unknown
from protodoctor.core.schema import Record

NAMES = ("dataset.yaml", "dataset.yml")
Described = TypeVar("Described", bound=BaseModel)


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def _as_texts(value: Any) -> list[Any]:
    """Numbers become text. Anything else is left for the check to refuse."""
    words = ["" if word is None else word for word in _as_list(value)]
    return [str(word) if isinstance(word, int | float) else word for word in words]


Texts = Annotated[list[str], BeforeValidator(_as_texts)]


class Column(Record):
    """A column and what is said of it. Where nothing is, its name alone will do."""

    column: str

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, entry: Any) -> Any:
        return {"column": entry} if isinstance(entry, str) else entry

    @property
    def columns(self) -> list[str]:
        return [self.column]


class Quantity(Column):
    unit: str | None = None


class Time(Quantity):
    """Dates with times of day or, with a `unit`, offsets."""

    clock: str | None = None  # the column with the time of day, if the date stands apart
    add_hours: float = 0  # for a row that is stamped with the start of the period that it sums up

    @property
    def columns(self) -> list[str]:
        return [self.column, self.clock] if self.clock else [self.column]


class Category(Column):
    values: dict[str, Texts] = {}  # for each category, the words that the hospital uses


class Outcome(Column):
    positive: Texts | None = None
    negative: Texts | None = None


class StayTable(Record):
    file: str = ""
    stay_id: str
    subject_id: str | None = None
    admitted: Time | None = None
    discharged: Time | None = None
    length: Time | None = None
    died: Time | None = None
    left_hospital: Time | None = None
    born: Time | None = None
    age: Quantity | None = None
    height: Quantity | None = None
    weight: Quantity | None = None
    sex: Category | None = None
    ethnicity: Category | None = None
    icu_type: Category | None = None
    split: Category | None = None
    site: Column | None = None
    care_unit: Column | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.discharged and self.length:
            raise ValueError("it has both discharged and length. Keep one of them")
        if self.born and (self.age or not self.admitted):
            raise ValueError("born needs admitted, and takes the place of age")
        return self

    @property
    def columns(self) -> list[str]:
        described = [c for _, entry in self if isinstance(entry, Column) for c in entry.columns]
        return [*filter(None, [self.stay_id, self.subject_id]), *described]


class EventTable(Record):
    """A long table names `variable` and `value`. In a wide one, each column is a variable."""

    file: str = ""
    stay_id: str | None = None
    subject_id: str | None = None  # in place of stay_id: the time then tells the stay
    time: Time
    variable: str | None = None
    value: str | None = None
    unit: str | None = None
    stored: Time | None = None  # when a result became known

    @model_validator(mode="after")
    def _check(self) -> Self:
        if bool(self.variable) != bool(self.value) or (self.unit and not self.value):
            raise ValueError(
                "a long table needs both variable and value. For a wide one, leave out both and "
                "unit, and give the units under variables"
            )
        return self

    @property
    def owner(self) -> str:
        """The column that says whose row it is."""
        return self.stay_id or self.subject_id or ""

    @property
    def columns(self) -> list[str]:
        named = [self.owner, self.variable, self.value, self.unit]
        stored = self.stored.columns if self.stored else []
        return list(dict.fromkeys([*filter(None, named), *self.time.columns, *stored]))


class VariableEntry(Record):
    """What a name means: a concept or, with `limits`, a new variable. Numbers are in `unit`."""

    concept: str | None = None
    unit: str | None = None
    limits: tuple[float, float] | None = None
    organ: Organ | None = None
    label: str | None = None
    normal: float | None = None
    healthy: tuple[float | None, float | None] | None = None
    summed: bool | None = None
    words: dict[str, float] = {}

    @model_validator(mode="before")
    @classmethod
    def _from_concept(cls, entry: Any) -> Any:
        return {"concept": entry} if isinstance(entry, str) else entry

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.limits and not -1e15 < self.limits[0] < self.limits[1] < 1e15:
            raise ValueError("limits must be two finite numbers, the lower one first")
        return self


Variables = dict[str, VariableEntry | None]  # a name with nothing after it is left out


class Dataset(Record):
    title: str = Field(default="Own tables", min_length=1, max_length=200)
    day_first: bool | None = None
    time_zone: str | None = None
    stays: StayTable
    outcomes: dict[str, Outcome] = {}
    events: Annotated[list[EventTable], BeforeValidator(_as_list), Field(min_length=1)]
    variables: Variables = {}

    @model_validator(mode="after")
    def _share_id_column(self) -> Self:
        for table in self.events:
            if not table.owner:
                table.stay_id = self.stays.stay_id
        return self

    @property
    def stay_columns(self) -> list[str]:
        outcomes = [outcome.column for outcome in self.outcomes.values()]
        return list(dict.fromkeys(self.stays.columns + outcomes))


def find_description(data: Path, dataset: Path | None) -> Path | None:
    """Return the file that the setting dataset names, or else the one in the folder."""
    return dataset or next((data / name for name in NAMES if (data / name).is_file()), None)


def validated(kind: type[Described], content: dict[str, Any], file: object) -> Described:
    """Return a description, or refuse it with a sentence for each of its faults."""
    try:
        return kind(**{str(key): value for key, value in content.items() if value is not None})
    except ValidationError as error:
        raise_all([f"{file}: {_fault(kind, detail)}" for detail in error.errors()])
        raise


def _fault(kind: type[BaseModel], detail: Any) -> str:
    steps = [f"entry {step + 1}" if isinstance(step, int) else step for step in detail["loc"]]
    place = f" under {', '.join(steps[:-1])}" if len(steps) > 1 else ""
    if detail["type"] == "extra_forbidden":
        known = _block_at(kind, steps[:-1]).model_fields
        return next(unknown(f"key{place}:", steps[-1:], known))
    if detail["type"] == "missing":
        return f"{steps[-1]} is missing{place}. docs/own-data.md has an example."
    cause = detail["msg"].removeprefix("Value error, ")
    return f"{', '.join(steps)} cannot be used: {cause}."


def _block_at(kind: type[BaseModel], steps: list[str]) -> type[BaseModel]:
    """Return the kind of block that lies at the end of a path of keys."""
    for step in steps:
        if step in kind.model_fields:
            kind = next(_blocks_in(kind.model_fields[step].annotation), kind)
    return kind


def _blocks_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for inner in get_args(annotation):
        yield from _blocks_in(inner)
