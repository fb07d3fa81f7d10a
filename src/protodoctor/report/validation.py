"""The sections of the page that `evaluate` writes."""

from collections.abc import Iterator

import polars as pl

from protodoctor.evaluation.curves import curve_points
from protodoctor.evaluation.recalibration import GAINS, Recalibration
from protodoctor.evaluation.validation import Validation
from protodoctor.report.blocks import Section, Table
from protodoctor.report.context import ReportContext
from protodoctor.report.curves import curve_pictures
from protodoctor.report.disclosure import WITHHELD, WITHHELD_SCORES
from protodoctor.report.hourly import hourly_section
from protodoctor.report.shift import shift_section
from protodoctor.report.subgroups import subgroup_table
from protodoctor.report.wording import DIFFERENCE, PARTS, SCORE, format_row, question_of

METRICS = {
    "auroc": "AUROC",
    "auprc": "Average precision",
    "calibration_slope": "Calibration slope",
    "calibration_intercept": "Calibration intercept",
    "brier": "Brier score",
    "log_loss": "Log loss",
    "mean_risk": "Mean risk",
}
INTERVALS = "With 95% bootstrap intervals over patients."
ONE_OUTCOME = "All stays have the same outcome, so there are risks but no scores."
BENEFIT, ROUGH_BENEFIT = "{:.3f} ({:.3f}, {:.3f})", "{:.2f} ({:.2f}, {:.2f})"


def validation_sections(
    validation: Validation, context: ReportContext, recalibration: Recalibration | None = None
) -> list[Section]:
    """Return the sections as `context` may show them."""
    labels = {validation.card.recipe.name: validation.card.recipe.name}
    name, shows = validation.identity.cohort_name, shows_scores(validation, context)
    scores = Section(
        title="Scores",
        blocks=[],
        notes=validation.notes,
        findings=[*_headline(validation, context), _what_was_scored(validation, context)],
        alerts=validation.alerts,
    )
    if validation.card.origin.source == "simulated" and context.source != "simulated":
        scores.alerts.append("The model was trained on SIMULATED patients.")
    sections = [scores]
    if shows:
        scores.blocks = [
            _score_table(validation, context),
            *curve_pictures(curve_points(validation.risks), labels, name, context),
            _benefit_table(validation, context),
        ]
        if validation.by_hour is not None:
            sections.append(hourly_section(context, (), validation.by_hour, None, labels, []))
        groups = subgroup_table(validation.subgroups, labels, name, context)
        sections.append(Section(title="Sites and subgroups", blocks=[groups]))
        if recalibration:
            sections.append(_recalibration_section(recalibration))
    return [*sections, shift_section(validation, context, shows)]


def shows_scores(validation: Validation, context: ReportContext) -> bool:
    return validation.has_both_outcomes and context.disclosure.allows_scores(**validation.counts)


def _what_was_scored(validation: Validation, context: ReportContext) -> str:
    card, count = validation.card, context.disclosure.count
    stays, positive = count(validation.counts["stays"]), count(validation.counts["positive"])
    trained = card.origin.release or card.origin.title
    which = f"It was trained on {trained}, and is scored on every stay of {context.data_name}"
    if validation.is_own_data:
        which = f"{trained} trained it, so only the {PARTS[validation.part].lower()} part is scored"
    about = "about " if context.disclosure.rounds else ""
    return (
        f"The model predicts {question_of(card)}. {which}: {about}{stays} stays "
        f"({card.task.words.events}: {positive})."
    )


def _headline(validation: Validation, context: ReportContext) -> Iterator[str]:
    if not shows_scores(validation, context):
        yield WITHHELD_SCORES if validation.has_both_outcomes else ONE_OUTCOME
        return
    scores = {row["metric"]: row for row in validation.metrics.iter_rows(named=True)}
    ranking = "{value:.3f} (95% interval {low:.3f} to {high:.3f})".format(**scores["auroc"])
    yield f"{validation.card.recipe.name} has an AUROC of {ranking}."
    if intercept := scores.get("calibration_intercept"):
        verdict = "are not clearly too high or too low"
        if intercept["low"] > 0 or intercept["high"] < 0:
            verdict = f"are too {'low' if intercept['low'] > 0 else 'high'}"
        yield (
            f"Its risks {verdict}: their mean is {scores['mean_risk']['value']:.1%}, against "
            f"{_observed(validation, context)} observed."
        )


def _observed(validation: Validation, context: ReportContext) -> str:
    labels = validation.predictions["label"]
    return context.disclosure.share(int(labels.sum()), len(labels))


def _score_table(validation: Validation, context: ReportContext) -> Table:
    rows = [
        [title, format_row(validation.metrics.filter(metric=metric), SCORE) or WITHHELD]
        for metric, title in METRICS.items()
    ]
    rows.append(["Observed share", _observed(validation, context)])
    return Table(
        title="Discrimination and calibration",
        topic="Scores",
        columns=["Score", validation.card.recipe.name],
        rows=rows,
        notes=[INTERVALS, *context.disclosure.notes],
    )


def _benefit_table(validation: Validation, context: ReportContext) -> Table:
    """Three decimals of a net benefit could give an exact count away, so shared ones have two."""
    pattern = ROUGH_BENEFIT if context.disclosure.rounds else BENEFIT
    rows = [
        [f"{100 * threshold:g}%", pattern.format(*values[:3]), pattern.format(*values[3:])]
        for threshold, found, *values in validation.net_benefits.rows()
        if not context.disclosure.rounds or context.disclosure.rounded(found)
    ]
    return Table(
        title="Net benefit with intervals",
        columns=["Threshold", "Net benefit", "Above flagging everyone or nobody"],
        rows=rows,
        notes=[INTERVALS],
        folded=True,
    )


def _recalibration_section(recalibration: Recalibration) -> Section:
    def cell(metric: str, when: str) -> str:
        rows = recalibration.scores.filter(metric=metric, when=when)
        return format_row(rows, DIFFERENCE if when == "change" else SCORE) or WITHHELD

    stages, change = ("before", "after", "change"), recalibration.change
    table = Table(
        title=f"The gain of recalibrating, {recalibration.method}",
        topic="Recalibration",
        columns=["Score", *map(str.capitalize, stages)],
        rows=[[METRICS[metric], *(cell(metric, when) for when in stages)] for metric in GAINS],
        notes=[
            f"The new log odds are {change.slope:.3f} times the old ones, plus "
            f"{change.intercept:.3f}, so the order of the risks is the same. {INTERVALS}"
        ],
    )
    loss = recalibration.scores.filter(pl.col("metric") == "log_loss", when="change")
    verdict = "a gain" if loss["high"][0] < 0 else "no clear gain"
    finding = (
        f"Recalibrating changes the log loss by {cell('log_loss', 'change')}, which is {verdict}, "
        f"and leaves a calibration intercept of {cell('calibration_intercept', 'after')}."
    )
    return Section(title="Recalibration", blocks=[table], findings=[finding])
