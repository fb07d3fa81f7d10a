"""The groups of patients by which cohorts are described and scores are broken down."""

from typing import Any

import numpy as np
import polars as pl

from protodoctor.core.schema import Schema
from protodoctor.evaluation.bootstrap import INTERVAL, affordable_draws, interval, resample_models
from protodoctor.evaluation.risks import Risks, outcome_counts

AGES = {"under 50": (0, 50), "50 to 64": (50, 65), "65 to 79": (65, 80), "80 or over": (80, 200)}
FEWEST_STAYS = 10  # of a place that is named, and of each outcome in a group that is scored
MOST_PLACES = 20
MOST_DRAWS = 500  # there are many groups, and their intervals are wide
COLUMNS: dict[str, Any] = dict.fromkeys(["heading", "group", "model"], pl.String)
COLUMNS |= INTERVAL | {"mean_risk": pl.Float64}
COLUMNS |= dict.fromkeys(["stays", "positive", "samples", "positive_samples"], pl.Int64)
Groups = dict[str, np.ndarray]  # by name, which stays belong


def subgroups(stays: pl.DataFrame, schema: Schema) -> dict[str, Groups]:
    """Return the groups of each characteristic. Empty groups are left out."""
    found: dict[str, Groups] = {}
    if "age" in stays:
        age = stays["age"].cast(pl.Float64).to_numpy()
        found["Age"] = {name: (age >= low) & (age < high) for name, (low, high) in AGES.items()}
        found["Age"]["unknown"] = np.isnan(age)
    for static in (static for static in schema.statics if static.categories):
        codes = stays[static.name].to_numpy()
        found[static.label] = {name: codes == code for name, code in static.categories.items()}
    if "care_unit" in stays and "icu_type" not in stays:
        found["Care unit"] = _places(stays["care_unit"])
    if "site" in stays:
        found["Site"] = _places(stays["site"])
    return {
        heading: {name: members for name, members in groups.items() if members.any()}
        for heading, groups in found.items()
        if groups
    }


def _places(column: pl.Series) -> Groups:
    """Name the largest sites or units, and pool the rest. One place alone makes no groups."""
    places = column.cast(pl.String).fill_null("unknown").alias("place")
    sizes = places.value_counts().sort("count", "place", descending=[True, False])
    if sizes.height < 2:
        return {}
    named = sizes.filter(pl.col("count") >= FEWEST_STAYS)["place"][:MOST_PLACES].sort()
    groups = {place: (places == place).to_numpy() for place in named}
    return groups | {"smaller ones together": ~places.is_in(named.implode()).to_numpy()}


def subgroup_scores(risks: Risks, stays: pl.DataFrame, schema: Schema, draws: int) -> pl.DataFrame:
    """Return a row for each group and model: its counts, its AUROC and its mean risk.

    `stays` describes the stays that `risks` are of. A group with few of an outcome has no scores.
    """
    rows, draws = [], affordable_draws(min(draws, MOST_DRAWS), risks.samples.height)
    for heading, groups in subgroups(stays, schema).items():
        for group, members in groups.items():
            own = risks.of_stays(stays["stay_id"].filter(members))
            counts = outcome_counts(own.samples)
            rarer = min(counts["positive"], counts["stays"] - counts["positive"])
            scores = resample_models(own, draws) if rarer >= FEWEST_STAYS else {}
            counts |= {"samples": own.samples.height, "positive_samples": int(own.labels.sum())}
            for model, runs in own.by_model.items():
                row = {"heading": heading, "group": group, "model": model, **counts}
                if scores:
                    row |= dict(zip(INTERVAL, interval(scores[model]["auroc"]), strict=True))
                    row["mean_risk"] = float(np.mean(runs))
                rows.append(row)
    return pl.DataFrame(rows, COLUMNS)
