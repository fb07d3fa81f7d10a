"""A user's whole file of events before a model's screen."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import polars as pl

from protodoctor.core.errors import InputError, raise_all
from protodoctor.core.progress import log
from protodoctor.features.cohort import Cohort, StayId
from protodoctor.features.hourly import HourlyCohort
from protodoctor.models.interface import Model
from protodoctor.prediction.events_file import EventFile, Events
from protodoctor.prediction.screening import Screen, Screened
from protodoctor.prediction.whole_stays import ScatteredError, WholeStays
from protodoctor.sources.ids import id_text
from protodoctor.sources.tables.pieces import read_ahead

VERDICTS = {"stay_id": pl.Int32, "hours": pl.Int64, "reason": pl.String}
Result = TypeVar("Result")


class ScreenedFile:
    """A user's events before a model's screen. Inside, `stay_id` is a number of `stays`."""

    def __init__(self, model: Model, events: Events) -> None:
        self.card, self.file = model.card, EventFile(events)
        self.name = self.file.name

    def each_block(self, use: Callable[[Screened], Result]) -> list[Result]:
        """Call `use` on each block's verdicts, and refuse a file that is at fault as a whole."""
        try:
            results = self._each_block(use, grouped=True)
        except ScatteredError:
            results = self._each_block(use, grouped=False)
        raise_all(self.screen.evidence.faults(self.name))
        for reason, count in (self.stays.left_out + self.screen.left_out).items():
            log.warning(f"{count:,} rows left out: {reason}")
        return results

    def completed(self, samples: list[pl.DataFrame], numbers: Sequence[int]) -> pl.DataFrame:
        """Join the blocks' samples, and add one for each stay of which no row could be used."""
        judged = pl.concat([pl.DataFrame(schema=VERDICTS), *samples], how="diagonal")
        stays = pl.DataFrame({"stay_id": pl.Series(numbers, dtype=pl.Int32)})
        empty = stays.join(judged, on="stay_id", how="anti").with_columns(
            hours=pl.lit(self.card.hours, pl.Int64), reason=pl.lit(self.screen.unmeasured)
        )
        return pl.concat([judged, empty], how="diagonal")

    def _each_block(self, use: Callable[[Screened], Result], grouped: bool) -> list[Result]:
        self.screen = Screen(self.card)
        self.stays = WholeStays(self.file, self.screen.schema, self.card.hours, grouped)
        return [use(verdicts) for verdicts in read_ahead(map(self.screen.judge, self.stays))]


def screened_stays(
    model: Model, events: Events, stays: Sequence[StayId] | None = None, only_one: bool = False
) -> Screened:
    """Return the verdicts on some stays, or on all, under their own ids.

    The whole file is screened all the same, since it may be at fault as a whole.
    """
    file, card = ScreenedFile(model, events), model.card
    wanted = id_text(pl.Series("stay_id", [str(stay) for stay in stays or []], pl.String))

    def numbers() -> list[int]:
        """Return the numbers of the wanted stays that have been read so far."""
        known = file.stays.numbers
        if stays is not None:
            return [known[text] for text in wanted if text in known]
        if only_one and len(known) > 1:
            raise InputError(f"{file.name} holds several stays. Choose one with --stay ID.")
        return list(range(len(known)))

    def keep_wanted(verdicts: Screened) -> tuple[pl.DataFrame, pl.DataFrame | None]:
        """Return the wanted samples, with any reason, and the events of those accepted."""
        accepted, refused = verdicts
        is_wanted = pl.col("stay_id").is_in(numbers())
        if accepted is None:
            return refused.filter(is_wanted), None
        own = accepted.samples.filter(is_wanted)
        samples = pl.concat([own, refused.filter(is_wanted)], how="diagonal")
        return samples, accepted.events_of(own["stay_id"].unique())

    def under_own_ids(frame: pl.DataFrame) -> pl.DataFrame:
        ids = file.stays.ids.gather(frame["stay_id"])
        return frame.with_columns(ids).sort("stay_id", maintain_order=True)

    blocks = file.each_block(keep_wanted)
    for text in wanted:
        if text not in file.stays.numbers:
            raise InputError(f"{file.name} has no stay {text}. Name one of its stay ids.")
    samples = under_own_ids(file.completed([rows for rows, _ in blocks], numbers()))
    accepted = samples.filter(pl.col("reason").is_null()).drop("reason")
    refused = samples.drop_nulls("reason")
    if accepted.is_empty():
        return Screened(None, refused)
    cleaned = under_own_ids(pl.concat(own for _, own in blocks if own is not None))
    if card.hours is None:
        return Screened(HourlyCohort.at(accepted, cleaned, card.description, card), refused)
    cohort = Cohort.from_events(cleaned, card.description, card.hours)
    cohort.identity = card
    return Screened(cohort, refused)
