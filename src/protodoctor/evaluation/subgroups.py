"""The groups of patients by which cohorts are described and scores are broken down."""

import numpy as np
import polars as pl

from protodoctor.core.schema import Schema

AGES = {"under 50": (0, 50), "50 to 64": (50, 65), "65 to 79": (65, 80), "80 or over": (80, 200)}


def subgroups(stays: pl.DataFrame, schema: Schema) -> dict[str, dict[str, np.ndarray]]:
    """Return, by characteristic and by group, which stays belong. Empty groups are left out."""
    age = stays["age"].to_numpy()
    found = {"Age": {name: (age >= low) & (age < high) for name, (low, high) in AGES.items()}}
    found["Age"]["unknown"] = np.isnan(age)
    for static in (static for static in schema.statics if static.categories):
        codes = stays[static.name].to_numpy()
        found[static.label] = {name: codes == code for name, code in static.categories.items()}
    if "care_unit" in stays:
        units = stays["care_unit"].cast(pl.String).fill_null("unknown").to_numpy()
        if len(set(units)) > 1 and "icu_type" not in stays:
            found["Care unit"] = {unit: units == unit for unit in sorted(set(units))}
    return {
        heading: {name: members for name, members in groups.items() if members.any()}
        for heading, groups in found.items()
    }
