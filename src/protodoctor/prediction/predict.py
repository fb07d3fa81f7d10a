"""Risks for new stays from any saved model."""

from collections.abc import Iterator

import polars as pl

from protodoctor.core.errors import InputError
from protodoctor.features.cohort import Cohort, StayId
from protodoctor.models.interface import Model
from protodoctor.prediction.events_file import Events
from protodoctor.prediction.screened_file import ScreenedFile, screened_stays
from protodoctor.prediction.screening import SAMPLE, Screened


def predict(model: Model, events: Events) -> pl.DataFrame:
    """Return stay_id, risk and reason, sorted by id. A row has either a risk or a reason.

    An hourly model gives a row for each hour, and also the columns hours and alarm.
    """

    def with_risks(verdicts: Screened) -> pl.DataFrame:
        accepted, refused = verdicts
        if accepted is None:
            return refused
        scored = accepted.samples.with_columns(risk=model.risks(accepted))
        return pl.concat([scored, refused], how="diagonal")

    file = ScreenedFile(model, events)
    blocks = [pl.DataFrame(schema={"risk": pl.Float64}), *file.each_block(with_risks)]
    rows = file.completed(blocks, range(len(file.stays.numbers)))
    rows = rows.select(file.stays.ids.gather(rows["stay_id"]), "hours", "risk", "reason").sort(
        SAMPLE
    )
    if model.card.hours:
        return rows.drop("hours")
    alarm = (pl.col("risk") >= model.card.threshold).cast(pl.Int8)
    return rows.select(*SAMPLE, "risk", alarm.alias("alarm"), "reason")


def refusal_lines(risks: pl.DataFrame) -> Iterator[str]:
    """Yield a line for each stay to which `predict` gave no risk, or not at every hour."""
    refused = risks.drop_nulls("reason").group_by("stay_id", maintain_order=True)
    for row in refused.agg(pl.all().first(), more=pl.len() - 1).iter_rows(named=True):
        when = f" at hour {row['hours']}" if row.get("hours") else ""
        later = f" and {row['more']:,} more" if row["more"] else ""
        yield f"Stay {row['stay_id']} gets no risk{when}{later}: {row['reason']}"


def one_stay(
    model: Model, events: Events, stay: StayId | None = None, hour: int | None = None
) -> Cohort:
    """Return `stay`, or the only stay, as a cohort; or refuse it with the reason of `predict`.

    For an hourly model the samples are the hours that get a risk, up to `hour` or else the last.
    """
    window = model.card.hours
    if window and hour not in (None, window):
        raise InputError(
            f"This model gives a risk at hour {window} alone. Leave out the hour, or train an "
            "hourly task, such as task=mortality-hourly."
        )
    cohort, refused = screened_stays(model, events, None if stay is None else [stay], only_one=True)
    samples = pl.concat([refused, *([cohort.samples] if cohort else [])], how="diagonal")
    stay, last = samples.select(pl.first("stay_id"), pl.max("hours")).row(0)
    if hour is None or last is None:  # a stay on another clock has no hours
        hour = last
    asked = samples.filter(pl.col("hours").eq_missing(hour))
    if asked.is_empty():
        raise InputError(f"Stay {stay} has the hours 1 to {last!s}. Name one of them.")
    if reason := asked["reason"][0]:
        when = "" if window or hour is None else f" at hour {hour}"
        raise InputError(f"Stay {stay} gets no risk{when}: {reason}")
    assert cohort is not None
    if window:
        return cohort
    return cohort.take((cohort.samples["hours"] <= hour).arg_true().to_numpy())
