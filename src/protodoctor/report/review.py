"""The sections that a reviewer asks for: the cohort, the comparison and a TRIPOD+AI draft."""

from pathlib import Path

import polars as pl

from protodoctor.cohorts.filters import FILTERS
from protodoctor.features.cohort import StoredCohort
from protodoctor.models.registry import Registry
from protodoctor.report import comparison
from protodoctor.report.blocks import Section, Table
from protodoctor.report.characteristics import characteristics
from protodoctor.report.context import ReportContext
from protodoctor.report.curves import draw_curves
from protodoctor.report.data import PARTS, part_sizes
from protodoctor.report.drawing import named, publish
from protodoctor.report.flow import draw_flow

BLANK = "[For the authors: __________]"


def write_review(
    context: ReportContext,
    models: Registry,
    checklist: dict[str, list[str]],
    draws: int,
    facts: Path,
    cohort: Path,
    runs: list[Path],
    metrics: Path,
    intervals: Path,
    tables: list[Path],
    figures: list[Path],
    cohort_section: Path,
    comparison_section: Path,
    tripod_section: Path,
) -> None:
    """`cohort` is the one to describe: the longest window, and `corrected` if it ran."""
    context, stored = context.with_release(facts), StoredCohort(cohort.parent)
    labels = {name: entry.label for name, entry in models.items()}
    predictions = pl.concat([pl.read_parquet(path, glob=False) for path in runs], how="diagonal")
    here = predictions.filter(protocol=stored.identity.protocol, hours=stored.hours)
    marked = [name for name, entry in models.items() if entry.role in ("applied", "audit")]
    applied = here.filter(pl.col("model").is_in(marked) | ~pl.col("model").is_in(marked).any())
    fullest = {"protocol": predictions["protocol"][0], "hours": stored.hours}
    scores = (pl.read_parquet(path, glob=False).filter(**fullest) for path in (intervals, metrics))
    board = comparison.leaderboard(next(scores), next(scores), labels)
    parts = {name: (stored.stays["split"] == part).to_numpy() for part, name in PARTS.items()}
    name = stored.identity.cohort_name
    described = Section(
        title="Cohort",
        blocks=[
            publish(
                draw_flow(stored.facts, context), f"Flow of stays: {name}", named(figures, "flow")
            ),
            characteristics(
                "characteristics", "Characteristics", stored.stays, stored.schema, parts, context
            ),
        ],
    )
    curves = draw_curves(applied, labels, context.line)
    compared = Section(
        title="The models side by side",
        blocks=[
            board,
            publish(
                curves, f"Curves on the test stays: {name}, first seed", named(figures, "curves")
            ),
            comparison.by_subgroup(applied, stored, labels, context, draws),
            comparison.protocols(predictions, labels, draws),
        ],
    )
    draft = Section(title="TRIPOD+AI draft", blocks=[_tripod(checklist, stored, board, context)])
    for section, path in (
        (described, cohort_section),
        (compared, comparison_section),
        (draft, tripod_section),
    ):
        section.write(path)
    Section(title="", blocks=[*described.blocks, *compared.blocks, *draft.blocks]).write_tables(
        tables, context
    )


def _tripod(
    checklist: dict[str, list[str]], cohort: StoredCohort, board: Table, context: ReportContext
) -> Table:
    sizes = [
        f"{PARTS[part].lower()} (stays {stays}, deaths {deaths})"
        for part, (stays, _, deaths) in part_sizes(cohort.facts, context).items()
    ]
    known = {
        "source": context.release or context.title,
        "credit": context.credit,
        "hours": cohort.hours,
        "split": context.split,
        "preset": context.preset,
        "filters": "; ".join(FILTERS[step].lower() for step in list(cohort.facts["flow"])[1:]),
        "variables": ", ".join(variable.label for variable in cohort.schema.variables),
        "statics": ", ".join(static.label.lower() for static in cohort.schema.statics),
        "limits": "were deleted"
        if cohort.schema.apply_limits
        else "were kept, as in the benchmark",
        "sizes": ", ".join(sizes),
        "models": "; ".join(row[0] for row in board.rows),
        "leader": f"{board.rows[0][0]}, at {board.rows[0][1]}",
        "blank": BLANK,
    }
    return Table(
        name="tripod",
        title="What this run can answer, and what only its authors can",
        columns=["Item", "Topic", "Draft"],
        rows=[[item, topic, text.format(**known)] for item, (topic, text) in checklist.items()],
        notes=[
            "A draft, in our own words, after Collins et al., BMJ 385:e078378, 2024. Check it "
            "against the checklist itself: software cannot certify compliance."
        ],
    )
