"""The study's settings, as config/study.yaml gives them, and its feature sets."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, PositiveInt

from protodoctor.core.schema import Record
from protodoctor.core.user_yaml import with_numbers
from protodoctor.models.registry import Entry

PAPERS_TASKS = {"mortality": "Mortality", "los3": "Stay over 3 days", "los7": "Stay over 7 days"}
# By table of the paper: each feature set, and the set that its changes are measured from.
TABLES: dict[int, dict[str, str | None]] = {
    5: {"None-Sens": None},
    6: dict.fromkeys(["Man-Sens", "Auto-Sens", "Published-Sens"], "None-Sens"),
    7: {name: f"{name}-Sens" for name in ("Man", "Auto", "Published")},
}
FeatureSet = Annotated[str, Field(pattern="^(None|Man|Auto|Published)(-Sens)?$")]
Imputation = Literal[
    "mean",
    "median",
    "mean with flags",
    "nearest neighbours",
    "iterative linear",
    "iterative forest",
]
Numbers = BeforeValidator(with_numbers)  # the command line gives them as text


class StudyModel(Record):
    """How one model takes part. config/study.yaml describes the keys."""

    label: str
    like: str | None = None
    colour: str = "#6b7280"
    family: Literal["black box", "linear", "tree", "GAM", "variant"]
    preset: Annotated[dict[str, Any], Numbers] = {}
    path: str | None = None
    early: Annotated[dict[str, Any] | None, Numbers] = None
    grid: Annotated[dict[str, Annotated[list[Any], Field(min_length=1)]] | None, Numbers] = None
    sets: list[FeatureSet] = [name for table in TABLES.values() for name in table]
    falling: list[str] = []

    @property
    def is_additive(self) -> bool:
        return self.family in ("linear", "GAM", "variant")

    @property
    def fitted_sets(self) -> list[str]:
        """A linear model also runs on the window statistics alone, for Figure 2's dashed line."""
        return [*self.sets, "None"] if self.family == "linear" else self.sets


class Contender(StudyModel):
    """A model of the study, with the registry's entry that supplies its code."""

    entry: Entry


class Selection(Record):
    keep: int = Field(ge=1, le=100)
    furthest: int = Field(ge=1, le=100)
    published: dict[str, list[str]]


class Appendix(Record):
    folds: PositiveInt
    imputations: list[Imputation]
    forest_trees: PositiveInt
    ratios: list[Annotated[float, Field(gt=0, le=1)]]


class StudySettings(Record):
    hours: int = Field(ge=2, le=48)
    folds: int = Field(ge=2, le=20)
    tasks: Annotated[dict[str, str | float | None], Numbers]
    job_per_model: bool
    variables: dict[str, list[str]]
    sensitive: list[str]
    selection: Selection
    deciding_stays: PositiveInt
    models: dict[str, StudyModel]
    appendix: Appendix
