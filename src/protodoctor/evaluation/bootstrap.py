"""How sure a score or a difference is, given which patients happened to be tested."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from protodoctor.evaluation.risks import Risks, stay_outcomes
from protodoctor.metrics.ranking import areas

MOST_DRAWN_SAMPLES, FEWEST_DRAWS = 50_000_000, 200
DRAWS_AT_A_TIME = 100
INTERVAL = dict.fromkeys(["value", "low", "high"], pl.Float64)
COLUMNS = dict.fromkeys(["model", "against", "metric"], pl.String) | INTERVAL
Draws = dict[str, np.ndarray]  # by metric: the score of the stays as they are, then of each draw


def resample_patients(patients: np.ndarray, labels: np.ndarray, draws: int) -> np.ndarray:
    """Return how often each stay is drawn, (draw, stay), when whole patients are resampled.

    The first row is the stays as they are. A draw with one outcome only has no AUROC, and is
    made again.
    """
    _, patient = np.unique(patients, return_inverse=True)
    count, rng = patient.max() + 1, np.random.default_rng(0)
    rows = [np.ones(len(patient), np.float32)]
    while len(rows) <= draws:
        weights = np.bincount(rng.integers(count, size=count), minlength=count)[patient]
        if 0 < weights @ labels < weights.sum() or labels.min() == labels.max():
            rows.append(weights.astype(np.float32))
    return np.array(rows)


def resampled_areas(
    labels: np.ndarray,
    runs: Iterable[np.ndarray],
    weights: np.ndarray,
    stay_rows: np.ndarray | None = None,
) -> Draws:
    """Return the mean, over several runs' risks for the same stays, of each draw's areas.

    Where a stay has several samples, `stay_rows` gives each one's column of `weights`.
    """
    blocks = np.array_split(weights, -(-len(weights) // DRAWS_AT_A_TIME))
    scored = [[areas(labels, risks, block, stay_rows) for block in blocks] for risks in runs]
    return {
        metric: np.mean([np.concatenate([b[metric] for b in run]) for run in scored], axis=0)
        for metric in scored[0][0]
    }


def interval(draws: np.ndarray) -> tuple[float, float, float]:
    """Return the value and its 95% interval, among the draws in which it exists."""
    known = draws[1:][np.isfinite(draws[1:])]
    low, high = np.quantile(known, [0.025, 0.975]) if len(known) else (np.nan, np.nan)
    return float(draws[0]), float(low), float(high)


def resample_models(risks: Risks, draws: int) -> dict[str, Draws]:
    """Score each model, as the mean over its seeds, on the same draws of the same patients."""
    stays = stay_outcomes(risks.samples)
    draws = affordable_draws(draws, risks.samples.height)
    weights = resample_patients(stays["subject_id"].to_numpy(), stays["label"].to_numpy(), draws)
    stay_rows = risks.samples["stay_id"].rle_id().to_numpy()
    return {
        model: resampled_areas(risks.labels, runs, weights, stay_rows)
        for model, runs in risks.by_model.items()
    }


def affordable_draws(draws: int, samples: int) -> int:
    """Return fewer draws for the very many samples of an hourly task.

    >>> affordable_draws(2000, 3_000), affordable_draws(2000, 500_000)
    (2000, 200)
    """
    return min(draws, max(FEWEST_DRAWS, MOST_DRAWN_SAMPLES // samples))


def intervals(risks: Risks, draws: int) -> pl.DataFrame:
    """Return each model's scores, where `against` is empty, and less those of every other."""
    scores, rows = resample_models(risks, draws), []
    for model, own in scores.items():
        for metric, values in own.items():
            rows.append((model, "", metric, *interval(values)))
            rows += [
                (model, other, metric, *interval(values - scores[other][metric]))
                for other in scores
                if other != model
            ]
    return pl.DataFrame(rows, COLUMNS, orient="row")
