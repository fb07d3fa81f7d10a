"""The sections that a reviewer asks for: the results, the cohort and a TRIPOD+AI draft."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from protodoctor.cohorts.tasks import Identity
from protodoctor.evaluation.scores import of_cohort
from protodoctor.features.cohort import StoredCohort
from protodoctor.models.registry import Registry
from protodoctor.report.blocks import Picture, Section, Table, write_section
from protodoctor.report.characteristics import characteristics
from protodoctor.report.context import ReportContext
from protodoctor.report.curves import curve_pictures
from protodoctor.report.drawing import named, publish
from protodoctor.report.flow import draw_flow
from protodoctor.report.leaderboard import Leaderboard, other_leaderboards
from protodoctor.report.protocols import protocol_table
from protodoctor.report.subgroups import subgroup_table
from protodoctor.report.tripod import tripod_section
from protodoctor.report.wording import PARTS


def write_review(
    context: ReportContext,
    models: Registry,
    checklist: dict[str, list[str]],
    facts: Path,
    described: Path,
    cohorts: list[Path],
    metrics: Path,
    intervals: Path,
    curves: Path,
    subgroups: Path,
    protocols: Path,
    tables: list[Path],
    figures: list[Path],
    results_section: Path,
    cohort_section: Path,
    others_section: Path,
    tripod_draft: Path,
) -> None:
    """All sections but `others_section` speak of the `described` cohort alone."""
    cohort = StoredCohort(described.parent)
    name = cohort.identity.cohort_name
    others = [StoredCohort(path.parent).identity for path in cohorts if path != described]
    scores, gaps, points, by_group, by_protocol = (
        pl.read_parquet(path, glob=False)
        for path in (metrics, intervals, curves, subgroups, protocols)
    )

    def board_of(identity: Identity, context: ReportContext) -> Leaderboard:
        own = of_cohort(scores, identity), of_cohort(gaps, identity)
        return Leaderboard(identity, *own, models, context)

    def results(context: ReportContext, figures: Sequence[Path]) -> Section:
        board, files = board_of(cohort.identity, context), named(figures, "curves")
        blocks: list[Table | Picture] = [
            board.table(),
            *curve_pictures(points, board.labels, name, context, board.is_shown, files),
            subgroup_table(by_group, board.labels, name, context),
        ]
        return Section(title="Results", blocks=blocks, findings=board.findings())

    def other_cohorts(context: ReportContext, figures: Sequence[Path]) -> Section:
        blocks = [
            other_leaderboards([board_of(identity, context) for identity in others]),
            protocol_table(by_protocol, models, context),
        ]
        note = (
            f"The results above are those of the cohort {name}. The run also fitted models to "
            f"these cohorts: {'; '.join(identity.cohort_name for identity in others)}."
        )
        return Section(title="Other cohorts", blocks=blocks, notes=[note] if others else [])

    def tripod(context: ReportContext, figures: Sequence[Path]) -> Section:
        return tripod_section(checklist, cohort, board_of(cohort.identity, context))

    def described_stays(context: ReportContext, figures: Sequence[Path]) -> Section:
        return _cohort_section(cohort, context, named(figures, "flow"))

    builders = {
        results_section: results,
        cohort_section: described_stays,
        others_section: other_cohorts,
        tripod_draft: tripod,
    }
    for path, build in builders.items():
        write_section(build, context.with_release(facts), path, tables, figures)


def _cohort_section(cohort: StoredCohort, context: ReportContext, files: list[Path]) -> Section:
    name, stays = cohort.identity.cohort_name, cohort.stays
    parts = {title: (stays["split"] == part).to_numpy() for part, title in PARTS.items()}
    with_outcome = cohort.samples.filter(label=1)["stay_id"].implode()
    positive = stays["stay_id"].is_in(with_outcome).to_numpy()
    words = context.task.words
    outcomes = {"Outcome": {words.positive: positive, words.negative: ~positive}}
    if context.task.hourly:
        outcomes = {"Outcome": {words.events: positive, "Other stays": ~positive}}
    title = f"Characteristics: {name}"
    table = characteristics(
        "characteristics", title, stays, cohort.schema, parts, context, outcomes
    )
    table.topic = "Characteristics"
    figure = draw_flow(cohort.facts, context)
    flow = publish(figure, f"Flow of stays: {name}", files, topic="Flow of stays")
    return Section(title="Cohort", blocks=[flow, table])
