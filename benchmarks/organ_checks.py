"""Check that protodoctor-organs blames the right organ, on the test stays of several splits.

python benchmarks/organ_checks.py OUT [--splits 5]

It makes one organ plainly worse and, on the simulator, compares the leading organ with the planted
one. OUT is the folder of a finished `extract` run. Fits are shared with accuracy.py.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np
import polars as pl
import torch
from accuracy import cohort_for, fitted

from protodoctor.explain.ranges import excess
from protodoctor.features.cohort import Cohort
from protodoctor.sources.cleaning import INSTANT

WORSE = {"mean_pressure": 45.0, "ph": 7.0, "coma_total": 3.0, "urea_nitrogen": 100.0}
LAST_HOURS = 12
PLANTED = {"shock": "circulation", "respiratory failure": "breathing", "coma": "brain"}


def worsened(test, names, value, every_hour):
    """Change the last hours' values. Chart one at the end too, or one in each of those hours."""
    start = test.hours - LAST_HOURS
    is_changed = pl.col("variable").is_in(names) & (pl.col("hours") > start)
    events = test.events.with_columns(value=pl.when(is_changed).then(value).otherwise("value"))
    hours = np.arange(start, test.hours) if every_hour else np.array([start])
    added = test.stays.select("stay_id").join(pl.DataFrame({"hours": hours + 0.99}), how="cross")
    added = added.with_columns(variable=pl.lit(names[0], events["variable"].dtype), value=value)
    return Cohort.from_events(pl.concat([events, added]).sort(INSTANT), test.schema, test.hours)


def responses(model, test):
    """Yield, for the stays that were normal in a variable, whether its organ's part rises."""
    before = model.organ_contributions(test)
    for concept, value in WORSE.items():
        kinds = [v for v in test.schema.variables if (v.concept or "").startswith(concept)]
        if not kinds:
            continue
        late = test.trends[..., test.trend_names.index("level in quarter 4")]
        levels = late[:, [test.schema.variables.index(variable) for variable in kinds]]
        is_normal = np.array([[excess(kinds[0], level) == 0 for level in row] for row in levels])
        was_normal = is_normal.all(axis=1) & np.isfinite(levels).any(axis=1)
        for every_hour, how in ((False, "as charted"), (True, "charted hourly")):
            changed = worsened(test, [variable.name for variable in kinds], value, every_hour)
            after, organ = model.organ_contributions(changed), kinds[0].organ
            yield f"{concept} {value:g}, {how}: rises", (after[organ] > before[organ])[was_normal]
            others = [after[other] == before[other] for other in before if other != organ]
            yield "other organs are unchanged", np.ravel(others)


def leading_organs(model, test, truth):
    """Yield, for the stays of each planted course, whether its organ has the largest part."""
    truth = test.stays.select("stay_id").join(truth, on="stay_id", maintain_order="left")
    parts = model.organ_contributions(test)
    leading = np.array(list(parts))[np.abs(list(parts.values())).argmax(axis=0)]
    # A planted effect takes all the risk out of young patients' shock and women's breathing.
    is_harmless = ((pl.col("course") == "shock") & ~pl.col("older")) | (
        (pl.col("course") == "respiratory failure") & ~pl.col("male")
    )
    harms = truth.select(~is_harmless).to_series().to_numpy()
    for course, organ in PLANTED.items():
        own = (truth["course"] == course).to_numpy()
        yield f"{course} leads", leading[own] == organ
        yield "any planted course leads", leading[own] == organ
        yield "any planted course leads, where it harms", leading[own & harms] == organ


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("out", type=Path)
    parser.add_argument("--splits", type=int, default=5)
    given = parser.parse_args()
    torch.set_num_threads(1)
    truth, results = given.out / "restricted/raw/simulated/truth.parquet", defaultdict(list)
    for split in range(given.splits):
        cohort = cohort_for(given.out, split)
        folder = given.out / f"restricted/accuracy/48h-all/split{split}"
        model, test = fitted(folder, cohort, "protodoctor-organs"), cohort.part("test")
        checks = list(responses(model, test))
        if truth.exists():
            checks += leading_organs(model, test, pl.read_parquet(truth))
        for name, verdicts in checks:
            results[name].append(verdicts)
    for name, verdicts in results.items():
        print(f"{name}: {np.concatenate(verdicts).mean():.1%} of {sum(map(len, verdicts)):,}")


if __name__ == "__main__":
    main()
