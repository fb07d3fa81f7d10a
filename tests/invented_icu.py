"""An invented ICU whose deaths follow the heart rate and the urea, and models fitted to it."""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from protodoctor.cohorts.splits import Split
from protodoctor.cohorts.tasks import Identity, load_tasks
from protodoctor.core.origin import Origin
from protodoctor.core.schema import Static, Variable
from protodoctor.features.events import to_file_form
from protodoctor.features.extract import build_cohort
from protodoctor.models.card import Recipe
from protodoctor.models.fitting import fit_model
from protodoctor.models.interface import Workspace, logistic
from protodoctor.models.registry import built_in_models
from protodoctor.sources.catalog import make_protocol

HOURS = 24
# By name: the concept, the usual value, its spread between stays as a share, and the hours apart.
CHARTED = {
    "HR": ("heart_rate", 85, 0.15, 1),
    "SBP": ("systolic_pressure", 120, 0.08, 2),
    "DBP": ("diastolic_pressure", 60, 0.08, 2),
    "MAP": ("mean_pressure", 78, 0.08, 2),
    "RR": ("respiratory_rate", 18, 0.15, 2),
    "Temp": ("temperature", 37, 0.01, 4),
    "GCS": ("coma_total", 12, 0.1, 6),
    "BUN": ("urea_nitrogen", 20, 0.6, 12),
    "Creatinine": ("creatinine", 1, 0.5, 12),
    "Mg": ("magnesium", 2, 0.1, 12),
    "Urine": ("urine_output", 150, 0.4, 3),
}
VARIABLES = [Variable.of(concept, name=name) for name, (concept, *_) in CHARTED.items()]
PROTOCOL = make_protocol("corrected", VARIABLES, [Static.of("sex"), Static.of("age")])
ORIGIN = Origin(
    source="unit", title="An invented unit", credit="", credentialed=False, split="hash"
)
QUICK = {
    "lr": {"reads": "trends", "penalties": [0.01]},
    "protodoctor-organs": {"networks": 1, "bags": 1, "passes": 3, "rounds": 20, "courses": 8},
}


def records(count=1600, seed=0, odds_ratio=1):
    """Return a source's stays and events. Two stays in a row are one patient's."""
    rng, frames, levels = np.random.default_rng(seed), [], {}
    for name, (_, usual, spread, step) in CHARTED.items():
        hours = np.arange(step / 2, 30, step)
        levels[name] = rng.normal(size=count).clip(-3, 3)
        wander = 0.3 * rng.normal(size=(count, len(hours)))
        value = usual * np.exp(spread * (levels[name][:, None] + wander))
        value = value.round().clip(3, 15) if name == "GCS" else value.round(2)
        columns = {
            "stay_id": np.repeat(np.arange(count), len(hours)),
            "hours": np.tile(hours, count),
            "value": value.ravel(),
        }
        variable = pl.lit(name, pl.Enum(PROTOCOL.description.names))
        frames.append(pl.DataFrame(columns).with_columns(variable=variable))
    risks = logistic(-1.8 + np.log(odds_ratio) + levels["HR"] + levels["BUN"])
    stays = pl.DataFrame({"stay_id": range(count)}).with_columns(
        subject_id=pl.col("stay_id") // 2,
        mortality=(rng.random(count) < risks).astype(np.int8),
        los_hours=30.0,
        sex=rng.integers(1, 3, count),
        age=rng.integers(20, 90, count).astype(float),
        site=pl.Series(rng.choice(["North", "South"], count)),
        **dict.fromkeys(["care_unit", "charting_system", "official"], pl.lit(None, pl.String)),
    )
    events = pl.concat(frames).select("stay_id", "hours", "variable", "value")
    return stays, events.sort("stay_id", "hours", "variable")


def cohort_of(stays, events, task="mortality", where=None, protocol=PROTOCOL, origin=ORIGIN):
    task = load_tasks()[task]
    hours = None if task.hourly else HOURS
    identity = Identity(origin=origin, protocol="corrected", task=task, where=where, hours=hours)
    return build_cohort(stays, events, protocol, identity, Split(method="hash", seed=0), [])


def fitted(cohort, name="lr"):
    entry = built_in_models()[name]
    settings = entry.settings | (entry.hourly_settings if cohort.identity.task.hourly else {})
    recipe = Recipe(name=name, algorithm=name, seed=0, settings=settings | QUICK[name])
    with TemporaryDirectory() as folder:
        parts = cohort.part("train"), cohort.part("val")
        return fit_model(entry, recipe, *parts, Workspace(Path(folder)))


@cache
def unit():
    return cohort_of(*records())


@cache
def unit_model(name="lr"):
    return fitted(unit(), name)


def unseen_events(count=3):
    """Return the events of some test stays, as a user's file holds them."""
    ids = unit().stays.filter(split="test")["stay_id"][:count]
    return to_file_form(unit().events_of(ids), unit().schema)


def rows_for(stay, *rows):
    frame = pl.DataFrame(
        [(stay, *row) for row in rows], ["stay_id", "hours", "variable", "value"], orient="row"
    )
    return frame.cast({"hours": pl.Float64})


def with_rows(events, *frames):
    return pl.concat([events, *frames], how="vertical_relaxed")
