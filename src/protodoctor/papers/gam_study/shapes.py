"""An additive model's shape functions, in clinical units."""

import numpy as np

from protodoctor.features.scaling import Scaler
from protodoctor.models.tabular.estimator import Estimator
from protodoctor.papers.gam_study.cohort import Fold, StudyCohort
from protodoctor.report.disclosure import SMALLEST_COUNT

POINTS = 121
TAIL = 0.005  # the share of the values that is cut at each end


def measured_values(cohort: StudyCohort, feature: str) -> np.ndarray:
    return cohort.table[feature].drop_nulls().drop_nans().to_numpy()


def drawn_values(cohort: StudyCohort, feature: str) -> np.ndarray:
    """Return the codes of all but rare categories, or even steps over all but a number's tails."""
    seen, codes = np.sort(measured_values(cohort, feature)), cohort.categories(feature).values()
    if codes:
        return np.array([code for code in codes if (seen == code).sum() >= SMALLEST_COUNT], float)
    cut = max(SMALLEST_COUNT, int(TAIL * len(seen)))
    if len(seen) <= 2 * cut or seen[cut] == seen[-cut - 1]:
        return np.empty(0)
    return np.linspace(seen[cut], seen[-cut - 1], POINTS)


def shapes(
    estimator: Estimator, scaler: Scaler, fold: Fold, cohort: StudyCohort
) -> dict[str, list[float]]:
    """Return each feature's log odds at its `drawn_values`, less their mean in training."""
    training, found = fold.training.features, {}
    typical = training[:: max(1, len(training) // 1000)]
    for feature in dict.fromkeys(fold.owners.tolist()):
        values, codes = drawn_values(cohort, feature)[:, None], cohort.categories(feature).values()
        is_own = fold.owners == feature
        rows = np.tile(np.array(scaler.mean, np.float32), (len(values) + len(typical), 1))
        rows[:, is_own] = np.vstack(
            [values == list(codes) if codes else values, typical[:, is_own]]
        )
        logits = estimator.logits(scaler.apply(rows))
        found[feature] = (logits[: len(values)] - logits[len(values) :].mean()).tolist()
    return found
