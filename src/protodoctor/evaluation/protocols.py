"""What each model scores under the two protocols, on the test samples that both have."""

import polars as pl

from protodoctor.evaluation.bootstrap import INTERVAL, interval, resample_models
from protodoctor.evaluation.risks import SAMPLE, Risks, outcome_counts

OLD, NEW, GAP = "benchmark", "corrected", "difference"
COLUMNS = {"hours": pl.Int64, "model": pl.String, "protocol": pl.String} | INTERVAL
COLUMNS |= {"stays": pl.Int64, "positive": pl.Int64}


def compare_protocols(cohorts: dict[tuple[str, int | None], Risks], draws: int) -> pl.DataFrame:
    """Return the AUROCs and their difference. `cohorts` are by protocol and window."""
    rows = []
    for hours in (hours for protocol, hours in cohorts if protocol == NEW):
        if (OLD, hours) not in cohorts:
            continue
        both = _side_by_side(cohorts[OLD, hours], cohorts[NEW, hours])
        for model, risks in both.items():
            scores = {name: own["auroc"] for name, own in resample_models(risks, draws).items()}
            scores[GAP] = scores[NEW] - scores[OLD]
            counts = outcome_counts(risks.samples).values()
            rows += [(hours, model, name, *interval(own), *counts) for name, own in scores.items()]
    return pl.DataFrame(rows, COLUMNS, orient="row")


def _side_by_side(old: Risks, new: Risks) -> dict[str, Risks]:
    """Return, by model, its risks under each protocol where the two agree on the label."""
    common = new.samples.with_row_index(NEW).join(
        old.samples.drop("subject_id").with_row_index(OLD),
        on=[*SAMPLE, "label"],
        maintain_order="left",
    )
    if common["label"].n_unique() < 2:
        return {}
    sides = {OLD: old, NEW: new}
    return {
        model: Risks(
            common,
            {
                name: [run[common[name].to_numpy()] for run in side.by_model[model]]
                for name, side in sides.items()
            },
        )
        for model in new.by_model
        if model in old.by_model
    }
