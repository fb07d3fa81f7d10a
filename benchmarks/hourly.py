"""Measure hourly models over several splits of one source, on one core.

python benchmarks/hourly.py OUT MODEL... [--splits 5] [--sites] [--hours 6 12 24 48]

OUT is the folder of a finished `extract` run of an hourly task. Choose settings with `--part val`.
`--sites` holds out each site instead. `--hours` also scores single hours, beside an XGBoost that
is fitted to the window which ends there.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

from protodoctor.cohorts.splits import Split, assign
from protodoctor.evaluation.hourly import hourly_scores
from protodoctor.evaluation.sites import site_parts
from protodoctor.features.extract import build_cohort
from protodoctor.features.hourly import open_cohort
from protodoctor.metrics.ranking import auroc
from protodoctor.models.card import Recipe
from protodoctor.models.fitting import fit_model
from protodoctor.models.interface import Workspace
from protodoctor.models.registry import built_in_models
from protodoctor.prediction.held_out import prediction_rows
from protodoctor.sources.catalog import Protocol


def fit_and_predict(name, training, validation, scored, **changed):
    entry = built_in_models()[name]
    settings = entry.settings | (entry.hourly_settings if training.identity.task.hourly else {})
    recipe = Recipe(name=name, algorithm=name, seed=0, settings=settings | changed)
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace(Path(folder), own_process=True)
        model = fit_model(entry, recipe, training, validation, workspace)
    return prediction_rows(model, scored, earlier_stages=False)


def window_auroc(given, identity, split, hour):
    """Return the AUROC of an XGBoost that is fitted to one hour alone."""
    work = given.out / "restricted/work/corrected"
    stays, events = (pl.read_parquet(work / f"{name}.parquet") for name in ("stays", "events"))
    task = identity.task.model_copy(update={"hourly": False})
    window = identity.model_copy(update={"hours": hour, "task": task})
    cohort = build_cohort(stays, events, Protocol.read(work / "protocol.json"), window, split, [])
    parts = map(cohort.part, ("train", "val", given.part))
    rows = fit_and_predict("xgboost", *parts, depths=given.depths)
    return auroc(rows["label"].to_numpy(), rows["risk"].to_numpy())


def measure(given, split):
    """Yield the model, name and value of each measure on one split."""
    cohort = open_cohort(given.out / "restricted/corrected/hourly")
    cohort.stays = cohort.stays.with_columns(assign(cohort.stays, split, []))
    trials = [("", *map(cohort.part, ("train", "val", given.part)))]
    alone = {hour: window_auroc(given, cohort.identity, split, hour) for hour in given.hours}
    for site, *parts in site_parts(cohort) if given.sites else trials:
        for name in given.models:
            started = time.process_time()
            rows = fit_and_predict(name, *parts)
            yield name, f"seconds {site}", time.process_time() - started
            scores = hourly_scores(rows, cohort.stays, cohort.identity.task, 1, by_span=False)
            for metric, value in scores.select("metric", "value").rows():
                yield name, f"{metric} {site}", value
            for hour, other in alone.items():
                labels, risks = rows.filter(hours=hour).select("label", "risk").to_numpy().T
                yield name, f"auroc at {hour}", auroc(labels, risks)
                yield name, f"less XGBoost at {hour}", auroc(labels, risks) - other
                yield name, f"risk over rate at {hour}", risks.mean() / labels.mean()


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("out", type=Path)
    parser.add_argument("models", nargs="+")
    parser.add_argument("--splits", type=int, default=5)
    parser.add_argument("--part", choices=["val", "test"], default="test")
    parser.add_argument("--sites", action="store_true")
    parser.add_argument("--hours", type=int, nargs="+", default=[])
    parser.add_argument("--depths", type=int, nargs="+", default=[3, 4, 6])
    given = parser.parse_args()
    found = {}
    for seed in range(given.splits):
        for name, measure_name, value in measure(given, Split(method="hash", seed=seed)):
            found.setdefault((name, measure_name), []).append(round(float(value), 4))
        print(f"After {seed + 1} splits:")
        for (name, measure_name), values in sorted(found.items()):
            print(f"  {name}, {measure_name.strip()}: {np.mean(values):.4f} {values}", flush=True)


if __name__ == "__main__":
    main()
