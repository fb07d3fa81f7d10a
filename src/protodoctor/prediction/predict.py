"""Risks for new stays from any saved model."""

from collections.abc import Iterator, Sequence

import polars as pl

from protodoctor.core.errors import InputError, raise_all
from protodoctor.core.progress import log
from protodoctor.features.cohort import Cohort, StayId
from protodoctor.features.hourly import HourlyCohort
from protodoctor.models.interface import Model
from protodoctor.prediction.events_file import EventFile, Events
from protodoctor.prediction.screening import SAMPLE, Screen, Screened
from protodoctor.prediction.whole_stays import WholeStays
from protodoctor.sources.ids import id_text


class ScreenedFile:
    """Iterate for each block's verdicts, in which `stay_id` is a number of `stays`.

    The iteration ends with an error if the file as a whole is at fault.
    """

    def __init__(self, model: Model, events: Events) -> None:
        self.screen, file = Screen(model.card), EventFile(events)
        self.name, self.stays = file.name, WholeStays(file, self.screen.schema, model.card.hours)

    def __iter__(self) -> Iterator[Screened]:
        yield from map(self.screen.judge, self.stays)
        raise_all(self.screen.evidence.faults(self.name))
        for reason, count in (self.stays.left_out + self.screen.left_out).items():
            log.warning(f"{count:,} rows left out: {reason}")


def predict(model: Model, events: Events) -> pl.DataFrame:
    """Return stay_id, risk and reason, sorted by id. A row has either a risk or a reason.

    An hourly model gives a row for each hour, and also the columns hours and alarm.
    """
    file, kinds = ScreenedFile(model, events), {"risk": pl.Float64, "reason": pl.String}
    frames = [pl.DataFrame(schema={"stay_id": pl.Int32, "hours": pl.Int64} | kinds)]
    for accepted, refused in file:
        frames.append(refused)
        if accepted is not None:
            frames.append(accepted.samples.with_columns(risk=model.risks(accepted)))
    ids = file.stays.ids.to_frame("id").with_row_index("stay_id").cast({"stay_id": pl.Int32})
    rows = ids.join(pl.concat(frames, how="diagonal"), on="stay_id", how="left")
    reason = pl.when(pl.col("risk").is_null()).then(
        pl.coalesce("reason", pl.lit(file.screen.unmeasured))
    )
    rows = rows.select(stay_id="id", hours="hours", risk=pl.col("risk"), reason=reason).sort(SAMPLE)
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
    cohort, refused = screened_stays(model, events, None if stay is None else [stay], several=False)
    samples = pl.concat([refused, *([cohort.samples] if cohort else [])], how="diagonal")
    stay, last = samples["stay_id"][0], samples["hours"].max()
    hour = hour if hour is not None and last is not None else last  # type: ignore[assignment]
    asked = samples.filter(pl.col("hours").eq_missing(hour))
    if asked.is_empty():
        raise InputError(f"Stay {stay} has the hours 1 to {last!s}. Name one of them.")
    if reason := asked["reason"][0]:
        when = "" if window or hour is None else f" at hour {hour}"
        raise InputError(f"Stay {stay} gets no risk{when}: {reason}")
    assert cohort is not None
    return (
        cohort if window else cohort.take((cohort.samples["hours"] <= hour).arg_true().to_numpy())
    )


def screened_stays(
    model: Model, events: Events, stays: Sequence[StayId] | None = None, several: bool = True
) -> Screened:
    """Return the verdicts on some stays, or on all, under their own ids.

    The whole file is screened all the same, since it may be at fault as a whole.
    """
    file, card = ScreenedFile(model, events), model.card
    wanted = None if stays is None else id_text(pl.Series("stay_id", map(str, stays), pl.String))
    samples, cleaned, refusals = [], [], []
    for accepted, refused in file:
        numbers = _numbers(file, wanted, several)
        is_wanted = pl.col("stay_id").is_in(numbers)
        refusals.append(refused.filter(is_wanted))
        if accepted is not None:
            samples.append(accepted.samples.filter(is_wanted))
            cleaned.append(accepted.events_of(samples[-1]["stay_id"].unique()))
    numbers, ids = _numbers(file, wanted, several), file.stays.ids
    judged = {number for frame in samples + refusals for number in frame["stay_id"].unique()}
    unmeasured = [(n, card.hours, file.screen.unmeasured) for n in numbers if n not in judged]
    kinds = {"stay_id": pl.Int32, "hours": pl.Int64, "reason": pl.String}
    refusals.append(pl.DataFrame(unmeasured, kinds, orient="row"))

    def named(frames: list[pl.DataFrame]) -> pl.DataFrame:
        frame = pl.concat(frames)
        return frame.with_columns(ids.gather(frame["stay_id"])).sort("stay_id", maintain_order=True)

    if not any(map(len, samples)):
        return Screened(None, named(refusals))
    if card.hours:
        cohort = Cohort.from_events(named(cleaned), card.description, card.hours)
        cohort.identity = card
    else:
        cohort = HourlyCohort.at(named(samples), named(cleaned), card.description, card)
    return Screened(cohort, named(refusals))


def _numbers(file: ScreenedFile, wanted: pl.Series | None, several: bool) -> list[int]:
    numbers = file.stays.numbers
    if wanted is None:
        if len(numbers) > 1 and not several:
            raise InputError(f"{file.name} holds several stays. Choose one with --stay ID.")
        return list(numbers.values())
    if lacking := [text for text in wanted if text not in numbers]:
        raise InputError(f"{file.name} has no stay {lacking[0]}. Name one of its stay ids.")
    return [numbers[text] for text in wanted]
