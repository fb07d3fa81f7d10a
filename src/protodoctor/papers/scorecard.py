"""Each published score beside ours, with a verdict, and the choices that the papers left open."""

from collections import Counter
from pathlib import Path
from typing import Any

import polars as pl

from protodoctor.core.files import read_json
from protodoctor.evaluation.bootstrap import INTERVAL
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
NOT_RUN = "not run"
VERDICTS = ("agrees", "close", "higher", "lower", NOT_RUN)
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
    if abs(value - published) <= NEAR[metric]:
        return "close"
    return "higher" if value > published else "lower"


def write_scorecard(
    context: ReportContext,
    published_networks: str,
    published_study: str,
    decisions: dict[str, list[dict[str, str]]],
    facts: Path,
    intervals: Path,
    summary: Path,
    tables: list[Path],
    section: Path,
) -> None:
    context, rows = context.with_release(facts), []
    made_from = (context.release, context.split, context.preset, context.changed)
    if made_from == COMPARABLE and context.shows_published:
        scored = _networks(published_networks, pl.read_parquet(intervals, glob=False))
        rows = [_judged(*row) for row in scored + _study(published_study, read_json(summary))]
    scorecard = Table(
        name="scorecard",
        title="Published scores beside ours",
        topic="Scorecard",
        columns=["Table", "Row", "Metric", "Published", "Ours", "Verdict"],
        rows=rows,
        notes=[RULE if rows else NO_COMPARISON],
        folded=True,
        on_page=bool(rows),
    )
    left_open = Table(
        title="Choices that the papers left open",
        topic="Our choices",
        columns=["Where", "The gap", "What we do"],
        rows=[
            [where, one["gap"], one["choice"]] for where, own in decisions.items() for one in own
        ],
        folded=True,
    )
    content = Section(
        title="Beside the papers",
        blocks=[*_overview(rows), scorecard, left_open],
        notes=[] if rows else [NO_COMPARISON],
        findings=_findings(rows),
    )
    content.write(section)
    content.write_tables(tables, context)


def _judged(
    table: str, row: str, metric: str, published: float, ours: list[float] | None
) -> list[str]:
    if not ours:
        return [table, row, metric, f"{published:.3f}", "", NOT_RUN]
    text = "{:.3f} ({:.3f}, {:.3f})".format(*ours)
    return [table, row, metric, f"{published:.3f}", text, verdict(metric, published, *ours)]


def _overview(rows: list[list[str]]) -> list[Table]:
    """Count the verdicts in each of the papers' tables."""
    counts = Counter((row[0], row[-1]) for row in rows)
    lines = [
        [table, *(str(counts[table, said]) for said in VERDICTS)]
        for table in dict.fromkeys(row[0] for row in rows)
    ]
    columns = ["Table", *(said.capitalize() for said in VERDICTS)]
    title = "Verdicts on the published scores"
    return [Table(title=title, columns=columns, rows=lines, notes=[RULE])] if rows else []


def _findings(rows: list[list[str]]) -> list[str]:
    said = Counter(row[-1] for row in rows)
    compared = len(rows) - said[NOT_RUN]
    if not compared:
        return []
    return [
        f"Of {compared} published scores that this run repeats, ours agree with {said['agrees']}. "
        f"They are close to {said['close']}, higher than {said['higher']} and lower than "
        f"{said['lower']}."
    ]


def _networks(published: str, intervals: pl.DataFrame) -> list[Scored]:
    scores = intervals.filter(protocol="benchmark", against="")
    ours = {
        (row["hours"], row["model"], METRICS.get(row["metric"])): [row[end] for end in INTERVAL]
        for row in scores.iter_rows(named=True)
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
