"""The folder that `evaluate` writes."""

from pathlib import Path
from typing import Any

import polars as pl

from protodoctor.core.errors import InputError
from protodoctor.core.files import make_private
from protodoctor.evaluation.recalibration import GAINS, Recalibration
from protodoctor.evaluation.validation import Validation
from protodoctor.report.blocks import Section
from protodoctor.report.context import ReportContext
from protodoctor.report.pages import render_page
from protodoctor.report.table_files import inert
from protodoctor.report.validation import METRICS, shows_scores, validation_sections

PREDICTIONS = ["stay_id", "hours", "label", "risk", "^alarm$"]


def context_of(validation: Validation) -> ReportContext:
    """The stays are the data's, and the preset that says how well it was trained the model's."""
    context, trained = ReportContext.of(validation.identity), validation.card.origin
    split = trained.split if validation.is_own_data else ""
    update = {"preset": trained.preset, "split": split, "task": validation.card.task}
    return context.model_copy(update=update)


def validation_page(validation: Validation, context: ReportContext, sections: list[Section]) -> str:
    title = f"{validation.card.recipe.name} on {context.data_name}: {context.question}"
    return render_page(title, context, sections)


def require_free(out: Path) -> None:
    """Refuse a folder in which `evaluate` would overwrite a run's own results."""
    if out.is_file():
        raise InputError(f"{out} is a file. Name a folder for the results.")
    if any(out.glob("restricted/*/*/cohort.json")):
        raise InputError(f"{out} holds a run, whose results would be lost. Name another folder.")


def write_validation(
    validation: Validation, out: Path, recalibration: Recalibration | None = None
) -> list[str]:
    """Write the folder, and return what the shareable report says at its top."""
    require_free(out)
    context = context_of(validation)
    trees = {"restricted": context.restricted, "shareable": context}
    # Everything is worked out first, so that an error leaves no files of two evaluations.
    sections = {
        tree: validation_sections(validation, own, recalibration) for tree, own in trees.items()
    }
    make_private(out / "restricted")
    (out / "shareable").mkdir(exist_ok=True)
    validation.predictions.select(PREDICTIONS).write_parquet(out / "restricted/predictions.parquet")
    validation.scored.refused.write_csv(out / "restricted/turned_away.csv")
    for tree, own in trees.items():
        page = validation_page(validation, own, sections[tree])
        (out / tree / "report.html").write_text(page, encoding="utf-8")
        _metrics(validation, own, recalibration).write_csv(out / tree / "metrics.csv")
    shared = [line for own in sections["shareable"] for line in own.alerts + own.findings]
    return [*filter(None, [context.warning]), *validation.notes, *shared]


def _metrics(
    validation: Validation, context: ReportContext, recalibration: Recalibration | None
) -> pl.DataFrame:
    """Return one row. A count too small to share is empty, as is a score that rests on it."""
    card, disclosure = validation.card, context.disclosure
    row: dict[str, Any] = {
        "model": card.recipe.name,
        "task": card.task.name,
        "hours": card.hours,
        "trained_on": card.origin.release or card.origin.title,
        "data": context.data_name,
        "part": validation.part if validation.is_own_data else "all",
    }
    row = {key: inert(value) if isinstance(value, str) else value for key, value in row.items()}
    for name, count in (validation.counts | {"turned_away": validation.turned_away}).items():
        shown = int(disclosure.rounded(count))
        row[name] = None if disclosure.rounds and not shown else shown
    scores: dict[str, list[float | None]] = {metric: [None] * 3 for metric in METRICS}
    if shows_scores(validation, context):
        scores |= {metric: values for metric, *values in validation.metrics.rows()}
        if recalibration:
            after = recalibration.scores.filter(pl.col("metric").is_in(GAINS), when="after")
            scores |= {f"recalibrated_{m}": values for m, *values in after.drop("when").rows()}
    for metric, values in scores.items():
        row |= dict(zip([metric, f"{metric}_low", f"{metric}_high"], values, strict=True))
    return pl.DataFrame([row])
