"""Time the GAM study's own solvers against their peers, at the paper's size, on one core.

OMP_NUM_THREADS=1 python benchmarks/study.py OUT selection|splines|all-splines

OUT is the folder of a `tabular` run with at least 28,000 stays, such as a simulated one.
"""

import resource
import sys
import time
from pathlib import Path

import numpy as np

from protodoctor.features.scaling import Scaler
from protodoctor.models.tabular.splines import SplineGAM
from protodoctor.papers.gam_study.cohort import StudyCohort
from protodoctor.papers.gam_study.selection import select

ROWS, STEPS = 28_000, 2


def timed(function):
    started = time.perf_counter()
    return function(), time.perf_counter() - started


def selection(raw, labels):
    from mlxtend.feature_selection import SequentialFeatureSelector
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import PredefinedSplit, cross_val_score

    fold, x = np.arange(len(labels)) % 5, Scaler.fit(raw).apply(raw)
    estimator = LogisticRegression(l1_ratio=1, C=0.01, solver="saga", max_iter=1000)
    judged = {"scoring": "roc_auc", "cv": list(PredefinedSplit(fold).split())}
    sets, fast = timed(lambda: select(raw, labels, fold, STEPS))
    peer = SequentialFeatureSelector(estimator, STEPS, floating=True, **judged)
    _, slow = timed(lambda: peer.fit(x, labels))
    ours = cross_val_score(estimator, x[:, sets[-1]], labels, **judged).mean()
    print(f"{STEPS} steps: mlxtend {slow:.1f} s, ours {fast:.2f} s, ratio {slow / fast:.0f}")
    print(f"AUROC of the chosen sets: mlxtend {peer.k_score_:.4f}, ours {ours:.4f}")
    print(f"30 steps, ours: {timed(lambda: select(raw, labels, fold, 30))[1]:.0f} s")


def splines(raw, labels):
    from pygam import LogisticGAM

    x = Scaler.fit(raw).apply(raw)
    for count, smoothing in ((10, 10), (25, 0.6), (25, 1000)):
        ours, fast = timed(lambda k=count, s=smoothing: SplineGAM(k, s).fit(x, labels))
        peer, slow = timed(
            lambda k=count, s=smoothing: LogisticGAM(n_splines=k, lam=s).fit(x, labels)
        )
        gap = np.abs(ours.predict_proba(x)[:, 1] - peer.predict_proba(x)).max()
        print(f"{count} splines, lambda {smoothing}: pyGAM {slow:.1f} s, ours {fast:.2f} s", end="")
        print(f", ratio {slow / fast:.0f}, largest gap in risk {gap:.1e}")


def all_splines(raw, labels, numeric):
    x = Scaler.fit(raw, numeric).apply(raw)
    _, seconds = timed(lambda: SplineGAM(25, 1000).fit(x, labels))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"25 splines on all features: {seconds:.0f} s, {peak:.1f} GiB")


def main(folder, work):
    sample = StudyCohort.read(folder / "sample.parquet", folder / "sample.json")
    labels = sample.table["mortality"].to_numpy()[:ROWS]
    name = {"selection": "None", "splines": "Man", "all-splines": "None-Sens"}[work]
    raw, owners = sample.matrix(sample.features(name, [], []))
    if work == "all-splines":
        all_splines(raw[:ROWS], labels, sample.numeric(owners))
    else:
        {"selection": selection, "splines": splines}[work](raw[:ROWS], labels)


if __name__ == "__main__":
    main(Path(sys.argv[1]) / "restricted/study", sys.argv[2])
