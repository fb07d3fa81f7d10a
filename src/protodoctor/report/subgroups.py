"""The table of scores within each subgroup."""

import polars as pl

from protodoctor.evaluation.subgroups import FEWEST_STAYS
from protodoctor.report.blocks import Table
from protodoctor.report.context import ReportContext
from protodoctor.report.disclosure import WITHHELD
from protodoctor.report.wording import INTERVALS, SCORE, capitalised


def subgroup_table(
    scores: pl.DataFrame, labels: dict[str, str], cohort: str, context: ReportContext
) -> Table:
    """Show what `subgroup_scores` gave, with a column for each model of `labels`."""
    disclosure, words, rows = context.disclosure, context.task.words, []
    for (heading, name), group in scores.group_by("heading", "group", maintain_order=True):
        by_model = {row["model"]: row for row in group.iter_rows(named=True)}
        counts = group.row(0, named=True)
        observed = disclosure.share(counts["positive_samples"], counts["samples"])
        if disclosure.share(counts["positive"], counts["stays"]) == WITHHELD:
            observed = WITHHELD  # many hours may be those of a few stays
        cells = [disclosure.count(counts["stays"]), observed]
        if counts["value"] is None:
            cells += ["too few"] * len(labels)
        else:
            cells += [(SCORE + "; {mean_risk:.1%}").format(**by_model[model]) for model in labels]
        rows.append([str(heading), str(name), *cells])
    share = "hours at which a patient" if context.task.hourly else "patients who"
    return Table(
        name="subgroups",
        title=f"Scores in subgroups: {cohort}",
        topic="Subgroups",
        columns=["", "Group", "Stays", capitalised(words.positive), *labels.values()],
        rows=rows,
        notes=[
            f"AUROC, then the mean risk, to set beside the share of {share} {words.positive}. "
            f"{INTERVALS} A score needs {FEWEST_STAYS} stays of each outcome.",
            *disclosure.notes,
        ],
    )
