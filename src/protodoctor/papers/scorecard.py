"""Each published score beside ours, with a verdict, and the choices that the papers left open."""

from pathlib import Path
from typing import Any

import polars as pl

from protodoctor.core.files import read_json
from protodoctor.papers.gam_study.tables import task_label
from protodoctor.papers.protodoctor.tables import METRICS
from protodoctor.report.blocks import Section, Table
from protodoctor.report.context import ReportContext

NEAR = {"AUROC": 0.01, "AUPRC": 0.02}
RULE = (
    "Agrees: the published value lies inside our 95% bootstrap interval over patients. Close: it "
    f"lies outside, but within {NEAR['AUROC']} of our AUROC or {NEAR['AUPRC']} of our AUPRC. "
    "Otherwise ours is higher or lower. Changes and gaps follow from these means. The GAM paper's "
    "Auto rows are set against its own feature lists."
)
COMPARABLE: tuple[Any, ...] = ("MIMIC-III 1.4", "official", "paper", [])
NO_COMPARISON = (
    "No comparison with the published numbers is possible: they come from the full MIMIC-III 1.4, "
    "and need that release, the official split and the unchanged paper preset."
)
Scored = tuple[str, str, str, float, list[float] | None]  # table, row, metric, published, ours


def verdict(metric: str, published: float, value: float, low: float, high: float) -> str:
    """Apply RULE.

    >>> verdict("AUROC", 0.86, 0.84, 0.83, 0.85), verdict("AUPRC", 0.52, 0.505, 0.5, 0.51)
    ('lower', 'close')
    """
    if low <= published <= high:
        return "agrees"
    return (
        "close"
        if abs(value - published) <= NEAR[metric]
        else ["lower", "higher"][value > published]
    )


def write_scorecard(
    context: ReportContext,
    published_networks: str,
    published_study: str,
    decisions: str,
    facts: Path,
    intervals: Path,
    summary: Path,
    tables: list[Path],
    section: Path,
) -> None:
    context, rows = context.with_release(facts), []
    if (context.release, context.split, context.preset, context.changed) == COMPARABLE:
        scored = _networks(published_networks, pl.read_parquet(intervals, glob=False))
        for table, row, metric, published, ours in scored + _study(
            published_study, read_json(summary)
        ):
            text = "{:.3f} ({:.3f}, {:.3f})".format(*ours) if ours else ""
            said = verdict(metric, published, *ours) if ours else "not run"
            rows.append([table, row, metric, f"{published:.3f}", text, said])
    head, _, *choices = (
        [cell.strip().replace("`", "") for cell in line.strip("|").split("|")]
        for line in decisions.splitlines()
        if line.startswith("|")
    )
    scorecard = Table(
        name="scorecard",
        title="Published scores beside ours",
        columns=["Table", "Row", "Metric", "Published", "Ours", "Verdict"],
        rows=rows,
        notes=[RULE if rows else NO_COMPARISON],
    )
    left_open = Table(
        name="choices",
        title="Choices that the papers left open",
        columns=head,
        rows=choices,
        folded=True,
    )
    content = Section(title="Scorecard", blocks=[scorecard, left_open])
    content.write(section)
    content.write_tables(tables, context)


def _networks(published: str, intervals: pl.DataFrame) -> list[Scored]:
    ours = {
        (hours, model, METRICS.get(metric)): values
        for _, hours, model, _, metric, *values in intervals.filter(
            protocol="benchmark", against=""
        ).rows()
    }
    return [
        (
            f"ProtoDoctor {table}",
            f"{model}, {hours} h",
            metric.upper(),
            mean,
            ours.get((hours, model, metric.upper())),
        )
        for table, hours, model, metric, mean, _ in pl.read_csv(published.encode()).rows()
    ]


def _study(published: str, summary: dict[str, Any]) -> list[Scored]:
    return [
        (
            f"GAM study, {kind}",
            f"{model}, {task_label(task).lower()}",
            metric.upper(),
            mean / 100,
            summary.get(f"{task}/{kind.replace('Auto', 'Published')}/{model}", {}).get(metric),
        )
        for task, kind, model, *means in pl.read_csv(published.encode()).rows()
        for metric, mean in zip(("auroc", "auprc"), means, strict=True)
    ]
