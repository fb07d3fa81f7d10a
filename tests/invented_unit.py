"""An invented unit with text ids, in which urea and coma foretell an outcome that is not death."""

from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
from invented_ward import ORIGIN

from protodoctor.cohorts.splits import Split
from protodoctor.cohorts.tasks import Identity, Task
from protodoctor.core.schema import Static, Variable
from protodoctor.features.cohort import Cohort
from protodoctor.features.extract import build_cohort
from protodoctor.models.card import Recipe
from protodoctor.models.fitting import fit_model
from protodoctor.models.interface import Workspace
from protodoctor.models.registry import built_in_models
from protodoctor.sources.catalog import make_protocol

HOURS = 24
# By concept: the usual value, its spread, the hours between values, and the stays that have any.
CHARTED = {
    "heart_rate": (80, 8, 2, 1),
    "coma_total": (14.5, 0.3, 4, 0.97),
    "urea_nitrogen": (18, 3, 8, 0.97),
    "creatinine": (1, 0.15, 8, 0.97),
    "bilirubin": (0.9, 0.15, 12, 0.4),
    "temperature": (37, 0.3, 4, 1),
    "weight": (80, 9, 24, 1),
}
PLANTED = {"urea_nitrogen": 70, "coma_total": -10}  # the shifts at a severity of 1
STATICS = [Static.of("sex"), Static.of("age"), Static.of("weight", first_of="weight")]
PROTOCOL = make_protocol("corrected", [Variable.of(name, name=name) for name in CHARTED], STATICS)
WORDS = {"outcome": "a <b>relapse</b>", "positive": "relapsed", "negative": "recovered"}
TASK = Task(name="relapse", label="relapse = 1", words=WORDS)
QUICK = {"networks": 2, "passes": 4, "bags": 1, "rate": 0.2, "rounds": 25, "courses": 64}


@cache
def unit(count=1500, seed=0):
    rng = np.random.default_rng(seed)
    severity = {name: rng.random(count) * (rng.random(count) < 0.3) for name in PLANTED}
    logits = -3 + 5 * sum(severity.values())
    stays = pl.DataFrame({"stay_id": [f"ENC-{n:04}" for n in range(count)]}).with_columns(
        subject_id="stay_id",
        relapse=(rng.logistic(size=count) < logits).astype(int),
        los_hours=72.0,
        sex=rng.integers(1, 3, count),
        age=rng.uniform(20, 89, count).round(),
        **dict.fromkeys(["site", "care_unit", "charting_system", "official"], pl.lit(None, str)),
    )
    frames = []
    for name, (usual, spread, every, share) in CHARTED.items():
        level = rng.normal(usual, spread, count) + PLANTED.get(name, 0) * severity.get(name, 0)
        rows = np.flatnonzero(rng.random(count) < share).repeat(HOURS // every)
        hours = np.resize(np.arange(0, HOURS, every), len(rows)) + rng.uniform(0.1, 1, len(rows))
        values = rng.normal(level[rows], spread / 2).clip(*Variable.of(name, name=name).limits)
        frame = pl.DataFrame({"stay_id": stays["stay_id"].gather(rows), "hours": hours.round(2)})
        variable = pl.lit(name, pl.Enum(PROTOCOL.description.names))
        frames.append(frame.with_columns(variable=variable, value=values.round(1)))
    events = pl.concat(frames).sort("stay_id", "hours", "variable")
    identity = Identity(origin=ORIGIN, protocol="corrected", task=TASK, hours=HOURS)
    return build_cohort(stays, events, PROTOCOL, identity, Split(method="hash", seed=0), [])


def fit(cohort, seed=0, **changes):
    name = "protodoctor-organs"
    entry = built_in_models()[name]
    settings = entry.settings | QUICK | changes
    recipe = Recipe(name=name, algorithm=name, seed=seed, settings=settings)
    return fit_model(entry, recipe, cohort.part("train"), cohort.part("val"), Workspace(Path()))


@cache
def organ_model(seed=0):
    return fit(unit(), seed)


def from_events(events):
    return Cohort.from_events(events, PROTOCOL.description, HOURS)


def with_values(events, name, value, since=0):
    """Return the events with one variable set to `value` from an hour on."""
    is_changed = (pl.col("variable") == name) & (pl.col("hours") >= since)
    return events.with_columns(value=pl.when(is_changed).then(value).otherwise("value"))
