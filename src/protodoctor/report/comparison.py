"""The models side by side: a leaderboard, the two protocols, and subgroups."""

import numpy as np
import polars as pl

from protodoctor.evaluation.bootstrap import interval, resample_models
from protodoctor.evaluation.subgroups import subgroups
from protodoctor.features.cohort import StoredCohort
from protodoctor.papers.protodoctor.tables import DIFFERENCE, format_row
from protodoctor.report.blocks import Table
from protodoctor.report.context import ReportContext
from protodoctor.report.disclosure import SMALLEST_COUNT

SCORE = "{value:.3f} ({low:.3f}, {high:.3f})"
METRICS = {"auroc": "AUROC", "auprc": "Average precision"}
MEANS = ("calibration_slope", "calibration_intercept", "brier")
INTERVALS = "Means over seeds, with 95% bootstrap intervals over test patients."


def _text(draws: np.ndarray, pattern: str = SCORE) -> str:
    return pattern.format(**dict(zip(("value", "low", "high"), interval(draws), strict=True)))


def leaderboard(intervals: pl.DataFrame, metrics: pl.DataFrame, labels: dict[str, str]) -> Table:
    """Rank the models of one protocol and window."""
    ranked = intervals.filter(against="", metric="auroc").sort("value", descending=True)["model"]
    rows = []
    for model in ranked:
        own = intervals.filter(model=model)
        cells = [
            format_row(own.filter(against=against, metric=metric), pattern)
            for metric in METRICS
            for against, pattern in (("", SCORE), (ranked[0], DIFFERENCE))
        ]
        means = metrics.filter(model=model).select(pl.col(MEANS).cast(float).mean()).row(0)
        rows.append([labels[model], *cells, *("" if m is None else f"{m:.3f}" for m in means)])
    columns = [name for metric in METRICS.values() for name in (metric, "Less the leader's")]
    protocol, hours = intervals.select("protocol", "hours").row(0)
    return Table(
        name="leaderboard",
        title=f"Leaderboard on the same test stays: {protocol}, {hours} h",
        columns=["Model", *columns, "Calibration slope", "Intercept", "Brier score"],
        rows=rows,
        notes=[
            f"{INTERVALS} Differences are paired. A slope of 1 and an intercept of 0 are ideal."
        ],
    )


def protocols(predictions: pl.DataFrame, labels: dict[str, str], draws: int) -> Table:
    """Compare each model under the two protocols, on the test stays that both have."""
    rows, both = [], pl.col("protocol").n_unique() == 2
    shared = predictions.filter(both.over("hours", "model", "stay_id"))
    for (hours, model), runs in shared.group_by("hours", "model", maintain_order=True):
        if runs["label"].n_unique() == 2:
            scores = resample_models(runs, draws, by="protocol")
            old, new = (scores[name]["auroc"] for name in ("benchmark", "corrected"))
            rows.append(
                [labels[model], str(hours), _text(old), _text(new), _text(new - old, DIFFERENCE)]
            )
    return Table(
        name="protocols",
        title="The benchmark protocol against the corrected one",
        columns=[
            "Model",
            "Hours",
            "AUROC, benchmark",
            "AUROC, corrected",
            "Corrected less benchmark",
        ],
        rows=rows,
        notes=[
            f"On the stays that both keep. {INTERVALS}"
            if rows
            else "Empty: no model ran under both."
        ],
    )


def by_subgroup(
    runs: pl.DataFrame,
    cohort: StoredCohort,
    labels: dict[str, str],
    context: ReportContext,
    draws: int,
) -> Table:
    stays, rows = cohort.stays.filter(split="test"), []
    models = runs["model"].unique(maintain_order=True)
    for heading, groups in subgroups(stays, cohort.schema).items():
        outcomes = np.array(
            [np.bincount(cohort.part("test").labels[g], minlength=2) for g in groups.values()]
        )
        for (name, members), counts in zip(groups.items(), outcomes, strict=True):
            cells = ["too few"] * len(models)
            if counts.min() >= SMALLEST_COUNT:
                own = runs.filter(
                    pl.col("stay_id").is_in(stays["stay_id"].filter(members).implode())
                )
                scores = resample_models(own, draws)
                means = dict(own.group_by("model").agg(pl.col("risk").mean()).rows())
                cells = [f"{_text(scores[m]['auroc'])}; {means[m]:.1%}" for m in models]
            size = [
                context.disclosure.count(counts.sum()),
                context.disclosure.share(counts[1], counts.sum()),
            ]
            rows.append([heading, name, *size, *cells])
    return Table(
        name="subgroups",
        title=f"Subgroups of the test stays: {cohort.identity.cohort_name}",
        columns=["", "Group", "Stays", "Died", *(labels[model] for model in models)],
        rows=rows,
        notes=[
            f"AUROC, then the mean risk, to set beside the share who died. {INTERVALS} A score "
            f"needs {SMALLEST_COUNT} stays of each outcome."
        ],
    )
