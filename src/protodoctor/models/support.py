"""What a model saw in training: how fully the stays were charted, and where their values lay.

`predict` holds each new stay against this. Every limit lets through all but one or two
training stays in a thousand, and is never stricter than a floor that ordinary charting passes.
"""

from typing import Self

import numpy as np
import polars as pl

from protodoctor.core.schema import Record
from protodoctor.features.cohort import Cohort
from protodoctor.features.coverage import charting, organs_seen, variables_seen

RARE = 0.001  # the share of training stays that one limit may turn away
MANY_STAYS = 1000  # fewer say too little about what is rare, so they get wider limits
ENOUGH_STAYS = 200  # to describe a variable's values, or to say that something is never missing
MOST_STAYS, MOST_SAMPLES = 6000, 100_000  # that are looked at
STAGES = (1, 7, 13, 25)  # an hourly model has limits for each: the hours at which they begin
SHORTEST_LIMIT = 4  # hours
FEWEST_VARIABLES = 3
# The floors, as shares of the window. `coverage.charting` says what each name measures.
FLOORS = {"silent": 1 / 6, "cut": 1 / 8, "missed": 1 / 4, "empty": 3 / 4}
WIDE_FLOORS = {"silent": 1 / 3, "cut": 1 / 4, "missed": 0.4, "empty": 3 / 4}
UNKNOWN_LIMITS = {"silent": 1 / 2, "cut": 1 / 4, "missed": 0.45}


class Stage(Record):
    """What a stay must show from one hour on."""

    from_hour: int = 1
    most: dict[str, float]  # for each measure of `coverage.charting`
    fewest_variables: int
    organs: list[str] = []  # of which nearly every training stay had a measurement


class Spread(Record):
    """Where the training stays' medians of one variable lay, and their single values."""

    rare: tuple[float, float]  # one stay in a thousand lies beyond each end
    usual: tuple[float, float]  # one in fifty
    middle: tuple[float, float]  # one in four
    extremes: tuple[float, float]  # one in five hundred has any value beyond each end
    stays: int  # that have any value
    median: float = 0
    values: float = 1  # the median number of them in such a stay


class Support(Record):
    stays: int = 0  # that were looked at
    stages: list[Stage]
    statics: list[str]  # that no training stay lacked
    usual_organs: list[str] = []  # of which nine stays in ten had a measurement
    spreads: dict[str, Spread] = {}
    hours_measured: float = 1  # the median share of the hours that have a measurement
    values_an_hour: float | None = None  # the median

    @classmethod
    def unknown(cls, hours: int) -> Self:
        """Return what can be asked of a stay when a folder does not describe its training."""
        most = {name: max(share * hours, SHORTEST_LIMIT) for name, share in UNKNOWN_LIMITS.items()}
        return cls(stages=[Stage(most=most, fewest_variables=FEWEST_VARIABLES)], statics=["age"])

    @classmethod
    def of(cls, training: Cohort) -> Self:
        stays = _evenly(np.arange(training.stays.height), MOST_STAYS)
        rows = _evenly(np.flatnonzero(np.isin(training.stay_rows, stays)), MOST_SAMPLES)
        cohort = training.take(rows)
        hours, seen = cohort.samples["hours"].to_numpy(), variables_seen(cohort)
        measures = charting(cohort).with_columns(variables=seen.sum(axis=1), stay=cohort.stay_rows)
        organs = organs_seen(seen, cohort.schema)
        starts = STAGES if training.identity.task.hourly else STAGES[:1]
        stage_of = np.searchsorted(starts, hours, side="right") - 1
        stages = []
        for number in np.unique(stage_of):
            own = stage_of == number
            is_many = len(np.unique(cohort.stay_rows[own])) >= MANY_STAYS
            stage = _stage(measures.filter(own), organs.filter(own), cohort.hours, is_many)
            stages.append(stage.model_copy(update={"from_hour": starts[number]}))
        if training.identity.task.hourly:  # the first risks may rest on the static values alone
            stages[0].fewest_variables, stages[0].organs = 0, []
        span = np.minimum(hours, cohort.hours)
        return cls(
            stays=cohort.stays.height,
            stages=stages,
            statics=_never_missing(training),
            usual_organs=[organ.name for organ in organs if organ.sum() >= 0.9 * len(organ)],
            spreads=_spreads(cohort),
            hours_measured=float(np.median(1 - measures["empty"].to_numpy() / span)),
            values_an_hour=float(np.median(measures["values"].to_numpy() / span)),
        )

    def widened(self, other: "Support") -> Self:
        """Return limits that the stays of `other` pass as well. The values stay training's."""
        stages = []
        for own in self.stages:
            begun = [stage for stage in other.stages if stage.from_hour <= own.from_hour]
            theirs = begun[-1] if begun else other.stages[0]
            stages.append(
                Stage(
                    from_hour=own.from_hour,
                    most={name: max(most, theirs.most[name]) for name, most in own.most.items()},
                    fewest_variables=min(own.fewest_variables, theirs.fewest_variables),
                    organs=[organ for organ in own.organs if organ in theirs.organs],
                )
            )
        update = {
            "stages": stages,
            "statics": [name for name in self.statics if name in other.statics],
            "usual_organs": [organ for organ in self.usual_organs if organ in other.usual_organs],
            "hours_measured": min(self.hours_measured, other.hours_measured),
            "values_an_hour": max(self.values_an_hour or 0, other.values_an_hour or 0),
        }
        return self.model_copy(update=update)


