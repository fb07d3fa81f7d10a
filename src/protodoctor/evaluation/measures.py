"""One model's discrimination, calibration and net benefit, with intervals by patient."""

import numpy as np
import polars as pl

from protodoctor.core.errors import NotConvergedError
from protodoctor.evaluation.bootstrap import (
    INTERVAL,
    Draws,
    affordable_draws,
    interval,
    resample_patients,
    resampled_areas,
)
from protodoctor.evaluation.curves import decision_thresholds
from protodoctor.evaluation.risks import stay_outcomes
from protodoctor.metrics.calibration import benefit_of_counts, calibration, logit
from protodoctor.metrics.regression import fit_regressions

BANDS = 200  # of risk, within which a draw's calibration takes the samples as alike
TRACE = 1e-5


class Resampled:
    """Labelled samples, in order of stay, and some draws of their patients."""

    def __init__(self, samples: pl.DataFrame, draws: int) -> None:
        stays = stay_outcomes(samples)
        self.labels = samples["label"].to_numpy().astype(np.float64)
        self.stay_rows = samples["stay_id"].rle_id().to_numpy()
        self.weights = resample_patients(
            stays["subject_id"].to_numpy(),
            stays["label"].to_numpy(),
            affordable_draws(draws, samples.height),
        )

    def sums(self, amounts: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
        """Return (draw, group): the sum of the amounts of each group's samples."""
        from scipy.sparse import csr_array  # so that `predict` from Python does not wait for it

        by_stay = csr_array((amounts, (groups, self.stay_rows)), (count, self.weights.shape[1]))
        return np.asarray((by_stay.astype(np.float32) @ self.weights.T).T, np.float64)

    def mean(self, amounts: np.ndarray) -> np.ndarray:
        """Return each draw's mean. The first is that of the samples as they are."""
        together = np.zeros(len(amounts), np.int64)
        means = self.sums(amounts, together, 1) / self.sums(np.ones(len(amounts)), together, 1)
        return np.r_[amounts.mean(), means[1:, 0]]

    def scores(self, risks: np.ndarray) -> Draws:
        labels, logits = self.labels, logit(risks)
        found = resampled_areas(labels, [risks], self.weights, self.stay_rows)
        return (
            {name: found[name] for name in ("auroc", "auprc")}
            | self._calibration(risks)
            | {
                "brier": self.mean((risks - labels) ** 2),
                "log_loss": self.mean(np.logaddexp(0, logits) - labels * logits),
                "mean_risk": self.mean(risks),
            }
        )

    def _calibration(self, risks: np.ndarray) -> Draws:
        logits = logit(risks)
        edges = np.linspace(logits.min(), logits.max(), BANDS + 1)[1:-1]
        bands = np.searchsorted(edges, logits)
        centres = np.bincount(bands, logits, BANDS) / np.bincount(bands, minlength=BANDS).clip(1)
        sizes = self.sums(np.ones(len(risks)), bands, BANDS)
        positive = self.sums(self.labels, bands, BANDS)
        ones, exact = np.ones(BANDS), calibration(self.labels, risks)
        drawn = {
            "calibration_slope": _fit_each(np.c_[ones, centres], 0 * ones, sizes, positive),
            "calibration_intercept": _fit_each(ones[:, None], centres, sizes, positive),
        }
        return {
            name: np.r_[exact[name], drawn[name][1:]] for name in drawn if exact[name] is not None
        }

    def net_benefits(self, risks: np.ndarray) -> pl.DataFrame:
        """Return the net benefit at some thresholds, and how far it is above the best default."""
        thresholds = decision_thresholds(self.labels.mean())
        reached = np.searchsorted(thresholds, risks, side="right")
        flagged, found = (
            self.sums(amounts, reached, len(thresholds) + 1)[:, ::-1].cumsum(axis=1)[:, ::-1]
            for amounts in (np.ones(len(risks)), self.labels)
        )
        every, positive = flagged[:, :1], found[:, :1]
        own = benefit_of_counts(found[:, 1:], flagged[:, 1:], every, thresholds)
        gain = own - benefit_of_counts(positive, every, every, thresholds).clip(min=0)
        rows = [
            (threshold, int(found[0, k + 1]), *interval(own[:, k]), *interval(gain[:, k]))
            for k, threshold in enumerate(thresholds)
        ]
        columns = ["threshold", "found", *INTERVAL, "gain", "gain_low", "gain_high"]
        return pl.DataFrame(rows, columns, orient="row")


def _fit_each(
    x: np.ndarray, offset: np.ndarray, sizes: np.ndarray, positive: np.ndarray
) -> np.ndarray:
    """Fit a logistic regression to each draw's counts, and return its last coefficient."""
    # A trace of both outcomes in every band gives an answer where a draw's risks separate them.
    counts, found = sizes[:, None] + 2 * TRACE, positive[:, None] + TRACE
    start = np.zeros((len(sizes), x.shape[1]))
    try:
        return fit_regressions(x.T[None], found, start, offset=offset, counts=counts)[:, -1]
    except (NotConvergedError, np.linalg.LinAlgError):
        return np.full(len(sizes), np.nan)


def tidy(scores: Draws) -> pl.DataFrame:
    """Return rows of metric, value, low and high."""
    rows = [(metric, *interval(draws)) for metric, draws in scores.items()]
    return pl.DataFrame(rows, {"metric": pl.String} | INTERVAL, orient="row")
