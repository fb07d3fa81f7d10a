"""Score the GAM study's folds, with intervals from one set of patient-level draws."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from pydantic_core import to_json

from protodoctor.evaluation.bootstrap import Draws, interval, resample_patients, resampled_areas
from protodoctor.evaluation.scores import score, write_rows
from protodoctor.metrics.ranking import auroc
from protodoctor.papers.gam_study.cohort import StudyCohort
from protodoctor.papers.gam_study.folds import FITS, Fit
from protodoctor.papers.gam_study.settings import StudyModel, StudySettings
from protodoctor.report.context import ReportContext
from protodoctor.report.disclosure import SMALLEST_COUNT

METRICS = ("auroc", "auprc")
GAPS = {"interpretable": ("linear", "tree", "GAM"), "GAM": ("GAM",)}  # from the best black box
PREDICTIONS: dict[str, Any] = {"task": pl.String, "feature_set": pl.String, "model": pl.String}
PREDICTIONS |= {"fold": pl.Int64, "stay_id": None, "label": pl.Int8, "risk": pl.Float64}


def score_study(
    table: Path,
    description: Path,
    fits: list[Path],
    study: StudySettings,
    facts: Path,
    context: ReportContext,
    draws: int,
    predictions: Path,
    metrics: Path,
    summary: Path,
) -> None:
    """Write the held-out risks, the study's rows of metrics.csv, and what its report shows."""
    cohort = StudyCohort.read(table, description)
    by_fold: dict[tuple[str, int], list[Fit]] = defaultdict(list)
    for path in fits:
        for fit in FITS.validate_json(path.read_bytes()):
            by_fold[fit.task, fit.fold].append(fit)

    columns = PREDICTIONS | {"stay_id": cohort.table["stay_id"].dtype}
    origin = {"study": "tabular", "protocol": "corrected", "hours": study.hours}
    rows, frames = [], [pl.DataFrame(schema=columns)]
    cells: dict[str, dict[str, Any]] = defaultdict(lambda: {"folds": []})
    resampled: dict[tuple[str, str], dict[str, list[Draws]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for (task, fold), own in sorted(by_fold.items()):
        tested = cohort.tested(task, fold)
        stays, labels = cohort.table.filter(tested), cohort.labels(task).filter(tested).to_numpy()
        weights = resample_patients(stays["subject_id"].to_numpy(), labels, draws)
        counts = {"stays": len(labels), "positive": int(labels.sum())}
        for fit in sorted(own, key=lambda fit: list(study.models).index(fit.model)):
            risks, set_name = np.array(fit.risks), f"D{fit.size}-{fit.feature_set}"
            names = {"task": task, "feature_set": set_name, "model": fit.model}
            scores = score(labels, risks)
            rows.append(origin | names | {"run": fold} | scores | counts)
            held_out = {"fold": fold, "stay_id": stays["stay_id"], "label": labels, "risk": risks}
            frames.append(pl.DataFrame(names | held_out, columns))
            details = fit.model_dump(include={"size", "sparse", "setting", "shapes"})
            details["survivors"] = _auroc_of_survivors(stays, labels, risks)
            cells[f"{task}/{fit.feature_set}/{fit.model}"]["folds"].append(details | scores)
            areas = resampled_areas(labels, [risks], weights)
            resampled[task, fit.feature_set][fit.model].append(areas)

    for (task, feature_set), by_model in resampled.items():
        for metric in METRICS:
            means = {
                m: np.mean([f[metric] for f in folds], axis=0) for m, folds in by_model.items()
            }
            for name, values in (means | _differences(means, study.models)).items():
                cells[f"{task}/{feature_set}/{name}"][metric] = interval(values)
    pl.concat(frames).write_parquet(predictions)
    write_rows(rows, context.with_release(facts), metrics)
    summary.write_bytes(to_json(cells))


def _auroc_of_survivors(stays: pl.DataFrame, labels: np.ndarray, risks: np.ndarray) -> float | None:
    if "died" not in stays:
        return None
    alive = stays["died"].to_numpy() == 0
    is_large_enough = np.bincount(labels[alive], minlength=2).min() >= SMALLEST_COUNT
    return auroc(labels[alive], risks[alive]) if is_large_enough else None


def _differences(
    draws: dict[str, np.ndarray], models: dict[str, StudyModel]
) -> dict[str, np.ndarray]:
    """Return the gaps between the best of two kinds, and what each variant of a model costs."""
    ranked = sorted(draws, key=lambda name: -draws[name][0])
    black_boxes = [name for name in ranked if models[name].family == "black box"]
    differences = {}
    for title, families in GAPS.items():
        others = [name for name in ranked if models[name].family in families]
        if black_boxes and others:
            differences[f"gap to {title}"] = draws[black_boxes[0]] - draws[others[0]]
    for name in draws:
        plain = models[name].like
        if models[name].family == "variant" and plain and plain in draws:
            differences[f"cost of {name}"] = draws[plain] - draws[name]
    return differences
