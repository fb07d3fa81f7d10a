"""How sure a difference between two models is, given which patients happened to be tested."""

import numpy as np
import polars as pl

from protodoctor.ranking import areas

REFERENCE = "protodoctor"
DRAWS_AT_A_TIME = 100
COLUMNS = {"protocol": pl.String, "hours": pl.Int64, "model": pl.String, "metric": pl.String}
COLUMNS |= dict.fromkeys(["difference", "low", "high"], pl.Float64)


def resample_patients(patients: np.ndarray, labels: np.ndarray, draws: int) -> np.ndarray:
    """Return how often each stay is drawn, (draw, stay), when whole patients are resampled.

    A draw with one outcome only has no AUROC, and is left out.
    """
    _, patient = np.unique(patients, return_inverse=True)
    count = patient.max() + 1
    drawn = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), draws)
    weights = drawn.astype(np.float32)[:, patient]
    return np.asarray(weights[(weights @ labels > 0) & (weights @ (1 - labels) > 0)])


def paired_differences(predictions: pl.DataFrame, draws: int) -> pl.DataFrame:
    """Return each model's mean score over seeds less ProtoDoctor's, with a 95% interval."""
    rows = []
    for (protocol, hours), runs in predictions.group_by("protocol", "hours", maintain_order=True):
        if REFERENCE not in runs["model"]:
            continue
        stays = runs.unique("stay_id").sort("stay_id")
        labels = stays["label"].to_numpy()
        resampled = resample_patients(stays["subject_id"].to_numpy(), labels, draws)
        weights = np.vstack([np.ones_like(resampled[0]), resampled])  # first, the test set as it is
        scores = {
            model: _mean_over_seeds(own, labels, weights)
            for (model,), own in runs.group_by("model", maintain_order=True)
        }
        reference = scores.pop(REFERENCE)
        for model, own_scores in scores.items():
            for metric, values in own_scores.items():
                gap = values - reference[metric]
                rows.append(
                    (protocol, hours, model, metric, gap[0], *np.quantile(gap[1:], [0.025, 0.975]))
                )
    return pl.DataFrame(rows, COLUMNS, orient="row")


def _mean_over_seeds(
    runs: pl.DataFrame, labels: np.ndarray, weights: np.ndarray
) -> dict[str, np.ndarray]:
    seeds = [run.sort("stay_id")["risk"].to_numpy() for run in runs.partition_by("seed")]
    blocks = np.array_split(weights, -(-len(weights) // DRAWS_AT_A_TIME))
    scored = [[areas(labels, risks, block) for block in blocks] for risks in seeds]
    return {
        metric: np.mean([np.concatenate([b[metric] for b in seed]) for seed in scored], axis=0)
        for metric in scored[0][0]
    }
