"""How sure a score or a difference is, given which patients happened to be tested."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from protodoctor.metrics.ranking import areas

REFERENCE = "protodoctor"
DRAWS_AT_A_TIME = 100
INTERVAL = dict.fromkeys(["value", "low", "high"], pl.Float64)
COLUMNS = {"protocol": pl.String, "hours": pl.Int64, "model": pl.String, "against": pl.String}
COLUMNS |= {"metric": pl.String} | INTERVAL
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


def resampled_areas(labels: np.ndarray, runs: Iterable[np.ndarray], weights: np.ndarray) -> Draws:
    """Return the mean, over several runs' risks for the same stays, of each draw's areas."""
    blocks = np.array_split(weights, -(-len(weights) // DRAWS_AT_A_TIME))
    scored = [[areas(labels, risks, block) for block in blocks] for risks in runs]
    return {
        metric: np.mean([np.concatenate([b[metric] for b in run]) for run in scored], axis=0)
        for metric in scored[0][0]
    }


def interval(draws: np.ndarray) -> tuple[float, float, float]:
    """Return the value and its 95% interval."""
    low, high = np.quantile(draws[1:], [0.025, 0.975])
    return float(draws[0]), float(low), float(high)


def resample_models(runs: pl.DataFrame, draws: int, by: str = "model") -> dict[str, Draws]:
    """Score groups of runs, each over its seeds, on the same draws of the same stays."""
    stays = runs.unique("stay_id").sort("stay_id")
    labels = stays["label"].to_numpy()
    weights = resample_patients(stays["subject_id"].to_numpy(), labels, draws)
    return {
        str(name): resampled_areas(
            labels, (run["risk"].to_numpy() for run in own.partition_by("seed")), weights
        )
        for (name,), own in runs.sort("stay_id", maintain_order=True).group_by(
            by, maintain_order=True
        )
    }


def intervals(predictions: pl.DataFrame, draws: int) -> pl.DataFrame:
    """Return each model's scores, against "", and less ProtoDoctor's and the leader's."""
    rows = []
    for (protocol, hours), runs in predictions.group_by("protocol", "hours", maintain_order=True):
        scores = resample_models(runs, draws)
        leader = max(scores, key=lambda model: scores[model]["auroc"][0])
        for model, own in scores.items():
            for other in sorted({"", leader, REFERENCE} & {"", *scores} - {model}):
                for metric, values in own.items():
                    gap = values - scores[other][metric] if other else values
                    rows.append((protocol, hours, model, other, metric, *interval(gap)))
    return pl.DataFrame(rows, COLUMNS, orient="row")
