"""The study's settings, as config/study.yaml gives them, and its feature sets."""

from typing import Any, Literal

from pydantic import Field, PositiveInt

from protodoctor.core.schema import Record

# By table of the paper: each feature set, and the set that its changes are measured from.
TABLES: dict[int, dict[str, str | None]] = {
    5: {"None-Sens": None},
    6: dict.fromkeys(["Man-Sens", "Auto-Sens", "Published-Sens"], "None-Sens"),
    7: {name: f"{name}-Sens" for name in ("Man", "Auto", "Published")},
}
SETS = [name for table in TABLES.values() for name in table]
Imputation = Literal[
    "mean",
    "median",
    "mean with flags",
    "nearest neighbours",
    "iterative linear",
    "iterative forest",
]


class Model(Record):
    label: str
    code: str = Field(pattern=r"^models\.tabular\.[a-z_]+:[A-Za-z_]+$")
    family: Literal["black box", "simple", "GAM", "variant"]
    preset: dict[str, Any]
    path: str | None = None
    grid: dict[str, list[Any]] | None = None
    sets: list[str] = SETS
    falling: list[str] = []


class Selection(Record):
    keep: int = Field(ge=1, le=100)
    furthest: int = Field(ge=1, le=100)
    published: dict[str, list[str]]


class Appendix(Record):
    folds: PositiveInt
    imputations: list[Imputation]
    forest_trees: PositiveInt
    ratios: list[float]


class Study(Record):
    hours: int = Field(ge=2, le=48)
    folds: int = Field(ge=2, le=20)
    tasks: dict[str, float | None]
    job_per_model: bool
    variables: dict[str, list[str]]
    sensitive: list[str]
    selection: Selection
    deciding_stays: PositiveInt
    models: dict[str, Model]
    appendix: Appendix
