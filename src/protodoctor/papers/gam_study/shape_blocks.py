"""Which shapes the report shows: the paper's figures, then each feature on its own."""

from collections.abc import Sequence
from pathlib import Path

from protodoctor.papers.gam_study.features import describe, split_name
from protodoctor.papers.gam_study.results import StudyResults
from protodoctor.papers.gam_study.shape_figures import Grid, Panel, draw_shapes, odds_ratios
from protodoctor.papers.gam_study.shapes import TAIL, drawn_values
from protodoctor.report.blocks import Picture, Table
from protodoctor.report.context import ReportContext
from protodoctor.report.disclosure import SMALLEST_COUNT
from protodoctor.report.drawing import draw_absence, named, publish

FIGURE_4 = ["Temp+100%mean", "DBP+100%mean", "RR+100%mean", "GCST+100%mean", "sex"]
FIGURE_5 = ["DBP-50%mean", "Temp+100%mean", "RR+50%mean", "GCST-10%mean", "GCST+50%std"]
READING = (
    "Odds against those of the average stay, with the other features held equal; no effect of "
    "treatment. The mean over the folds, with two jackknife standard errors."
)
TAILS = (
    f"The tails are cut: {TAIL:.1%} of the values at each end (at least {SMALLEST_COUNT}), and "
    "odds ratios beyond 0.05 and 20. An unmeasured value counts as the mean."
)
RARE = f"A category with under {SMALLEST_COUNT} stays is not drawn."
SEDATION = "An intubated patient's verbal score is 1, so a low coma score also means sedation."


def paper_figures(
    results: StudyResults, context: ReportContext, files: Sequence[Path]
) -> list[Picture]:
    pictures = []
    for number, (title, grid, absence) in _paper_grids(results).items():
        features = [panel.feature for row in grid.rows.values() for panel in row]
        if absence or not features:
            reason = absence or "Empty: the source has no such features"
            figure, notes = draw_absence(f"{reason}.", context.line), []
        else:
            figure, notes = draw_shapes(results, grid, context), _notes(results, features)
        picture = publish(figure, title, named(files, f"tabular-{number}"), notes)
        picture.in_paper = f"Figure {number} of the GAM paper"
        picture.folded, picture.on_page = number in (4, 5, 7), bool(notes)
        pictures.append(picture)
    return pictures


def _paper_grids(results: StudyResults) -> dict[int, tuple[str, Grid, str]]:
    """Return, by the paper's number, each figure's title, its panels, and why it is empty."""
    task, models = results.main_task, results.study.models
    title, additive = results.titles[task], results.models("linear", "GAM")
    means, listed = (
        _ordered(results, "Man-Sens", FIGURE_4),
        _ordered(results, "Published", FIGURE_5),
    )

    def by_model(feature_set: str, names: list[str], features: list[str]) -> Grid:
        rows = {
            models[n].label: [Panel(task, feature_set, [n], f) for f in features] for n in names
        }
        return Grid(rows, [describe(feature, results.cohort.schema)[0] for feature in features])

    pair = [*results.models("linear")[:1], *results.models("GAM")[1:2]]
    first = Grid({title: [Panel(task, "Man-Sens", pair, f) for f in means[:1]]}, [""])
    ages = {
        results.titles[other]: [Panel(other, "Man-Sens", [name], "age") for name in additive]
        for other in results.studied
        if "age" in means
    }
    by_task = Grid(ages, [models[name].label for name in additive])
    with_variants = by_model("Man-Sens", additive + results.models("variant"), means[:5])
    absence, set_name = results.absence(task), results.set_name("Man-Sens")
    return {
        1: ("A straight line beside a GAM's curve", first, absence),
        3: ("The shapes of age", by_task, "" if ages else absence),
        4: (f"{title}: shapes in {set_name}", with_variants, absence),
        5: (
            f"{title}: shapes in the paper's list of features",
            by_model("Published", additive, listed[:5]),
            results.absence(task, "Published"),
        ),
        7: (
            f"{title}: more shapes in {set_name}",
            by_model("Man-Sens", additive, means[5:14]),
            absence,
        ),
    }


def _ordered(results: StudyResults, feature_set: str, papers: list[str]) -> list[str]:
    """Return a set's features that can be drawn: the paper's choice, the sensitive, the rest."""
    cohort, own = results.cohort, results.features(results.main_task, feature_set)
    ordered = dict.fromkeys([*cohort.translate(papers), *cohort.sensitive, *own])
    return [feature for feature in ordered if feature in own and len(drawn_values(cohort, feature))]


def single_shapes(results: StudyResults, context: ReportContext) -> list[Picture | Table]:
    """Return a picture for each feature, under its name, and then one table of all their values."""
    names, cohort = results.models("linear", "GAM"), results.cohort
    columns = ["Task", "Value", *(results.study.models[name].label for name in names)]
    sets = dict.fromkeys(_ordered(results, "Published", FIGURE_5)[:5], "Published")
    sets |= dict.fromkeys(_ordered(results, "Man-Sens", []), "Man-Sens")
    blocks: list[Picture | Table] = []
    all_rows = []
    for feature in sorted(sets, key=lambda name: describe(name, cohort.schema)[0].lower()):
        tasks = [t for t in results.studied if feature in results.features(t, sets[feature])]
        if not tasks:
            continue
        panels = [Panel(task, sets[feature], names, feature) for task in tasks]
        words, unit = describe(feature, cohort.schema)
        rows = [[results.titles[p.task], *row] for p in panels for row in odds_ratios(results, p)]
        all_rows += [[words, feature, unit, *row] for row in rows]
        caption = f"Odds ratios, by value in {unit}" if unit else "Odds ratios, by value"
        grid = Grid({"": panels}, [results.titles[task] for task in tasks])
        picture = publish(
            draw_shapes(results, grid, context),
            f"{words}, in the models of {results.set_name(sets[feature]).split()[0]}",
            notes=_notes(results, [feature]),
            topic=words if sets[feature] == "Man-Sens" else "",
            values=Table(title=caption, columns=columns, rows=rows),
        )
        blocks.append(picture)
    table = Table(
        name="tabular-shapes",
        title="The odds ratios of all these shapes",
        columns=["Feature", "Code", "Unit", *columns],
        rows=all_rows,
        on_page=False,
        notes=[READING],
    )
    return [*blocks, table]


def _notes(results: StudyResults, features: list[str]) -> list[str]:
    cohort = results.cohort
    cuts = {RARE if cohort.categories(feature) else TAILS: None for feature in features}
    codes = [split_name(feature)[0] for feature in features]
    sedation = [SEDATION] if cohort.papers_codes.get("GCST") in codes else []
    return [" ".join([READING, *cuts, *sedation])]
