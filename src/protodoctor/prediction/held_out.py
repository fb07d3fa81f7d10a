"""The risks that a run's models give the test stays of the cohort that they were fitted to."""

from pathlib import Path

import polars as pl

from protodoctor.features.cohort import Cohort
from protodoctor.features.hourly import open_cohort
from protodoctor.models.interface import Model
from protodoctor.models.registry import Registry
from protodoctor.models.storage import load_model


def prediction_rows(model: Model, cohort: Cohort, earlier_stages: bool = True) -> pl.DataFrame:
    """Return a row for each sample: who it is, its label and risk, and which model gave that."""
    card = model.card
    risks = {"risk": model.risks(cohort)} | (model.other_risks(cohort) if earlier_stages else {})
    rows = cohort.samples.select(
        protocol=pl.lit(card.protocol),
        hours="hours",
        model=pl.lit(card.recipe.name),
        seed=pl.lit(card.recipe.seed, pl.Int64),
        stay_id="stay_id",
        subject_id=cohort.stays["subject_id"].gather(cohort.stay_rows),
        label="label",
        **{name: pl.Series(risk, dtype=pl.Float64) for name, risk in risks.items()},
    )
    if card.threshold is None:
        return rows
    return rows.with_columns(alarm=(pl.col("risk") >= card.threshold).cast(pl.Int8))


def predict_test_stays(
    cohort: Path, folders: list[Path], registry: Registry, predictions: Path
) -> None:
    test = open_cohort(cohort.parent).part("test")
    frames = [prediction_rows(load_model(folder, registry), test) for folder in folders]
    pl.concat(frames, how="diagonal").write_parquet(predictions)
