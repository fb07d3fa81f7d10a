"""Turn events into a cohort, and hold back the samples whose risk would mislead.

`predict`, `explain` and `evaluate` all ask this one screen, so they always agree.
"""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from protodoctor.cohorts.labels import conditions, judge
from protodoctor.core.errors import InputError
from protodoctor.core.schema import TOLERANCE, Schema, Variable
from protodoctor.features.cohort import Cohort
from protodoctor.features.coverage import BODY
from protodoctor.features.hourly import HourlyCohort
from protodoctor.features.trends import MEMORY_HOURS
from protodoctor.models.card import Card
from protodoctor.models.support import Support
from protodoctor.prediction.contradictions import contradictions
from protodoctor.prediction.file_faults import FileEvidence
from protodoctor.prediction.thin_records import thin_records, wrong_clocks
from protodoctor.prediction.units import scales
from protodoctor.prediction.value_faults import FOREVER, Fault, value_faults
from protodoctor.sources.cleaning import EVENT_COLUMNS, clean

SAMPLE = ["stay_id", "hours"]


class Screened(NamedTuple):
    accepted: Cohort | None
    refused: pl.DataFrame  # stay_id, hours, reason; hours is null if no hour can be named


class Screen:
    """Judges stays block by block. Afterwards `evidence` says whether their file is at fault."""

    def __init__(self, card: Card) -> None:
        self.card, window = card, card.hours or MEMORY_HOURS
        self.memory = window + 1  # an episode counts until it has left the window
        self.support = card.support or Support.unknown(window)
        self.schema = _with_parts(card.description)  # the names that events may have
        self.scales = scales(self.schema, self.support)
        self.evidence = FileEvidence(self.schema, self.scales, self.support)
        self.left_out: Counter[str] = Counter()

    @property
    def unmeasured(self) -> str:
        within = f" in the first {self.card.hours} hours" if self.card.hours else ""
        return f"no usable measurement{within}"

    def judge(self, events: pl.DataFrame, samples: pl.DataFrame | None = None) -> Screened:
        """Take the events of whole stays as `interpret` gives them, and perhaps their samples."""
        clocks = wrong_clocks(events, self.support, self.card.task.hourly)
        events = events.drop_nulls("variable")
        if samples is None:
            samples = self._samples(events, clocks)
        events = self._without_repeats(events.filter(~pl.col("stay_id").is_in(list(clocks))))
        faults = [Fault(stay, 0, FOREVER, reason) for stay, reason in clocks.items()]
        faults += value_faults(events, self.schema, self.scales, self.support, self.memory)
        faults += contradictions(events, self.schema, self.memory)
        self.evidence.add(events, faults)

        samples = _with_reasons(samples.select(SAMPLE), faults)
        cohort = self._cohort(self.cleaned(events), samples)
        accepted = None
        if cohort is not None:
            reasons: dict[int, str] = {}
            for row, reason in [
                *thin_records(cohort, self.card, self.support),
                *self._outside(cohort),
            ]:
                reasons.setdefault(row, reason)
            thin = pl.Series([reasons.get(row, "") for row in range(len(cohort))])
            judged = cohort.samples.with_columns(thin=thin)
            samples = samples.join(judged, on=SAMPLE, how="left", maintain_order="left")
            samples = samples.with_columns(pl.coalesce("reason", "thin"))
            rows = np.flatnonzero(samples.drop_nulls("thin")["reason"] == "")
            accepted = cohort if len(rows) == len(cohort) else _part(cohort, rows)
        samples = samples.select(*SAMPLE, pl.col("reason").fill_null(self.unmeasured))
        return Screened(accepted, samples.filter(pl.col("reason") != ""))

    def _samples(self, events: pl.DataFrame, clocks: dict[int, str]) -> pl.DataFrame:
        """Return one sample a stay, or one for each whole hour until its last measurement."""
        kind = events.schema["stay_id"]
        timeless = pl.DataFrame({"stay_id": pl.Series(list(clocks), dtype=kind)})
        if self.card.hours:
            ids = pl.concat([events.select(pl.col("stay_id").unique()), timeless]).unique()
            return ids.sort("stay_id").with_columns(hours=pl.lit(self.card.hours, pl.Int64))
        last = (pl.col("hours").max() + TOLERANCE).floor().clip(lower_bound=1)
        spans = events.group_by("stay_id").agg(last).join(timeless, on="stay_id", how="anti")
        hours = pl.int_ranges(1, pl.col("hours").cast(pl.Int64) + 1)
        samples = spans.with_columns(hours=hours).explode("hours")
        return pl.concat([samples, timeless], how="diagonal").sort(SAMPLE)

    def _without_repeats(self, events: pl.DataFrame) -> pl.DataFrame:
        """Drop the copies in a stay that was exported twice, whose volumes would else add up."""
        amounts = [variable.name for variable in self.schema.variables if variable.summed]
        own = events.filter(pl.col("variable").is_in(amounts))
        shares = own.with_columns(copied=own.is_duplicated()).group_by("stay_id")
        stays = shares.agg(pl.col("copied").mean()).filter(pl.col("copied") > 0.5)["stay_id"]
        if stays.is_empty():
            return events
        is_suspect = pl.col("stay_id").is_in(stays.implode())
        is_copy = ~pl.struct(EVENT_COLUMNS).is_first_distinct()
        is_repeat = is_copy & (is_copy.mean().over("stay_id") > 1 / 4)
        kept = pl.concat([events.filter(~is_suspect), events.filter(is_suspect).filter(~is_repeat)])
        self.left_out["that repeat another row"] += events.height - kept.height
        return kept

    def cleaned(self, events: pl.DataFrame) -> pl.DataFrame:
        """Clean as the model's training stays were cleaned, and count what is left out."""
        cleaned, fates = clean(events, self.schema)
        for fate in fates.values():
            self.left_out["outside the limits"] += fate["outside the limits"]
            self.left_out["a second value at one instant"] += fate["lost a tie"]
        own = self.card.description.names
        if own == self.schema.names:
            return cleaned
        return cleaned.filter(pl.col("variable").is_in(own)).cast({"variable": pl.Enum(own)})

    def _cohort(self, cleaned: pl.DataFrame, samples: pl.DataFrame) -> Cohort | None:
        """Return the samples of the stays that have a measurement."""
        card = self.card
        course = [v.name for v in card.description.variables if v.concept not in BODY]
        ids = cleaned["stay_id"].filter(cleaned["variable"].is_in(course)).unique()
        if ids.is_empty():
            return None
        is_measured = pl.col("stay_id").is_in(ids.implode())
        if len(ids) < cleaned["stay_id"].n_unique():
            cleaned = cleaned.filter(is_measured)
        if card.hours:
            return Cohort.from_events(cleaned, card.description, card.hours)
        measured = samples.filter(is_measured)
        return HourlyCohort.at(measured.select(SAMPLE), cleaned, card.description, card)

    def _outside(self, cohort: Cohort) -> Iterator[tuple[int, str]]:
        """Yield the samples that are not of the kind of patient that the model was trained on."""
        card, events = self.card, cohort.events if self.card.hours else None
        anyone = card.task.model_copy(update={"label": "true", "eligible": None})
        for text in filter(None, [card.where, card.task.eligible]):
            if conditions(anyone, text)["where"].names & {"care_unit", "site", "hours"}:
                continue  # events name no place, and a risk is given from the first hour on
            stays = cohort.samples.join(cohort.stays, on="stay_id", maintain_order="left")
            try:
                meets = judge(stays, events, cohort.schema, anyone, text)["where"]
            except InputError:
                continue
            reason = f"this model was trained only on stays with {text}, and this is not one."
            yield from ((int(row), reason) for row in (~meets.fill_null(False)).arg_true())


