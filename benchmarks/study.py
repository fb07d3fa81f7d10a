"""Time the GAM study's own solvers against their peers, at the paper's size, on one core.

OMP_NUM_THREADS=1 python benchmarks/study.py OUT WORK

WORK is selection, splines, all-splines, igann, forest or imputation.

OUT is the folder of a `tabular` run with about 35,000 stays, such as a simulated one.
"""

import resource
import sys
import time
from pathlib import Path

import numpy as np
from scipy.special import expit

from protodoctor.features.scaling import Scaler
from protodoctor.metrics.ranking import auroc
from protodoctor.models.tabular import igann_solver
from protodoctor.models.tabular.estimator import is_numeric
from protodoctor.models.tabular.forest import Forest, regress
from protodoctor.models.tabular.logistic import Logistic
from protodoctor.models.tabular.splines import SplineGAM
from protodoctor.papers.gam_study.cohort import StudyCohort
from protodoctor.papers.gam_study.selection import select

STEPS, ROUNDS, TREES = 2, 10, 30


def timed(function, *arguments):
    started = time.process_time()
    return function(*arguments), time.process_time() - started


def peak_memory():
    return f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.1f} GiB"


def read_cohort(out):
    folder = Path(out) / "restricted/study"
    return StudyCohort.read(folder / "sample.parquet", folder / "sample.json")


def training_rows(cohort, features):
    """Return the scaled training rows of the first task's first fold."""
    fold = cohort.fold(next(iter(cohort.label_columns)), 0, features)
    return fold.training.scaled(Scaler.fit(fold.training.features, fold.numeric))


def selection(rows):
    from mlxtend.feature_selection import SequentialFeatureSelector
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import PredefinedSplit, cross_val_score

    x, labels, _ = rows
    fold = np.arange(len(labels)) % 5
    estimator = LogisticRegression(l1_ratio=1, C=0.01, solver="saga", max_iter=1000)
    judged = {"scoring": "roc_auc", "cv": list(PredefinedSplit(fold).split())}
    sets, fast = timed(select, x, labels, fold, STEPS)
    peer = SequentialFeatureSelector(estimator, STEPS, floating=True, **judged)
    _, slow = timed(peer.fit, x, labels)
    ours = cross_val_score(estimator, x[:, sets[-1]], labels, **judged).mean()
    print(f"{STEPS} steps: mlxtend {slow:.1f} s, ours {fast:.2f} s, ratio {slow / fast:.0f}")
    print(f"AUROC of the chosen sets: mlxtend {peer.k_score_:.4f}, ours {ours:.4f}")
    print(f"30 steps, ours: {timed(select, x, labels, fold, 30)[1]:.0f} s")


def splines(rows):
    from pygam import LogisticGAM

    x, labels, _ = rows
    for count, smoothing in ((10, 10), (25, 0.6), (25, 1000)):
        ours, fast = timed(SplineGAM(count, smoothing).fit, rows)
        peer, slow = timed(LogisticGAM(n_splines=count, lam=smoothing).fit, x, labels)
        gap = np.abs(expit(ours.logits(x)) - peer.predict_proba(x)).max()
        print(f"{count} splines, lambda {smoothing}: pyGAM {slow:.1f} s, ours {fast:.2f} s", end="")
        print(f", ratio {slow / fast:.0f}, largest gap in risk {gap:.1e}")


def all_splines(rows):
    _, seconds = timed(SplineGAM(25, 1000).fit, rows)
    print(f"25 splines on all features: {seconds:.0f} s, {peak_memory()}")


def igann(rows):
    """Time some rounds by conjugate gradients, then the last one again by a Cholesky solve."""
    layer = igann_solver.HiddenLayer(rows.features, is_numeric(rows.features))
    steps, rng = igann_solver.NewtonSteps(layer, 2, 200), np.random.default_rng(0)

    def boost(logits, weights):
        hidden = layer.values(weights)
        return logits + hidden @ steps.solve(hidden, weights, rows.labels, expit(logits))

    logits, seconds = [Logistic().fit(rows).logits(rows.features)], []
    for _ in range(ROUNDS):
        weights = rng.normal(0, 2, (igann_solver.UNITS, layer.numbers.shape[1])).astype(np.float32)
        after, taken = timed(boost, logits[-1], weights)
        logits.append(after)
        seconds.append(taken)
    fast = np.mean(seconds[1:])
    print(f"first round {seconds[0]:.1f} s, later ones {fast:.2f} s, {peak_memory()}")
    igann_solver.FEWEST_FEATURES = np.inf
    exact, slow = timed(boost, logits[-2], weights)
    gap = np.abs(expit(exact) - expit(logits[-1])).max()
    print(f"Cholesky {slow:.1f} s, ratio {slow / fast:.1f}, largest gap in risk {gap:.1e}")


def forest(rows):
    from sklearn.ensemble import RandomForestClassifier

    held = np.arange(len(rows.labels)) % 5 == 0
    training, (x, labels, _) = rows.take(~held), rows.take(held)
    Forest(1).fit(rows.take(held))  # it loads the kernels
    ours, fast = timed(Forest(TREES, depth=None).fit, training)
    peer, slow = timed(RandomForestClassifier(TREES, random_state=0).fit, *training[:2])
    print(f"{TREES} trees: scikit-learn {slow:.1f} s, ours {fast:.1f} s, ratio {slow / fast:.1f}")
    areas = auroc(labels, peer.predict_proba(x)[:, 1]), auroc(labels, ours.logits(x))
    print("AUROC on a fifth held out: scikit-learn {:.3f}, ours {:.3f}".format(*areas))


def imputation(rows):
    """Predict the first feature of a fifth of the rows from the others."""
    from sklearn.ensemble import RandomForestRegressor

    held = np.arange(len(rows.labels)) % 5 == 0
    x, y = rows.features[:, 1:], rows.features[:, 0]
    regress(x[:9], y[:9], x[:9], 1)  # it loads the kernels
    ours, fast = timed(regress, x[~held], y[~held], x[held], TREES)
    peer, slow = timed(RandomForestRegressor(TREES, random_state=0).fit, x[~held], y[~held])
    print(f"{TREES} trees: scikit-learn {slow:.1f} s, ours {fast:.1f} s, ratio {slow / fast:.1f}")
    errors = [np.abs(own - y[held]).mean() for own in (peer.predict(x[held]), ours)]
    print("mean error: scikit-learn {:.3f}, ours {:.3f}".format(*errors))


WORK = {
    "forest": (forest, "None-Sens"),
    "imputation": (imputation, "Man-Sens"),
    "selection": (selection, "None"),
    "splines": (splines, "Man"),
    "all-splines": (all_splines, "None-Sens"),
    "igann": (igann, "None-Sens"),
}

if __name__ == "__main__":
    cohort, (work, feature_set) = read_cohort(sys.argv[1]), WORK[sys.argv[2]]
    work(training_rows(cohort, cohort.feature_set(feature_set)))
