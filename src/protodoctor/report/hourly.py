"""The section on an hourly task: its alarms, its scores over a stay, and each site held out."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl
from matplotlib.figure import Figure

from protodoctor.evaluation.hourly import WHOLE_STAY, spans
from protodoctor.report.blocks import Picture, Section, Table, write_section
from protodoctor.report.context import ReportContext
from protodoctor.report.curve_panels import COLOURS
from protodoctor.report.disclosure import WITHHELD, WITHHELD_SCORES
from protodoctor.report.drawing import GREY, draw_absence, new_figure, publish, styled

Labels = dict[str, str]
# By metric: its column's heading, and the format of its numbers.
METRICS = {
    "auroc": ("AUROC", ".3f"),
    "auprc": ("AUPRC", ".3f"),
    "utility": ("Utility", ".3f"),
    "alarms_per_day": ("Alarms per patient-day", ".2f"),
    "hours_in_alarm": ("Hours in alarm", ".1%"),
    "caught": ("Events caught", ".0%"),
    "hours_ahead": ("Hours ahead, median", ".1f"),
    "risk_over_rate": ("Mean risk over observed rate", ".2f"),
}
ALARM_METRICS = ["utility", "alarms_per_day", "hours_in_alarm", "caught", "hours_ahead"]
SPAN_METRICS = ["auroc", "auprc", "risk_over_rate"]
SITE_METRICS = ["auroc", "utility", "alarms_per_day", "caught", "risk_over_rate"]
INTERVALS = "In brackets: 95% intervals, from resampling patients."
BARS = "Upright lines are 95% intervals, from resampling patients."


def write_hourly(
    context: ReportContext,
    facts: Path,
    models: dict[str, dict[str, Any]],
    protocol: str,
    scores: Path,
    sites: list[Path],
    tables: list[Path],
    figures: list[Path],
    section: Path,
) -> None:
    build = partial(
        hourly_section,
        scores=pl.read_parquet(scores, glob=False),
        sites=pl.read_parquet(sites, glob=False),
        labels={name: entry["label"] for name, entry in models.items()},
        notes=[f"The test stays of the {protocol} protocol.", _left_out(models)],
    )
    write_section(build, context.with_release(facts), section, tables, figures)


def _left_out(models: dict[str, dict[str, Any]]) -> str:
    names = [
        entry["label"]
        for entry in models.values()
        if "hourly" not in entry["can"] and entry["role"] in ("paper", "applied")
    ]
    return f"These read a whole window, not only forwards, and are left out: {'; '.join(names)}."


def hourly_section(
    context: ReportContext,
    figures: Sequence[Path],
    scores: pl.DataFrame,
    sites: pl.DataFrame | None,
    labels: Labels,
    notes: list[str],
) -> Section:
    """Draw the tables of `evaluation.hourly` and, if there is one, that of `evaluation.sites`."""
    whole = _shown(scores, context).filter(span=WHOLE_STAY)
    by_span = _shown(scores, context).filter(pl.col("span") != WHOLE_STAY)
    alarms = _table("alarms", "Alarms", whole, {}, ALARM_METRICS, labels, context)
    alarms.notes += _alarm_notes(context)
    groups = {"span": "Hours since admission"}
    title = "Scores by the hour since admission"
    over_stay = _table("scores-by-hour", title, by_span, groups, SPAN_METRICS, labels, context)
    over_stay.folded = True
    picture = publish(_draw_spans(by_span, labels, context), title, figures, [BARS])
    blocks: list[Table | Picture] = [alarms, picture, over_stay]
    if sites is not None:
        blocks.append(_site_table(sites, labels, context))
    findings = _findings(whole, labels, context)
    return Section(title="Hour by hour", blocks=blocks, notes=notes, findings=findings)


def _shown(scores: pl.DataFrame, context: ReportContext) -> pl.DataFrame:
    """Leave out the scores of too few stays."""
    counts = scores.select("positive_stays", "stays").rows()
    allowed = [context.disclosure.allows_scores(*own) for own in counts]
    return scores.filter(pl.Series(allowed, dtype=pl.Boolean))


def _table(
    name: str,
    title: str,
    scores: pl.DataFrame,
    groups: dict[str, str],
    metrics: list[str],
    labels: Labels,
    context: ReportContext,
) -> Table:
    """Return a row for each group and model, and a column for each metric that has values."""
    metrics = [metric for metric in metrics if metric in scores["metric"]]
    rows = []
    parts = scores.partition_by(*groups) if groups else [scores]
    for own in [model for part in parts for model in part.partition_by("model")]:
        cells = {row["metric"]: _cell(row, context) for row in own.iter_rows(named=True)}
        heads = [*(own[group][0] for group in groups), labels[own["model"][0]]]
        rows.append(heads + [cells.get(metric, WITHHELD) for metric in metrics])
    columns = [*groups.values(), "Model", *(METRICS[metric][0] for metric in metrics)]
    notes = [INTERVALS if rows else WITHHELD_SCORES]
    return Table(name=name, title=title, columns=columns, rows=rows, notes=notes)


def _cell(row: dict[str, Any], context: ReportContext, with_interval: bool = True) -> str:
    value, form = row["value"], METRICS[row["metric"]][1]
    if row["metric"] == "caught" and context.disclosure.rounds:
        events = row["positive_stays"]
        return context.disclosure.share(round(value * events), events)
    text = f"{value:{form}}"
    if with_interval:
        text += f" ({row['low']:{form}}, {row['high']:{form}})"
    return WITHHELD if "nan" in text else text


def _alarm_notes(context: ReportContext) -> list[str]:
    task = context.task
    goal = "utility" if task.utility else "F1 score over the hours"
    before = f"in the {task.warning_hours} hours before it" if task.warning_hours else "before it"
    return [
        f"Each model alarms from the risk that gave the best {goal} on its validation stays. An "
        "alarm counts once, however long the risk stays that high.",
        f"An event is caught if the model is in alarm at some hour {before}. Hours ahead run "
        "from the start of that alarm to the event.",
    ]


def _site_table(sites: pl.DataFrame, labels: Labels, context: ReportContext) -> Table:
    title, groups = "Each site held out in turn", {"site": "Held out"}
    table = _table("sites", title, _shown(sites, context), groups, SITE_METRICS, labels, context)
    table.topic = "Sites"
    if sites.is_empty():
        table.notes = ["None is held out: that needs two sites, each with both outcomes."]
    else:
        table.notes.append(
            "Each model is fitted again on the other sites' training stays, gets its threshold "
            "from their validation stays, and is scored on all stays of the site that it never saw."
        )
    return table


def _findings(whole: pl.DataFrame, labels: Labels, context: ReportContext) -> list[str]:
    ranked = whole.filter(metric="utility" if context.task.utility else "auroc")
    if ranked.is_empty():
        return []
    best = ranked.sort("value")["model"][-1]
    rows = whole.filter(model=best).iter_rows(named=True)
    cells = {row["metric"]: _cell(row, context, with_interval=False) for row in rows}
    if cells["caught"] == WITHHELD:
        return []
    ahead = f", a median of {cells['hours_ahead']} hours ahead" if "hours_ahead" in cells else ""
    utility = f" Its utility is {cells['utility']}." if "utility" in cells else ""
    return [
        f"With {cells['alarms_per_day']} alarms per patient-day, {labels[best]} catches "
        f"{cells['caught']} of the events{ahead}.{utility}"
    ]


@styled
def _draw_spans(scores: pl.DataFrame, labels: Labels, context: ReportContext) -> Figure:
    if scores.is_empty():
        return draw_absence("Not drawn: too few test stays have the outcome.", context.line)
    figure = new_figure(9.5, 4.2, context.line)
    place = {"left": 0.07, "right": 0.98, "top": 0.84, "bottom": 0.17}
    ranking, calibration = figure.subplots(1, 2, gridspec_kw=place)
    names = [span for span in spans() if span in scores["span"]]
    models = scores["model"].unique(maintain_order=True)
    for axes, metric, ideal in [(ranking, "auroc", 0.5), (calibration, "risk_over_rate", 1)]:
        for number, model in enumerate(models):
            own = scores.filter(model=model, metric=metric)
            offset = 0.5 * ((number + 0.5) / len(models) - 0.5)
            x = [names.index(span) + offset for span in own["span"]]
            colour = COLOURS[number % len(COLOURS)]
            axes.plot(x, own["value"], "o-", color=colour, markersize=3, label=labels[model])
            axes.vlines(x, own["low"], own["high"], color=colour, linewidth=0.8, alpha=0.5)
        axes.axhline(ideal, color=GREY, linestyle="--", linewidth=0.8)
        axes.set_xticks(range(len(names)), names)
        axes.set(xlabel="Hours since admission", ylabel=METRICS[metric][0])
    figure.legend(*ranking.get_legend_handles_labels(), loc="upper center", ncols=3)
    return figure
