"""An invented ward in which a rising heart rate foretells sepsis, as an hourly cohort."""

import numpy as np
import polars as pl

from protodoctor.cohorts.splits import Split
from protodoctor.cohorts.tasks import Identity, load_tasks
from protodoctor.core.origin import Origin
from protodoctor.core.schema import Static, Variable
from protodoctor.features.extract import build_cohort
from protodoctor.models.card import Recipe
from protodoctor.models.fitting import fit_model
from protodoctor.models.interface import Workspace
from protodoctor.models.registry import built_in_models
from protodoctor.sources.catalog import make_protocol

# By concept: the usual value, its spread, and the share of hours in which it is measured.
CHARTED = {"heart_rate": (80, 6, 0.9), "creatinine": (1, 0.2, 0.1), "weight": (80, 9, 0.03)}
VARIABLES = [Variable.of(name, name=name) for name in CHARTED]
STATICS = [Static.of("sex"), Static.of("age"), Static.of("weight", first_of="weight")]
PROTOCOL = make_protocol("corrected", VARIABLES, STATICS)
ORIGIN = Origin(source="ward", title="A ward", credit="", credentialed=False, split="hash")
QUICK = {"epochs": 4, "learning_rate": 0.02, "max_rounds": 40, "networks": 1, "bags": 1}


def records(count=400, seed=0):
    rng = np.random.default_rng(seed)
    lengths, is_septic = rng.integers(15, 60, count), rng.random(count) < 0.25
    stays = pl.DataFrame({"stay_id": range(count), "last_hour": lengths}).with_columns(
        subject_id="stay_id",
        sepsis_hours=pl.when(pl.Series(is_septic)).then(pl.col("last_hour") - 3),
        sex=rng.integers(1, 3, count),
        age=rng.uniform(20, 90, count),
        site=pl.Series(rng.choice(["North", "South"], count)),
        **dict.fromkeys(["care_unit", "charting_system", "official"], pl.lit(None, pl.String)),
    )
    hours = stays.with_columns(hours=pl.int_ranges(0, "last_hour")).explode("hours")
    rise = hours.select((3 * (pl.col("hours") - pl.col("sepsis_hours") + 12)).clip(0).fill_null(0))
    frames = []
    for name, (usual, spread, share) in CHARTED.items():
        value = rng.normal(usual, spread, hours.height).round(1)
        value += rise.to_series().to_numpy() * (name == "heart_rate")
        frame = hours.select(
            "stay_id",
            hours=pl.col("hours") + rng.uniform(0.1, 1, hours.height).round(1),
            variable=pl.lit(name, pl.Enum(PROTOCOL.description.names)),
            value=value,
        )
        frames.append(frame.filter(rng.random(hours.height) < share))
    return stays, pl.concat(frames).sort("stay_id", "hours", "variable")


def ward(stays, events):
    identity = Identity(
        origin=ORIGIN, protocol="corrected", task=load_tasks()["sepsis"], hours=None
    )
    return build_cohort(stays, events, PROTOCOL, identity, Split(method="hash", seed=0), [])


def recipe_of(name):
    entry = built_in_models()[name]
    settings = entry.settings | entry.hourly_settings
    settings |= {key: value for key, value in QUICK.items() if key in settings}
    return entry, Recipe(name=name, algorithm=name, seed=0, settings=settings)


def fitted(name, cohort, folder):
    parts = cohort.part("train"), cohort.part("val")
    return fit_model(*recipe_of(name), *parts, Workspace(folder))
