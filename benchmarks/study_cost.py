"""Estimate the core-hours of the GAM study's grids from short fits on one fold, on one core.

OMP_NUM_THREADS=1 python benchmarks/study_cost.py OUT

OUT is the folder of a `tabular` run of MIMIC-III's size. The estimate lets every path run to its
end, which the real search seldom does.
"""

import math
import sys
from pathlib import Path

import numpy as np
from sklearn.ensemble import RandomForestRegressor
from study import timed

from protodoctor.features.scaling import Scaler
from protodoctor.papers.gam_study import tuning
from protodoctor.papers.gam_study.cohort import StudyCohort
from protodoctor.runner.settings import resolve_settings

FOLDS, COMPACT_SETS = 15, 6  # three tasks of five folds
# By model: short fits that span its grid, and how many of them a whole path is worth.
PROBES = {
    "rf": ([{"trees": 10, "depth": depth} for depth in (10, None)], 100),
    "xgboost": ([{"trees": 50, "depth": depth, "rate": 0.1} for depth in (3, 9)], 40),
    "lr": ([{"C": 1, "penalty": penalty} for penalty in ("l1", "l2")], 7),
    "dt": ([{"leaves": 40, "splitter": splitter} for splitter in ("best", "random")], 5),
    "ebm": ([{"outer_bags": 1, "inner_bags": bags} for bags in (0, 4)], 16),
    "gam-splines": ([{"splines": 15, "smoothing": 100}], 8),
    "igann": ([{"rounds": 3}], 50),  # 150 rounds: its patience, and a hundred more
}


def paths(model):
    """Return how many whole paths on a fold's rows the search and the last fit amount to."""
    count = math.prod(len(values) for key, values in model.grid.items() if key != model.path)
    total = 0.0
    for left in range(math.ceil(math.log(count / tuning.FINALISTS, 3) - 1e-9), 0, -1):
        total, count = total + count * 3.0**-left, max(tuning.FINALISTS, math.ceil(count / 3))
    return (total + count) * (1 - 1 / tuning.INNER_FOLDS) + 1


def other_hours(sample, study):
    """Return the core-hours of the smooth EBM and of the appendices, from one fit of each model."""
    fold, (raw, owners) = (
        sample.fold("mortality", 0),
        sample.matrix(sample.features("Man-Sens", [], [])),
    )
    x = Scaler.fit(raw, sample.numeric(owners)).apply(raw[~fold.test])
    seconds = {
        name: timed(lambda m=model: tuning.build(m, {}).fit(x, *fold.training))[1]
        for name, model in study.models.items()
    }
    smooth, appendix = seconds.pop("ebm-smooth"), study.appendix
    variants = 1 + len(appendix.imputations) + 2 * len(appendix.ratios)
    tree = timed(lambda: RandomForestRegressor(4).fit(x[:, 1:], x[:, 0]))[1] / 4
    forests = tree * appendix.forest_trees * 10 * 12  # rounds, and columns with gaps
    return FOLDS * smooth / 3600, FOLDS * (variants * sum(seconds.values()) + forests) / 3600


def main(folder):
    sample = StudyCohort.read(folder / "sample.parquet", folder / "sample.json")
    study, fold = resolve_settings({"preset": "paper"}).study, sample.fold("mortality", 0)
    models = study.models
    hours = {name: [] for name in PROBES}
    for kind, times in (("None-Sens", FOLDS), ("Man-Sens", FOLDS * COMPACT_SETS)):
        raw, owners = sample.matrix(sample.features(kind, [], []))
        x = Scaler.fit(raw, sample.numeric(owners)).apply(raw[~fold.test])
        for name, (settings, worth) in PROBES.items():
            fits = [tuning.build(models[name], setting) for setting in settings]
            seconds = np.mean([timed(lambda e=e, x=x: e.fit(x, *fold.training))[1] for e in fits])
            hours[name].append(seconds * worth * paths(models[name]) * times / 3600)
    print(f"{len(x):,} training rows\n| Model | All features | Compact sets |\n|---|---|---|")
    for name, (full, compact) in hours.items():
        print(f"| {models[name].label} | {full:.1f} | {compact:.1f} |")
    print(f"Core-hours of the grids: {np.sum(list(hours.values())):.0f}")
    print("Smooth EBM: {:.1f}. Appendices: {:.1f}".format(*other_hours(sample, study)))


if __name__ == "__main__":
    main(Path(sys.argv[1]) / "restricted/study")