def _evenly(rows: np.ndarray, most: int) -> np.ndarray:
    return rows[np.linspace(0, len(rows) - 1, min(most, len(rows))).round().astype(int)]


def _stage(measures: pl.DataFrame, organs: pl.DataFrame, window: int, is_many: bool) -> Stage:
    floors, margin = (FLOORS, 1.0) if is_many else (WIDE_FLOORS, 1.25)
    worst = measures.group_by("stay").agg(pl.exclude("variables").max(), pl.min("variables"))
    rare = worst.select(
        pl.col("silent", "empty", "values").quantile(1 - RARE, "higher"),
        pl.col("cut", "missed").quantile(1 - 2 * RARE, "higher"),
    ).row(0, named=True)
    most = {
        name: max(margin * rare[name], share * window, SHORTEST_LIMIT)
        for name, share in floors.items()
    }
    variables = worst["variables"].to_numpy()
    floor = 0.6 * np.median(variables) if is_many else FEWEST_VARIABLES
    return Stage(
        most=most | {"values": 4 * rare["values"]},
        fewest_variables=int(min(np.quantile(variables, RARE, method="lower"), floor)),
        organs=[o.name for o in organs if is_many and (~o).sum() <= 2 * RARE * len(o)],
    )


def _never_missing(training: Cohort) -> list[str]:
    """In a small cohort any static value may be complete by chance, so only the age counts."""
    stays = training.stays
    names = []
    for static in training.schema.statics:
        values = stays[static.name]
        is_complete = not values.has_nulls() and not (static.categories and (values == 0).any())
        if is_complete and (static.name == "age" or stays.height >= MANY_STAYS):
            names.append(static.name)
    return names


def _spreads(cohort: Cohort) -> dict[str, Spread]:
    value = pl.col("value")
    by_stay = cohort.events.group_by("stay_id", "variable").agg(
        median=value.median(), low=value.min(), high=value.max(), values=pl.len()
    )

    def ends(values: pl.Series, share: float) -> tuple[float, float]:
        low = np.quantile(values.to_numpy(), share, method="lower")
        return float(low), float(np.quantile(values.to_numpy(), 1 - share, method="higher"))

    spreads, coded = {}, [static.name for static in cohort.schema.statics if static.categories]
    for name in cohort.schema.names:
        own = by_stay.filter(variable=name)
        if name in coded:  # the code 0 says that the category is unknown
            own = own.filter(pl.col("median") != 0)
        if own.height:
            spreads[name] = Spread(
                rare=ends(own["median"], RARE),
                usual=ends(own["median"], 0.02),
                middle=ends(own["median"], 0.25),
                extremes=(ends(own["low"], 2 * RARE)[0], ends(own["high"], 2 * RARE)[1]),
                stays=own.height,
                median=ends(own["median"], 0.5)[0],
                values=ends(own["values"], 0.5)[0],
            )
    return spreads
