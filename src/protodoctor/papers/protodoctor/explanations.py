"""What a run's models say of themselves: Figure 6, Table B1 and the atlases."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from protodoctor.explain.atlas import Atlas
from protodoctor.explain.survey import survey
from protodoctor.features.hourly import open_cohort
from protodoctor.models.registry import Registry
from protodoctor.models.storage import load_model
from protodoctor.papers.protodoctor import statements
from protodoctor.report.atlas import private_atlas, shared_atlas
from protodoctor.report.blocks import Picture, Section, Table, write_section
from protodoctor.report.context import ReportContext
from protodoctor.report.disclosure import SMALLEST_COUNT
from protodoctor.report.drawing import draw_absence, publish

PAPERS_MODEL = "protodoctor"
NO_MODEL = "Not drawn: this run leaves out {}."


def by_model(folders: list[Path]) -> dict[str, list[Path]]:
    """Group the seeds' folders under their model's name."""
    names = dict.fromkeys(folder.parent.name for folder in folders)
    return {name: [folder for folder in folders if folder.parent.name == name] for name in names}


def write_prototypes(
    context: ReportContext,
    models: Registry,
    facts: Path,
    folders: list[Path],
    figures: list[Path],
    tables: list[Path],
    shared: Path,
    private: Path,
) -> None:
    """Describe each model's first seed, and state what holds in all its seeds."""
    context, atlases, found, notes = context.with_release(facts), {}, {}, []
    seeds_of = by_model(folders)
    for name, seeds in seeds_of.items():
        first, *others = (load_model(folder, models) for folder in seeds)
        atlas = atlases[name] = Atlas(first, open_cohort(seeds[0].parents[2]), SMALLEST_COUNT)
        card = first.card
        # A stay's hours are no independent outcomes, so an hourly model makes no statement.
        surveys = [survey(model, atlas.training) for model in others if card.hours]
        found[name] = statements.statements(atlas, surveys)
        notes.append(
            f"From {models[name].label} ({card.cohort_name}, seed {card.recipe.seed}): its "
            f"{card.fitted['prototypes']:,} course prototypes are "
            f"{card.fitted['different_stays']:,} different stays."
        )
    seed_count = max(map(len, seeds_of.values()), default=0)

    def build(shown: ReportContext, paths: Sequence[Path]) -> Section:
        heat_map = publish(
            _figure_6(atlases.get(PAPERS_MODEL), shown.line),
            "How each cohort changes each course's weight",
            paths,
            in_paper="Figure 6 of the ProtoDoctor paper",
        )
        blocks: list[Table | Picture] = []
        for name, atlas in atlases.items():
            blocks += shared_atlas(models[name].label, atlas, shown)
        blocks += [heat_map] if PAPERS_MODEL in atlases else []
        blocks.append(_table_b1(found, seed_count, shown))
        return Section(title="Prototypes", notes=notes, blocks=blocks)

    write_section(build, context, shared, tables, figures)
    blocks = [
        block
        for name, atlas in atlases.items()
        for block in private_atlas(models[name].label, atlas, context.restricted)
    ]
    title = "Prototype atlas, with the stays themselves"
    Section(title=title, notes=notes, blocks=blocks).write(private)


def _figure_6(atlas: Atlas | None, origin: str) -> Figure:
    if atlas is None:
        return draw_absence(NO_MODEL.format(PAPERS_MODEL), origin)
    from protodoctor.papers.protodoctor.figures import draw_interaction  # it imports PyTorch

    words = {course.id: atlas.words(course) for course in atlas.chosen(None)}
    return draw_interaction(atlas.model, words, origin)


def _table_b1(
    found: dict[str, list[statements.Statement]], seeds: int, context: ReportContext
) -> Table:
    count, events = context.disclosure.count, context.task.words.events
    rows = [
        [
            name,
            f"Among stays with {s.course}, the model associates {s.higher} with a higher risk, "
            f"relative to {s.lower}, than it does in a typical course.",
            f"{np.exp(min(s.effects)):.1f} to {np.exp(max(s.effects)):.1f}",
            *(f"{count(d)} of {count(n)}" for d, n in zip(s.positive, s.stays, strict=True)),
        ]
        for name, own in found.items()
        for s in own
    ]
    notes = [
        "These are associations in the model, not causes. A statement needs an odds ratio of at "
        f"least {np.exp(statements.SMALLEST_EFFECT):.1f} in each of two or more seeds "
        f"({seeds} here), {statements.FEWEST_STAYS} training stays on each side, and training "
        f"outcomes that agree at p < {statements.FALSE_ALARMS} after Bonferroni's correction.",
        "The paper had clinicians rate its statements. Nobody has rated these.",
        *context.disclosure.notes,
    ]
    return Table(
        name="protodoctor-B1",
        title="Courses that weigh differently for different patients",
        in_paper="Table B1 of the ProtoDoctor paper",
        columns=[
            "Model",
            "Statement",
            "Odds ratio over seeds",
            f"{events}, first group",
            f"{events}, second group",
        ],
        rows=rows,
        notes=notes if rows else ["No statement holds.", *notes],
        on_page=bool(found),
    )
