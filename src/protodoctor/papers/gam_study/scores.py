"""Score the GAM study's folds, with intervals from one set of patient-level draws."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from protodoctor.core.files import read_json, write_json
from protodoctor.evaluation.bootstrap import (
    Draws,
    interval,
    resample_patients,
    resampled_areas,
)
from protodoctor.evaluation.scores import score, write_rows
from protodoctor.metrics.ranking import auroc
from protodoctor.papers.gam_study.design import Study
from protodoctor.papers.gam_study.sample import Sample
from protodoctor.report.context import ReportContext
from protodoctor.report.disclosure import SMALLEST_COUNT

METRICS = ("auroc", "auprc")
GAPS = {"interpretable": ("simple", "GAM"), "GAM": ("GAM",)}  # from the best black box
Cell = tuple[str, str, str]  # task, set, model
PREDICTIONS: dict[str, Any] = {"task": pl.String, "feature_set": pl.String, "model": pl.String}
PREDICTIONS |= {"fold": pl.Int64, "stay_id": pl.Int64, "label": pl.Int8, "risk": pl.Float64}


def score_study(
    table: Path,
    description: Path,
    fits: list[Path],
    study: Study,
    facts: Path,
    context: ReportContext,
    draws: int,
    predictions: Path,
    metrics: Path,
    summary: Path,
) -> None:
    """Write the held-out risks, the study's rows of metrics.csv, and what its report shows."""
    sample = Sample.read(table, description)
    results = [fit for path in fits for fit in read_json(path)]
    rows, frames = [], [pl.DataFrame(schema=PREDICTIONS)]
    cells: dict[Cell, list[dict[str, Any]]] = {}
    resampled: dict[Cell, list[Draws]] = {}
    for task, fold in sorted({(fit["task"], fit["fold"]) for fit in results}):
        stays = sample.table.filter(fold=fold)
        labels, alive = stays[task].to_numpy(), stays["died"].to_numpy() == 0
        weights = resample_patients(stays["subject_id"].to_numpy(), labels, draws)
        for fit in (fit for fit in results if (fit["task"], fit["fold"]) == (task, fold)):
            risks, cell = np.array(fit.pop("risks")), (task, fit["set"], fit["model"])
            names = {"task": task, "feature_set": f"D{fit['size']}-{fit['set']}", "model": cell[2]}
            fit |= (scores := score(labels, risks))
            if np.bincount(labels[alive], minlength=2).min() >= SMALLEST_COUNT:
                fit["survivors"] = auroc(labels[alive], risks[alive])
            origin = {"study": "tabular", "protocol": "corrected", "hours": study.hours}
            rows.append(origin | names | {"run": fold} | scores)
            held_out = {"fold": fold, "stay_id": stays["stay_id"], "label": labels, "risk": risks}
            frames.append(pl.DataFrame(names | held_out, PREDICTIONS))
            cells.setdefault(cell, []).append(fit)
            resampled.setdefault(cell, []).append(resampled_areas(labels, [risks], weights))
    means = {
        cell: {metric: np.mean([fold[metric] for fold in folds], axis=0) for metric in METRICS}
        for cell, folds in resampled.items()
    }
    pl.concat(frames).write_parquet(predictions)
    write_rows(rows, context.with_release(facts), metrics)
    content = {
        "/".join(cell): {"folds": folds} | {m: interval(means[cell][m]) for m in METRICS}
        for cell, folds in cells.items()
    }
    write_json(summary, content | _gaps(means, study))


def _gaps(means: dict[Cell, Draws], study: Study) -> dict[str, Any]:
    """Return the best black box less the best of another kind, each chosen by its mean score."""
    gaps: dict[str, Any] = {}

    def best(task: str, kind: str, metric: str, families: tuple[str, ...]) -> np.ndarray:
        names = [name for name, model in study.models.items() if model.family in families]
        return max((means[task, kind, name][metric] for name in names), key=lambda d: d[0])

    for task, kind in {cell[:2] for cell in means if cell[1] != "None"}:
        for name, families in GAPS.items():
            gaps[f"{task}/{kind}/gap to {name}"] = {
                m: interval(best(task, kind, m, ("black box",)) - best(task, kind, m, families))
                for m in METRICS
            }
    for task, kind, name in means:
        if study.models[name].family == "variant":  # against the model whose code it varies
            plain = next(n for n, m in study.models.items() if m.code == study.models[name].code)
            gaps[f"{task}/{kind}/cost of {name}"] = {
                m: interval(means[task, kind, plain][m] - means[task, kind, name][m])
                for m in METRICS
            }
    return gaps
