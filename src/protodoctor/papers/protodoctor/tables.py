"""Tables 4 to 6 of the ProtoDoctor paper, with the paired differences that it lacks."""

import math
from dataclasses import dataclass
from pathlib import Path

import polars as pl
from scipy.special import stdtr

from protodoctor.evaluation.bootstrap import REFERENCE
from protodoctor.models.registry import Registry
from protodoctor.report.blocks import Section, Table
from protodoctor.report.context import ReportContext

# By model: whether it has prognostication, and the course-by-cohort interaction.
ABLATIONS = {"protodoctor-dp": ["", ""], "protodoctor-d": ["✓", ""], REFERENCE: ["✓", "✓"]}
PAPER_TABLES = {48: 4, 24: 5}
# The paper's AUPRC is the benchmark's trapezoid area.
METRICS = {"auroc": "AUROC", "auprc_trapezoid": "AUPRC"}
DIFFERENCE = "{value:+.3f} ({low:+.3f}, {high:+.3f})"
NOTES = [
    "Mean ± sd over seeds, on the test stays. AUPRC is the trapezoid area, as in the paper; "
    "metrics.csv also has average precision. Prototype networks are scored after projection, as "
    "they are explained.",
    "Stars: Welch's two-sided t-test over seeds against ProtoDoctor; * p < 0.10, ** p < 0.05, "
    "*** p < 0.01. Difference: the model less ProtoDoctor on the same stays, with a 95% bootstrap "
    "interval over test patients. The sd shows the luck of training, the interval "
    "that of the test set.",
]


def stars(ours: pl.Series, reference: pl.Series) -> str:
    """Return the paper's stars for Welch's test, or none where there is no spread to test."""
    if min(len(ours), len(reference)) < 2:
        return ""
    a, b = (series.to_numpy() for series in (ours, reference))
    va, vb = a.var(ddof=1) / len(a), b.var(ddof=1) / len(b)
    if va + vb == 0:
        return ""
    freedom = (va + vb) ** 2 / (va**2 / (len(a) - 1) + vb**2 / (len(b) - 1))
    p = 2 * stdtr(freedom, -abs(a.mean() - b.mean()) / math.sqrt(va + vb))
    return "*" * sum(int(p < level) for level in (0.10, 0.05, 0.01))


def spread(values: pl.Series) -> str:
    numbers = values.drop_nulls().cast(pl.Float64).to_numpy()
    if len(numbers) < 2:
        return "".join(f"{number:.4f}" for number in numbers)
    return f"{numbers.mean():.4f} ± {numbers.std(ddof=1):.4f}"


@dataclass(frozen=True)
class Results:
    metrics: pl.DataFrame
    intervals: pl.DataFrame
    published: pl.DataFrame | None
    labels: dict[str, str]

    def table(self, name: str, title: str, hours: int, ablation: bool = False) -> Table:
        runs = self.metrics.filter(hours=hours)
        order = (
            list(ABLATIONS)
            if ablation
            else [m for m in self.labels if m == REFERENCE or m not in ABLATIONS]
        )
        rows = [
            [self.labels[model], protocol]
            + (ABLATIONS[model] if ablation else [])
            + self._cells(own, model, number=6 if ablation else PAPER_TABLES.get(hours, 0))
            for (protocol,), own in runs.group_by("protocol", maintain_order=True)
            for model in order
            if model in own["model"]
        ]
        columns = ["Model", "Protocol"] + ["Prognostication", "Interaction"] * ablation + ["Runs"]
        for pattern in [
            "{}",
            *["Published {}"] * (self.published is not None),
            "{} difference",
            "{} unprojected",
        ]:
            columns += [pattern.format(metric) for metric in METRICS.values()]
        notes = NOTES if rows else ["Empty: the settings hours and models leave these runs out."]
        if rows and self.published is not None:
            notes = [
                *notes,
                "The published figures are for the full MIMIC-III with the official split.",
            ]
        return Table(name=name, title=title, columns=columns, rows=rows, notes=notes)

    def _cells(self, runs: pl.DataFrame, model: str, number: int) -> list[str]:
        own, reference = runs.filter(model=model), runs.filter(model=REFERENCE)
        protocol, hours = own["protocol"][0], own["hours"][0]
        cells = [str(own.height), *(spread(own[m]) + stars(own[m], reference[m]) for m in METRICS)]
        if self.published is not None:
            printed = self.published.filter(
                pl.lit(protocol == "benchmark"), table=number, model=model
            )
            cells += [
                format_row(printed.filter(metric=m), "{mean:.4f} ± {sd:.4f}")
                for m in ("auroc", "auprc")
            ]
        gaps = self.intervals.filter(protocol=protocol, hours=hours, model=model, against=REFERENCE)
        cells += [format_row(gaps.filter(metric=m), DIFFERENCE) for m in METRICS]
        return cells + [spread(own[f"{metric}_unprojected"]) for metric in METRICS]


def format_row(rows: pl.DataFrame, pattern: str) -> str:
    """Format the one row that there is, if there is one."""
    return "".join(pattern.format(**row) for row in rows.iter_rows(named=True))


def write_scores(
    context: ReportContext,
    models: Registry,
    published: str,
    facts: Path,
    metrics: Path,
    intervals: Path,
    tables: list[Path],
    section: Path,
) -> None:
    results = Results(
        pl.read_parquet(metrics, glob=False),
        pl.read_parquet(intervals, glob=False),
        pl.read_csv(published.encode()) if context.source == "mimic3" else None,
        {name: entry.label for name, entry in models.items() if entry.role != "audit"},
    )
    blocks = [
        results.table(
            f"protodoctor-{n}",
            f"Table {n}. In-hospital mortality from the first {hours} hours",
            hours,
        )
        for hours, n in PAPER_TABLES.items()
    ]
    blocks.append(
        results.table("protodoctor-6", "Table 6. Ablations at 48 hours", 48, ablation=True)
    )
    blocks += [
        results.table(
            f"protodoctor-{hours}h", f"In-hospital mortality from the first {hours} hours", hours
        )
        for hours in sorted(set(results.metrics["hours"]) - set(PAPER_TABLES))
    ]
    scores = Section(title="Accuracy", blocks=list(blocks))
    scores.write(section)
    scores.write_tables(tables, context.with_release(facts))