def _with_parts(schema: Schema) -> Schema:
    """Let events give the parts of a total, such as the coma scale's, that the model adds up."""
    held = {name for variable in schema.variables for name in (variable.concept, variable.code)}
    parts = [part for variable in schema.variables for part in variable.sum_of if part not in held]
    return schema.model_copy(update={"variables": [*schema.variables, *map(Variable.of, parts)]})


def _with_reasons(samples: pl.DataFrame, faults: list[Fault]) -> pl.DataFrame:
    """Add the column reason: that of the first fault that holds at the sample's hour."""
    kinds = [samples.schema["stay_id"], pl.Float64(), pl.Float64(), pl.String(), pl.String()]
    table = pl.DataFrame(faults, dict(zip(Fault._fields, kinds, strict=True)), orient="row")
    hour = pl.col("hours").fill_null(0) + TOLERANCE
    holding = samples.join(table.with_row_index(), on="stay_id")
    holding = holding.filter(pl.col("since") < hour, hour <= pl.col("until"))
    first = holding.sort("index").unique(SAMPLE, keep="first").select(*SAMPLE, "reason")
    return samples.join(first, on=SAMPLE, how="left", nulls_equal=True, maintain_order="left")


def _part(cohort: Cohort, rows: np.ndarray) -> Cohort | None:
    return cohort.take(rows) if len(rows) else None
