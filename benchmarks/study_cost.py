"""Estimate the core-hours of the GAM study's grids from short fits on one fold, on one core.

OMP_NUM_THREADS=1 python benchmarks/study_cost.py OUT

OUT is the folder of a `tabular` run. The estimate is for its stays, variables and tasks under the
preset `paper`. It lets every path run to its end, which the real search seldom does.
"""

import math
import sys

import numpy as np
from sklearn.ensemble import RandomForestRegressor
from study import peak_memory, read_cohort, timed, training_rows

from protodoctor.papers.gam_study import imputation, tuning
from protodoctor.papers.gam_study.features import split_name
from protodoctor.papers.gam_study.folds import sparse_variables
from protodoctor.runner.plan import Plan
from protodoctor.runner.settings import resolve_settings
from protodoctor.runner.study_plan import StudyPlan

# By model: short fits that span its grid, and how many of them a whole path is worth.
PROBES = {
    "rf": ([{"trees": 10, "depth": depth} for depth in (10, None)], 100),
    "xgboost": ([{"trees": 50, "depth": depth, "rate": 0.1} for depth in (3, 9)], 40),
    "lr": ([{"C": 1, "penalty": penalty} for penalty in ("l1", "l2")], 7),
    "dt": ([{"leaves": 40, "splitter": splitter} for splitter in ("best", "random")], 5),
    "ebm": ([{"outer_bags": 1, "inner_bags": bags} for bags in (0, 4)], 16),
    "gam-splines": ([{"splines": 15, "smoothing": 100}], 8),
}
IGANN_ROUNDS = 150  # its patience, and a hundred more
STUDY = StudyPlan(Plan(resolve_settings({"preset": "paper"})))


def seconds(name, rows, **setting):
    return timed(tuning.build(STUDY.models[name], setting).fit, rows)[1]


def path_seconds(name, rows):
    if name == "igann":  # its linear start and its first round cost more than a later round
        first, sixth = (seconds(name, rows, scale=2, rounds=rounds) for rounds in (1, 6))
        return first + IGANN_ROUNDS * (sixth - first) / 5
    settings, worth = PROBES[name]
    return worth * np.mean([seconds(name, rows, **setting) for setting in settings])


def paths(model):
    """Return how many whole paths on a fold's rows the search and the last fit amount to."""
    count = math.prod(len(values) for key, values in model.grid.items() if key != model.path)
    total = 0.0
    for left in range(math.ceil(math.log(count / tuning.FINALISTS, 3) - 1e-9), 0, -1):
        total, count = total + count * 3.0**-left, max(tuning.FINALISTS, math.ceil(count / 3))
    return total * (1 - 1 / tuning.INNER_FOLDS), count * (1 - 1 / tuning.INNER_FOLDS)


def appendix_seconds(rows, columns):
    """Return what one fold's forests take to impute, and what one task's models take there."""
    appendix, x = STUDY.design.appendix, rows.features
    tree = timed(RandomForestRegressor(4).fit, x[:, 1:], x[:, 0])[1] / 4
    presets = 10 * seconds("rf", rows, trees=10) + 8 * seconds("ebm", rows, outer_bags=1)
    presets += sum(seconds(name, rows) for name in ("xgboost", "lr", "dt", "gam-splines", "igann"))
    experiments = 1 + len(appendix.imputations) + 2 * len(appendix.ratios)
    return tree * appendix.forest_trees * imputation.ROUNDS * columns, experiments * presets


def main(cohort):
    folds, tasks = STUDY.design.folds, list(cohort.label_columns)
    sparse = sparse_variables(cohort, tasks[0], 0)
    dense = [f for f in cohort.feature_set("None-Sens") if split_name(f)[0] not in sparse]
    full, means = (training_rows(cohort, f) for f in (dense, cohort.feature_set("Man-Sens")))
    few = training_rows(cohort, cohort.feature_set("Man")[:11] + cohort.sensitive)
    finals = math.ceil(STUDY.design.deciding_stays * tuning.INNER_FOLDS / len(full.labels))
    hours, total = folds * len(tasks) / 3600, 0.0  # for each second of one task's fold
    print(f"{len(full.labels):,} training rows, {len(dense):,} features, {len(tasks)} tasks")
    print("| Model | All features | Compact sets |\n|---|---|---|")
    for name in [*PROBES, "igann"]:
        race, final = paths(STUDY.models[name])
        scale = hours * (race + min(finals, tuning.INNER_FOLDS) * final + 1)
        compact = 2 * path_seconds(name, means) + 4 * path_seconds(name, few)
        costs = scale * path_seconds(name, full), scale * compact
        print("| {} | {:.2f} | {:.2f} |".format(STUDY.models[name].label, *costs), flush=True)
        total += sum(costs)
    smooth = hours * 25 * seconds("ebm-smooth", means, outer_bags=1)
    print(f"Smooth EBM: {smooth:.2f}. Core-hours of the grids, with it: {total + smooth:.1f}")
    forests, models = appendix_seconds(means, len(cohort.feature_set("Man") + cohort.extra))
    print(f"Appendices: forests {forests * folds / 3600:.1f}, models {models * hours:.1f}")
    print(f"Peak memory: {peak_memory()}")


if __name__ == "__main__":
    main(read_cohort(sys.argv[1]))
