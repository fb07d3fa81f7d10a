"""Tables 4 to 6 of the ProtoDoctor paper, with the paired differences that it lacks."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl
from scipy.special import stdtr

from protodoctor.models.registry import Registry
from protodoctor.report.blocks import Section, Table, write_section
from protodoctor.report.context import ReportContext
from protodoctor.report.disclosure import WITHHELD_SCORES
from protodoctor.report.wording import DIFFERENCE, format_row

REFERENCE = "protodoctor"
# By model: whether it has prognostication, and the course-by-cohort interaction.
ABLATIONS = {"protodoctor-dp": ["", ""], "protodoctor-d": ["✓", ""], REFERENCE: ["✓", "✓"]}
WINDOWS = {4: 48, 5: 24, 6: 48}  # by table
ABLATION_TABLE = 6
# The paper's AUPRC is the benchmark's trapezoid area.
METRICS = {"auroc": "AUROC", "auprc_trapezoid": "AUPRC"}
FEWEST_SEEDS = 3  # for stars
NOTES = [
    "Mean ± sd over seeds, on the test stays. AUPRC is the trapezoid area, as in the paper; "
    "metrics.csv also has average precision. Prototype networks are scored after projection, as "
    "they are explained.",
    "Difference: the model less ProtoDoctor on the same stays, with a 95% bootstrap interval over "
    "test patients. The sd shows the luck of training, the interval that of the test set.",
]
STARS = (
    "Stars: Welch's two-sided t-test over seeds against ProtoDoctor; * p < 0.10, ** p < 0.05, "
    f"*** p < 0.01. They need {FEWEST_SEEDS} seeds."
)
PUBLISHED = "The published figures are for the full MIMIC-III with the official split."


def stars(ours: pl.Series, reference: pl.Series) -> str:
    """Return the paper's stars for Welch's test, or none where there is too little to test."""
    if min(len(ours), len(reference)) < FEWEST_SEEDS:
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
class PaperTables:
    metrics: pl.DataFrame
    intervals: pl.DataFrame
    published: pl.DataFrame
    models: Registry
    context: ReportContext

    def table(self, number: int) -> Table:
        is_ablation, hours = number == ABLATION_TABLE, WINDOWS[number]
        runs, rows, notes = self.metrics.filter(hours=hours), [], []
        for (protocol,), own in runs.group_by("protocol", maintain_order=True):
            if not self.context.disclosure.allows_scores(*own["positive", "stays"].row(0)):
                notes = [WITHHELD_SCORES]
                continue
            for model in (model for model in self._order(is_ablation) if model in own["model"]):
                parts = ABLATIONS[model] if is_ablation else []
                cells = self._cells(own, model, number)
                rows.append([self.models[model].label, str(protocol), *parts, *cells])
        if rows:
            notes += [*NOTES, STARS]
            notes += [PUBLISHED] if self.context.shows_published else []
        compared = set(runs["model"]) & set(self._order(is_ablation))
        subject = "Ablations" if is_ablation else self.context.task.words.title
        return Table(
            name=f"protodoctor-{number}",
            title=f"{subject} from the first {hours} hours",
            topic="Ablations" if is_ablation else f"At {hours} hours",
            in_paper=f"Table {number} of the ProtoDoctor paper",
            columns=self._columns(is_ablation),
            rows=rows,
            notes=notes or ["Empty: the settings hours and models leave these runs out."],
            on_page=REFERENCE in compared and (len(compared) > 1 or not is_ablation),
        )

    def _order(self, is_ablation: bool) -> list[str]:
        if is_ablation:
            return list(ABLATIONS)
        return [name for name, entry in self.models.items() if entry.role != "ablation"]

    def _columns(self, is_ablation: bool) -> list[str]:
        parts = ["Prognostication", "Interaction"] if is_ablation else []
        published = ["Published {}"] if self.context.shows_published else []
        patterns = ["{}", *published, "{} difference", "{} unprojected"]
        scores = [pattern.format(metric) for pattern in patterns for metric in METRICS.values()]
        return ["Model", "Protocol", *parts, "Runs", *scores]

    def _cells(self, runs: pl.DataFrame, model: str, number: int) -> list[str]:
        own, reference = runs.filter(model=model), runs.filter(model=REFERENCE)
        protocol, hours = own["protocol", "hours"].row(0)
        cells = [str(own.height), *(spread(own[m]) + stars(own[m], reference[m]) for m in METRICS)]
        if self.context.shows_published:
            printed = self.published.filter(
                pl.lit(protocol == "benchmark"), table=number, model=model
            )
            cells += [
                format_row(printed.filter(metric=metric), "{mean:.4f} ± {sd:.4f}")
                for metric in ("auroc", "auprc")
            ]
        gaps = self.intervals.filter(protocol=protocol, hours=hours, model=model, against=REFERENCE)
        cells += [format_row(gaps.filter(metric=metric), DIFFERENCE) for metric in METRICS]
        return cells + [spread(own[f"{metric}_unprojected"]) for metric in METRICS]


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
    scores, gaps = (pl.read_parquet(path, glob=False) for path in (metrics, intervals))

    def build(context: ReportContext, figures: Sequence[Path]) -> Section:
        paper = PaperTables(scores, gaps, pl.read_csv(published.encode()), models, context)
        blocks = [paper.table(number) for number in WINDOWS]
        return Section(title="The ProtoDoctor paper's tables", blocks=blocks)

    write_section(build, context.with_release(facts), section, tables)
