"""Score hourly risks and alarms as a ward would, with intervals from resampling patients."""

from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl

from protodoctor.cohorts.tasks import Task
from protodoctor.evaluation.bootstrap import (
    INTERVAL,
    Draws,
    affordable_draws,
    interval,
    resample_patients,
    resampled_areas,
)
from protodoctor.features.hourly import open_cohort
from protodoctor.metrics.alarms import utility_gains

WHOLE_STAY = "all"
SPAN_ENDS = (0, 6, 12, 24, 48, 72)  # hours since admission; the last span has no end
COUNTS = dict.fromkeys(["stays", "positive_stays"], pl.Int64)
COLUMNS = dict.fromkeys(["model", "span", "metric"], pl.String) | INTERVAL | COUNTS


def spans() -> dict[str, pl.Expr]:
    """Return, by name, the parts of a stay that are scored apart."""
    hours = pl.col("hours")
    closed = {f"{a + 1} to {b}": hours.is_between(a + 1, b) for a, b in pairwise(SPAN_ENDS)}
    return closed | {f"over {SPAN_ENDS[-1]}": hours > SPAN_ENDS[-1]}


def hourly_scores(
    predictions: pl.DataFrame, stays: pl.DataFrame, task: Task, draws: int, by_span: bool = True
) -> pl.DataFrame:
    """Return each model's scores, as the mean over its seeds, for whole stays and each span.

    `predictions` has model, seed, stay_id, hours, label, risk and alarm, and every run has the
    same samples. `stays` has their subject_id and event_hours.
    """
    samples = predictions.select("model", "seed", "stay_id", "hours", "label", "risk", "alarm")
    samples = samples.join(stays.select("stay_id", "subject_id", "event_hours"), on="stay_id")
    samples = samples.with_columns(stay=pl.col("stay_id").rank("dense").cast(pl.Int64) - 1)
    outcomes = samples.group_by("stay").agg(pl.first("subject_id"), pl.max("label")).sort("stay")
    patients = outcomes["subject_id"].rank("dense").to_numpy()
    draws = affordable_draws(draws, samples.select("stay", "hours").n_unique())
    weights = resample_patients(patients, outcomes["label"].to_numpy(), draws)
    parts = {WHOLE_STAY: pl.lit(True)} | (spans() if by_span else {})
    rows = []
    for model in predictions["model"].unique(maintain_order=True):
        runs = samples.filter(model=model).sort("stay", "hours").partition_by("seed")
        for span, is_inside in parts.items():
            own = [run.filter(is_inside) for run in runs]
            if own[0]["label"].n_unique() < 2:
                continue
            counts = own[0]["stay"].n_unique(), own[0].filter(label=1)["stay"].n_unique()
            with np.errstate(invalid="ignore", divide="ignore"):  # a draw may have no event
                scored = [_risk_scores(run, weights) for run in own]
                if span == WHOLE_STAY:
                    for scores, run in zip(scored, own, strict=True):
                        scores |= _alarm_scores(run, task, weights)
            for metric in scored[0]:
                mean = np.mean([scores[metric] for scores in scored], axis=0)
                rows.append((model, span, metric, *interval(mean), *counts))
    return pl.DataFrame(rows, COLUMNS, orient="row")


def _risk_scores(run: pl.DataFrame, weights: np.ndarray) -> Draws:
    stay, labels, risks = (run[name].to_numpy() for name in ("stay", "label", "risk"))
    found = resampled_areas(labels, [risks], weights, stay)
    scores = {name: found[name] for name in ("auroc", "auprc")}
    expected, observed = (_total(amounts, stay, weights) for amounts in (risks, labels))
    return scores | {"risk_over_rate": expected / observed}


def _alarm_scores(run: pl.DataFrame, task: Task, weights: np.ndarray) -> Draws:
    """An alarm lasts as long as the risk stays at the threshold, and counts once."""
    stay, labels, alarms = (run[name].to_numpy() for name in ("stay", "label", "alarm"))
    begins = np.diff(alarms, prepend=0) > 0
    begins |= (alarms > 0) & (np.diff(stay, prepend=-1) > 0)
    hours = _total(np.ones(len(stay)), stay, weights)
    events = _warnings(run.with_columns(begins=begins), task)
    drawn = weights[:, events["stay"].to_numpy()]
    scores = {
        "alarms_per_day": 24 * _total(begins, stay, weights) / hours,
        "hours_in_alarm": _total(alarms, stay, weights) / hours,
        "caught": drawn @ events["caught"].to_numpy() / drawn.sum(axis=1),
    }
    timed = events.drop_nulls("ahead").sort("ahead")
    if timed.height:
        passed = weights[:, timed["stay"].to_numpy()].cumsum(axis=1)
        middle = (passed >= passed[:, -1:] / 2).argmax(axis=1)
        scores["hours_ahead"] = np.where(
            passed[:, -1] > 0, timed["ahead"].to_numpy()[middle], np.nan
        )
    if task.utility:
        gains = utility_gains(stay, labels)
        best = _total(gains.clip(min=0), stay, weights)
        scores["utility"] = _total(gains * alarms, stay, weights) / best
    return scores


def _warnings(run: pl.DataFrame, task: Task) -> pl.DataFrame:
    """Return, for each stay with the outcome, whether an alarm was on in time, and since when."""
    left = pl.col("event_hours") - pl.col("hours")
    in_time = left.is_between(0, task.warning_hours or np.inf).fill_null(True)
    ahead = pl.when("begins").then(left).forward_fill()
    warned = (pl.col("alarm") == 1) & in_time
    events = run.filter(pl.max("label").over("stay") == 1)
    return events.group_by("stay").agg(caught=warned.any(), ahead=ahead.filter(warned).max())


def _total(amounts: np.ndarray, stay: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Sum over the samples, in each draw of the stays."""
    return np.asarray(weights @ np.bincount(stay, amounts, weights.shape[1]))


def score_hours(cohort: Path, predictions: Path, draws: int, scores: Path) -> None:
    """Score one cohort's test predictions."""
    stored = open_cohort(cohort.parent)
    runs, task = pl.read_parquet(predictions, glob=False), stored.identity.task
    hourly_scores(runs, stored.stays, task, draws).write_parquet(scores)
