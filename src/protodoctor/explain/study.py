"""All that is worked out about one sample, from which its explanation and its page are made."""

from functools import cached_property, lru_cache

import numpy as np

from protodoctor.explain.chart import Chart
from protodoctor.explain.closeness import Closeness, Outcomes, distances, nearest_outcomes
from protodoctor.explain.describe import Levels, describe_course, describe_patient
from protodoctor.explain.drivers import effects
from protodoctor.explain.records import CourseShare, Explanation, OrganShare, Share
from protodoctor.explain.survey import Blend, Prototypes, cited_rows, survey
from protodoctor.features.cohort import Cohort
from protodoctor.features.quarters import quarter_levels
from protodoctor.models.interface import Model, logistic
from protodoctor.models.peers import stay_keys
from protodoctor.models.prototype.organs import organ_variables

LEAST_EFFECT = 0.04  # on the log odds, for a variable to count as driving the risk
DISTINCT = 25  # events, from which two stays are not the same by chance
DRIVERS = {True: 3, False: 6}  # that are named for an organ, and for a whole stay


class Study:
    def __init__(self, model: Model, patient: Cohort) -> None:
        """Take a cohort of one sample."""
        self.model, self.patient, self.schema = model, patient, patient.schema
        self.survey, self.chart = survey(model, patient), Chart.of(patient, 0)
        self.levels = quarter_levels(patient)[0]
        self.closeness = _closeness_of(model) if model.peers else None
        groups = [[k] for k in self.chart.readings] + [b.variables for b in self.survey.blends]
        falls = effects(model, self.chart.events, self.chart.now, groups).tolist()
        self.effects = dict(zip(self.chart.readings, falls, strict=False))
        self.blend_effects = falls[len(self.effects) :]
        courses = [blend.courses[0, blend.strengths[0] > 0] for blend in self.survey.blends]
        if not self.survey.by_organ:  # every course is listed, also with a strength of 0
            courses = [self.survey.blends[0].courses[0]]
        numbers = self.survey.courses.numbers[np.concatenate(courses)]
        self._cited_rows = np.unique(cited_rows(model, numbers))
        self.cited = model.prototypes.take(self._cited_rows)

    def cited_row(self, course: CourseShare) -> int:
        """Return the row of `cited` that holds a course's training sample."""
        position = np.searchsorted(self.survey.courses.ids, course.id)
        return self._cited_row(int(position))

    def _cited_row(self, position: int) -> int:
        row = cited_rows(self.model, self.survey.courses.numbers[position])
        return int(np.searchsorted(self._cited_rows, row))

    def measured(self, variables: list[int]) -> list[int]:
        return [position for position in variables if position in self.chart.readings]

    def telling(self, blend: Blend) -> list[int]:
        """Return the variables that drive a blend's contribution, then the markedly abnormal."""
        readings, measured = self.chart.readings, self.measured(blend.variables)
        way = 1 if blend.contributions[0].sum() >= 0 else -1
        pushing = sorted(measured, key=lambda position: -way * self.effects[position])
        most = DRIVERS[blend.organ is not None]
        drivers = [k for k in pushing[:most] if way * self.effects[k] >= LEAST_EFFECT]
        salient = sorted(measured, key=lambda position: -readings[position].salience)
        marked = [position for position in salient if readings[position].salience >= 1]
        chosen = list(dict.fromkeys(drivers + marked))
        return chosen + [k for k in pushing if k not in chosen][: max(0, 2 - len(chosen))]

    @cached_property
    def explanation(self) -> Explanation:
        found, readings = self.survey, self.chart.readings
        telling = [self.telling(blend) for blend in found.blends]
        organs = [
            OrganShare(
                name=blend.organ,
                contribution=blend.contributions[0].sum(),
                variables=[self.schema.variables[position].name for position in blend.variables],
                findings=[readings[position].finding() for position in own],
            )
            for blend, own in zip(found.blends, telling, strict=True)
            if blend.organ
        ]
        courses = [course for blend in found.blends for course in self._courses(blend)]
        named = sorted((k for own in telling for k in own), key=lambda k: -abs(self.effects[k]))
        return Explanation(
            stay_id=self.patient.stays["stay_id"][0],
            hours=self.chart.now,
            risk=self.model.risks(self.patient)[0],
            risk_unadjusted=logistic(found.logits - found.adjustment)[0],
            baseline=found.baseline,
            cohort=self._cohort(),
            organs=sorted(organs, key=lambda organ: -abs(organ.contribution)),
            courses=sorted(courses, key=lambda course: -abs(course.contribution)),
            findings=[readings[position].finding() for position in named],
            is_training_stay=self._is_training_stay(),
            unfamiliar_organs=self._unfamiliar_organs(),
        )

    def _courses(self, blend: Blend) -> list[CourseShare]:
        slots = [k for k, strength in enumerate(blend.strengths[0]) if strength or not blend.organ]
        if not slots:
            return []
        levels, shares = self._cited_levels, []
        for slot, closer in zip(slots, self._closer(blend, slots), strict=True):
            position = int(blend.courses[0, slot])
            row = self._cited_row(position)
            cited = self.model.card.cited[self._cited_rows[row]]
            words = describe_course(levels.row(row), self.schema, blend.variables)
            share = _share(self.survey.courses, position) | {
                "stay_id": cited.stay_id,
                "contribution": blend.contributions[0, slot],
                "description": f"the cited stay: {words}",
                "strength": blend.strengths[0, slot],
                "organ": blend.organ,
                "hours": cited.hours or self.cited.hours,
                "outcome": cited.label,
                "closer": closer,
            }
            shares.append(CourseShare.model_validate(share))
        return shares

    @cached_property
    def _cited_levels(self) -> Levels:
        return Levels.of(self.cited)

    @cached_property
    def _percentiles(self) -> tuple[np.ndarray, np.ndarray]:
        """Those of the patient and of the cited samples."""
        assert self.closeness
        cited = self.closeness.percentiles(quarter_levels(self.cited)[0])
        return self.closeness.percentiles(self.levels)[..., 0], cited

    def _closer(self, blend: Blend, slots: list[int]) -> list[float] | list[None]:
        measured = self.measured(blend.variables)
        if not self.closeness or not measured:
            return [None] * len(slots)
        patient, cited = self._percentiles
        rows = [self._cited_row(int(blend.courses[0, slot])) for slot in slots]
        return list(self.closeness.closer(patient, cited[..., rows], measured))

    def cohort_statics(self) -> dict[str, str]:
        """Describe the training stay that stands for the patient's cohort."""
        number = self.survey.cohorts.numbers[self.survey.cohort[0]]
        prototypes = self.model.prototypes
        row = prototypes.stay_rows[cited_rows(self.model, number)]
        return describe_patient(prototypes.stays.row(int(row), named=True), self.schema)

    def _cohort(self) -> Share:
        position = int(self.survey.cohort[0])
        statics = ", ".join(f"{name}: {text}" for name, text in self.cohort_statics().items())
        return Share(
            **_share(self.survey.cohorts, position),
            stay_id=self.model.stay_ids([self.survey.cohorts.numbers[position]])[0],
            contribution=self.survey.cohort_share[0],
            description=f"the cited stay: {statics}",
        )

    def _is_training_stay(self) -> bool:
        """Know a stay by its id and static values or, under another id, by its measurements."""
        peers = self.model.peers
        keys = peers.training_keys if peers else stay_keys(self.model.prototypes)
        known = peers.training_levels if peers else quarter_levels(self.model.prototypes)[0]
        is_distinct = self.chart.events.height >= DISTINCT
        is_copy = is_distinct and (known == self.levels).all(axis=(1, 2)).any()
        return bool(is_copy or stay_keys(self.patient)[0] in keys)

    def _unfamiliar_organs(self) -> list[str]:
        measured = {o: self.measured(own) for o, own in organ_variables(self.schema).items()}
        return [
            organ
            for organ, own in measured.items()
            if own
            and self.closeness
            and self.closeness.is_unfamiliar(self.levels[0], self._percentiles[0], own)
        ]

    def similar_outcomes(self, blend: Blend) -> Outcomes | None:
        """Return what became of the validation stays that are most alike in a blend's variables."""
        peers, measured = self.model.peers, self.measured(blend.variables)
        if not peers or not self.closeness or not measured:
            return None
        gaps = distances(self._percentiles[0], self._peer_percentiles, measured)
        return nearest_outcomes(peers, np.where(peers.measured[:, measured].any(1), gaps, np.inf))

    @cached_property
    def _peer_percentiles(self) -> np.ndarray:
        assert self.closeness and self.model.peers
        return self.closeness.percentiles(self.model.peers.levels)


@lru_cache(maxsize=1)
def _closeness_of(model: Model) -> Closeness:
    """Rank the training stays once, however many stays are explained."""
    assert model.peers
    return Closeness(model.peers.training_levels)


def _share(prototypes: Prototypes, position: int) -> dict[str, int]:
    without, with_outcome = prototypes.cases[position].tolist()
    counts = {"training_stays": without + with_outcome, "training_deaths": with_outcome}
    return {"id": int(prototypes.ids[position])} | counts
