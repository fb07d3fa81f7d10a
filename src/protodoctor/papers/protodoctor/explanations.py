"""A run's explanations: Figures 4, 5, 6 and B2, Table B1 and the atlas."""

from pathlib import Path

import numpy as np

from protodoctor.explain import atlas
from protodoctor.explain.case import study_case
from protodoctor.features.cohort import StayId, StoredCohort
from protodoctor.models.nn.model import NetworkModel
from protodoctor.models.storage import load_model, read_card
from protodoctor.papers.protodoctor import statements
from protodoctor.papers.protodoctor.figures import draw_interaction, draw_trajectories
from protodoctor.report.atlas import atlas as atlas_blocks
from protodoctor.report.blocks import Picture, Section, Table
from protodoctor.report.case import contributions, draw_case
from protodoctor.report.context import ReportContext
from protodoctor.report.disclosure import SMALLEST_COUNT
from protodoctor.report.drawing import draw_absence, named, publish

# By outcome: the figure, and the quantile of that outcome's test risks at which its stay lies.
EXAMPLES = {"died": (1, "4", 0.75), "survived": (0, "5", 0.25)}
NO_MODEL = "Not drawn: the setting models leaves out {}."


def cohort_of(folder: Path) -> StoredCohort:
    return StoredCohort(folder.parents[2])


def write_prototypes(
    context: ReportContext,
    facts: Path,
    seeds: list[Path],
    plus: list[Path],
    figures: list[Path],
    tables: list[Path],
    shared: Path,
    private: Path,
) -> None:
    """Describe each model's first seed, and state what holds in all its seeds."""
    context = context.with_release(facts)
    found: dict[str, list[statements.Statement]] = {}
    blocks: dict[bool, list[Table | Picture]] = {False: [], True: []}
    figure, notes = draw_absence(NO_MODEL.format("protodoctor"), context.line), []
    for folders in filter(None, (seeds, plus)):
        cohort, card = cohort_of(folders[0]), read_card(folders[0])
        rows, name = cohort.rows("train"), card.recipe.name
        surveys = [atlas.Survey.of(folder, cohort, rows) for folder in folders]
        courses, cohorts = (
            find(surveys[0], cohort, rows) for find in (atlas.courses, atlas.cohorts)
        )
        for only, own in blocks.items():
            own += atlas_blocks(name, courses, cohorts, cohort, context, only)
        notes.append(
            f"From {name}, {card.protocol} protocol, {card.hours} h, seed {card.recipe.seed}: its "
            f"{card.fitted['prototypes']} course prototypes are {len(courses)} different stays."
        )
        found[name] = statements.statements(surveys, courses, cohort)
        if folders is seeds:
            words = {c.id: c.description for c in courses if len(c.rows) >= SMALLEST_COUNT}
            figure = draw_interaction(surveys[0].weights, words, context.line)
    heat_map = publish(figure, "Figure 6. How each cohort changes each course's weight", figures)
    section = Section(
        title="Prototypes",
        notes=notes,
        blocks=[heat_map, _table_b1(found, len(seeds or plus), context), *blocks[False]],
    )
    section.write(shared)
    section.write_tables(tables, context)
    title = "Prototype atlas, with the stays themselves"
    Section(title=title, notes=notes, blocks=blocks[True]).write(private)


def _table_b1(
    found: dict[str, list[statements.Statement]], seeds: int, context: ReportContext
) -> Table:
    count = context.disclosure.count
    rows = [
        [
            name,
            f"Among stays with {s.course}, the model associates {s.higher} with a higher risk, "
            f"relative to {s.lower}, than it does in a typical course.",
            f"{np.exp(min(s.effects)):.1f} to {np.exp(max(s.effects)):.1f}",
            *(f"{count(d)} of {count(n)}" for d, n in zip(s.deaths, s.stays, strict=True)),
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
    ]
    return Table(
        name="protodoctor-B1",
        title="Table B1. Courses that weigh differently for different patients",
        columns=[
            "Model",
            "Statement",
            "Odds ratio over seeds",
            "Deaths, first group",
            "Deaths, second group",
        ],
        rows=rows,
        notes=notes if rows else ["No statement holds.", *notes],
    )


def write_cases(
    context: ReportContext,
    facts: Path,
    model: list[Path],
    plus: list[Path],
    protorynet: list[Path],
    figures: list[Path],
    section: Path,
) -> None:
    """Explain one test stay of each outcome. Any list of model folders may be empty."""
    origin = context.with_release(facts).line
    trajectories = draw_absence(NO_MODEL.format("protodoctor or protorynet"), origin)
    blocks: list[Table | Picture] = []
    stays = _choose_examples(model[0], protorynet) if model else {}
    for fate, (_, number, quantile) in EXAMPLES.items():
        title, paths = (
            f"Figure {number}. A test patient who {fate}",
            named(figures, f"protodoctor-{number}"),
        )
        if not model:
            blocks.append(
                publish(draw_absence(NO_MODEL.format("protodoctor"), origin), title, paths)
            )
            continue
        case = study_case(
            load_model(model[0]), cohort_of(model[0]).file_events([stays[fate]]), stays[fate]
        )
        rule = f"The test patient at the {quantile:.0%} point of risk among those who {fate}."
        blocks += [
            publish(draw_case(case, origin), title, paths, [rule]),
            contributions(case.explanation),
        ]
    for folder in plus:
        for fate, stay in (stays or _choose_examples(folder, [])).items():
            case = study_case(load_model(folder), cohort_of(folder).file_events([stay]), stay)
            title = f"The patient who {fate}, as {case.card.recipe.name} explains the risk"
            blocks += [publish(draw_case(case, origin), title), contributions(case.explanation)]
    if model and protorynet:
        network = load_model(protorynet[0])
        assert isinstance(network, NetworkModel)
        trajectories = draw_trajectories(network, cohort_of(protorynet[0]), stays, origin)
    note = "The encoder reads both ways, so each hour's match also reflects later hours."
    title = "Figure B2. The same patients as ProtoryNet's hourly prototypes"
    blocks.append(publish(trajectories, title, named(figures, "protodoctor-B2"), [note]))
    Section(title="Two cases", blocks=blocks).write(section)


def _choose_examples(folder: Path, others: list[Path]) -> dict[str, StayId]:
    """Choose among the test stays that have a course to draw, and that `others` know too."""
    cohort = cohort_of(folder)
    ids, rows, schema = cohort.stays["stay_id"].to_numpy(), cohort.rows("test"), cohort.schema
    vital = [schema.columns.index(f"mask->{v.name}") for v in schema.variables if v.organ]
    rows = rows[cohort.grid[rows][..., vital].any(axis=(1, 2))]
    for other in others:
        rows = rows[np.isin(ids[rows], cohort_of(other).stays["stay_id"])]
    ranked = rows[np.argsort(load_model(folder).risks(cohort.take(rows)), kind="stable")]
    chosen = {}
    for fate, (label, _, quantile) in EXAMPLES.items():
        own = ranked[cohort.labels[ranked] == label]
        chosen[fate] = cohort.stays["stay_id"][int(own[int(quantile * len(own))])]
    return chosen
