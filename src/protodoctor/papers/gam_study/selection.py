"""Sequential forward floating selection, with the paper's L1 logistic regression.

One Newton step from the present model ranks all the candidates at once. The best few are then
fitted to convergence, and those fits decide.
"""

from pathlib import Path

import numpy as np

from protodoctor.cohorts.splits import INNER_FOLDS, patient_folds
from protodoctor.core.files import write_json
from protodoctor.core.progress import Ticker
from protodoctor.features.scaling import Scaler
from protodoctor.metrics.ranking import auroc, aurocs
from protodoctor.metrics.regression import fit_regressions, screen_additions
from protodoctor.papers.gam_study.cohort import StudyCohort

SHORTLIST = 6
# The paper's C = 0.01 on its 22,500 rows. A smaller cohort gets the same penalty a row: under
# the whole of it, every coefficient would be zero.
PENALTY, PAPER_ROWS = 100.0, 22_500
Chosen = tuple[int, ...]


def penalty_for(rows: int) -> float:
    return PENALTY * min(1, rows / PAPER_ROWS)


def _columns(features: np.ndarray) -> np.ndarray:
    """Return (column, stay), with the intercept's ones as the first column."""
    return np.ascontiguousarray(np.vstack([np.ones(len(features), np.float32), features.T]))


def _with_intercept(chosen: Chosen) -> list[int]:
    """Return the positions in `_columns` of the intercept and some features."""
    return [0, *(feature + 1 for feature in chosen)]


class _Search:
    """Scores sets of columns by their mean AUROC over the inner folds."""

    def __init__(self, raw: np.ndarray, labels: np.ndarray, fold: np.ndarray) -> None:
        self.parts = []
        for held in (fold == number for number in range(INNER_FOLDS)):
            scaler = Scaler.fit(raw[~held])
            x, z = (_columns(scaler.apply(raw[rows])) for rows in (~held, held))
            self.parts.append((x, labels[~held].astype(np.float32), z, labels[held]))
        self.penalty = penalty_for(len(self.parts[0][1]))
        self.coefficients = np.zeros((INNER_FOLDS, raw.shape[1] + 1))  # of the present set
        self.coefficients[:, 0] = np.log(labels.mean() / (1 - labels.mean()))

    def best(self, sets: list[Chosen]) -> tuple[Chosen, float, np.ndarray]:
        """Fit sets of one size. Return the best, its score and its coefficients."""
        rows = np.array([_with_intercept(chosen) for chosen in sets])
        scores, fits = np.zeros(len(sets)), []
        for (x, y, z, truth), start in zip(self.parts, self.coefficients, strict=True):
            fits.append(fit_regressions(x[rows], y, start[rows], self.penalty))
            scores += aurocs(truth, (fits[-1][:, None].astype(np.float32) @ z[rows])[:, 0])
        winner, coefficients = int(scores.argmax()), np.zeros_like(self.coefficients)
        coefficients[:, rows[winner]] = [fit[winner] for fit in fits]
        return sets[winner], float(scores[winner]) / INNER_FOLDS, coefficients

    def additions(self, chosen: Chosen) -> list[Chosen]:
        """Return the most promising sets with one more column."""
        rows, scores = _with_intercept(chosen), 0.0
        for (x, y, z, truth), start in zip(self.parts, self.coefficients, strict=True):
            fits = screen_additions(x[rows], x[1:], y, start[rows], self.penalty).astype(np.float32)
            scores += aurocs(truth, fits[:, :-1] @ z[rows] + fits[:, -1:] * z[1:])
        ranked = [int(c) for c in np.argsort(-np.asarray(scores), kind="stable") if c not in chosen]
        return [(*chosen, column) for column in ranked[:SHORTLIST]]


def select(raw: np.ndarray, labels: np.ndarray, fold: np.ndarray, size: int) -> list[Chosen]:
    """Return the best set found at each size from 1 to `size`. `fold` numbers the inner folds."""
    search, tick = _Search(raw, labels, fold), Ticker()
    records: dict[int, tuple[float, Chosen]] = {}
    chosen: Chosen = ()
    while len(chosen) < size:
        chosen, score, search.coefficients = search.best(search.additions(chosen))
        if score > records.get(len(chosen), (0.0,))[0]:
            records[len(chosen)] = score, chosen
        while len(chosen) > 2:  # the last column is the one just added, and stays
            removals = [chosen[:n] + chosen[n + 1 :] for n in range(len(chosen) - 1)]
            smaller, without, coefficients = search.best(removals)
            if without <= max(score, records[len(smaller)][0]):
                break
            chosen, score, search.coefficients = smaller, without, coefficients
            records[len(chosen)] = score, chosen
        tick(f"{len(chosen)} of {size} features: inner AUROC {score:.4f}")
    return [records[n][1] for n in range(1, size + 1)]


def select_features(
    table: Path, description: Path, task: str, fold: int, size: int, selected: Path
) -> None:
    """Select on a fold's training rows, and score each size on its test rows for Figure 2."""
    cohort, steps = StudyCohort.read(table, description), []
    if task not in cohort.empty:
        outer = cohort.fold(task, fold, cohort.pool)
        raw, labels, patients = outer.training
        inner, scaler = patient_folds(labels, patients, fold, INNER_FOLDS), Scaler.fit(raw)
        training, test = (_columns(scaler.apply(x)) for x in (raw, outer.test.features))
        for chosen in select(raw, labels, inner, min(size, len(cohort.pool))):
            rows, start = _with_intercept(chosen), np.zeros((1, len(chosen) + 1))
            fit = fit_regressions(training[None, rows], labels, start, penalty_for(len(labels)))[0]
            area = auroc(outer.test.labels, fit @ test[rows])
            steps.append({"features": [cohort.pool[column] for column in chosen], "auroc": area})
    write_json(selected, {"task": task, "steps": steps})
