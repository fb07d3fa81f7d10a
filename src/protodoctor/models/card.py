"""The part of a model folder that every kind of model has: model.json."""

from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl
from pydantic import Field, ValidationError

from protodoctor.cohorts.splits import require_both_outcomes
from protodoctor.core.errors import InputError
from protodoctor.core.schema import Record, Schema
from protodoctor.features.cohort import StoredCohort
from protodoctor.features.scaling import Scaler, encode_statics, numeric_columns, numeric_statics
from protodoctor.report.stamp import Stamp

FORMAT_VERSION = 1
WEIGHTS = "weights.safetensors"
PROTOTYPES = "prototypes.parquet"


class Recipe(Record):
    """Which model to fit. `code` is module:name inside the package."""

    name: str
    code: str = Field(pattern=r"^models\.[a-z_.]+:[A-Za-z_]+$")
    seed: int
    settings: dict[str, Any]


class Card(Record):
    """All that is needed, beside the weights, to turn events into a risk."""

    format_version: int = FORMAT_VERSION
    recipe: Recipe
    stamp: Stamp  # of the run that trained it
    protocol: str
    hours: int
    training_stays: int
    description: Schema
    scaling: dict[str, Scaler] = {}
    fitted: dict[str, Any] = {}  # what training chose and measured

    @classmethod
    def begin(cls, recipe: Recipe, stamp: Stamp, cohort: StoredCohort) -> Self:
        """Describe a model that is about to be fitted, if the cohort's split allows one."""
        protocol = cohort.folder.parent.name
        require_both_outcomes(cohort.stays, f"the {protocol} cohort at {cohort.hours} h")
        return cls(
            recipe=recipe,
            stamp=stamp,
            protocol=protocol,
            hours=cohort.hours,
            training_stays=len(cohort.rows("train")),
            description=cohort.schema,
        )

    def write(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        (folder / "model.json").write_text(self.model_dump_json(indent=1), encoding="utf-8")

    @classmethod
    def read(cls, folder: Path) -> Self:
        path = folder / "model.json"
        if not path.is_file():
            raise InputError(
                f"{folder} has no model.json. Name a model folder, such as "
                "OUT/restricted/corrected/48h/models/protodoctor/seed0."
            )
        try:
            version = _Versioned.model_validate_json(path.read_bytes()).format_version
            if version == FORMAT_VERSION:
                return cls.model_validate_json(path.read_bytes())
        except ValidationError:
            raise InputError(f"{path} is damaged. Copy the model folder again.") from None
        raise InputError(
            f"{path} has format {version}, and this release reads format {FORMAT_VERSION}. "
            "Upgrade protodoctor."
        )


class _Versioned(Record, extra="ignore"):
    format_version: int


def fit_scaling(cohort: StoredCohort) -> dict[str, Scaler]:
    """Return the scales that a network's card holds."""
    rows, schema = cohort.rows("train"), cohort.schema
    return {
        "grid": Scaler.fit(cohort.grid[rows], numeric_columns(schema)),
        "statics": Scaler.fit(encode_statics(cohort.stays[rows], schema), numeric_statics(schema)),
    }


def write_predictions(card: Card, cohort: StoredCohort, path: Path, **risks: np.ndarray) -> None:
    """Write the test stays' risks, with the names of the run that gave them."""
    cohort.stays.filter(split="test").select(
        protocol=pl.lit(card.protocol),
        hours=pl.lit(card.hours, pl.Int64),
        model=pl.lit(card.recipe.name),
        seed=pl.lit(card.recipe.seed, pl.Int64),
        stay_id="stay_id",
        subject_id="subject_id",
        label="mortality",
        **{name: pl.Series(risk, dtype=pl.Float64) for name, risk in risks.items()},
    ).write_parquet(path)
