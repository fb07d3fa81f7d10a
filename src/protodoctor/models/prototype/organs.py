"""protodoctor-organs: the log odds add up over organs, and real stays stand for each organ.

1. A scorer learns a score for each organ from that organ's trends alone. The patient's static
   values scale it, which is ProtoDoctor's course-by-cohort effect.
2. For each organ, some training samples are chosen as its courses.
3. A patient's organ score is replaced by a blend of the scores of the three nearest courses.
   So the cited stays make the prediction, and do not merely illustrate it.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from protodoctor.core.concepts import ORGANS
from protodoctor.core.schema import Schema
from protodoctor.features.cohort import Cohort
from protodoctor.features.details import details
from protodoctor.features.hourly import HourlyCohort
from protodoctor.features.quarters import quarter_levels
from protodoctor.metrics.calibration import calibration
from protodoctor.models.interface import Arrays, Model, Workspace, logistic
from protodoctor.models.prototype import ranks
from protodoctor.models.prototype.landmarks import CITED, medoids, nearest_blend, trusted_slope
from protodoctor.models.prototype.organs_courses import Courses, Points
from protodoctor.models.prototype.organs_network import Examples, Layout, Terms, static_inputs
from protodoctor.models.prototype.organs_scorer import Effort, Scorer


@dataclass(frozen=True)
class OrganParts:
    """baseline + cohort + the sum of a sample's contributions = its log odds."""

    baseline: float
    cohort: np.ndarray  # sample
    scales: np.ndarray  # sample, organ: how much more the organ counts in this kind of patient
    courses: np.ndarray  # sample, organ, cited: positions among the organ's courses, nearest first
    strengths: np.ndarray  # likewise. They add up to 1, or are 0 where nothing was measured
    unscaled: np.ndarray  # likewise: the contributions in a patient whose scale is 1

    @property
    def contributions(self) -> np.ndarray:
        return np.asarray(self.unscaled * self.scales[..., None])

    @property
    def logits(self) -> np.ndarray:
        return np.asarray(self.baseline + self.cohort + self.contributions.sum(axis=(1, 2)))


def organ_variables(schema: Schema) -> dict[str, list[int]]:
    """Return the positions of each organ's variables, for the organs that have any."""
    organs = [variable.organ or "other" for variable in schema.variables]
    return {
        organ: [position for position, own in enumerate(organs) if own == organ]
        for organ in dict.fromkeys([*ORGANS, *organs])
        if organ in organs
    }


def _trends(cohort: Cohort) -> np.ndarray:
    """Return the cohort's trends and, for a window, the details that its hourly grid hides."""
    if isinstance(cohort, HourlyCohort):
        return cohort.trends
    return np.concatenate([cohort.trends, details(cohort)], axis=2)


class OrganModel(Model):
    scorer: Scorer
    courses: dict[str, Courses]  # of the organs that some training sample has measured
    tables: Arrays  # the knots of the ranks, the cohorts, and the last calibration

    @property
    def organs(self) -> dict[str, list[int]]:
        return organ_variables(self.card.description)

    def fit(self, training: Cohort, validation: Cohort, workspace: Workspace) -> None:
        trends, (levels, measured) = _trends(training), quarter_levels(training)
        self.tables = {
            "trend_knots": ranks.learn_knots(trends),
            "static_knots": ranks.learn_knots(training.statics),
            "level_knots": ranks.learn_knots(levels),
        }
        examples, watched = self._examples(training), self._examples(validation)
        layout = Layout.of(training.schema, self.organs, self.tables["static_knots"])
        # A trend that is never missing is a count, which is 0 for an unmeasured variable.
        blank = np.where(np.isnan(trends).any(axis=(0, 1)), np.nan, 0)
        blank = self._rank_trends(blank + np.zeros_like(trends[:1]))[0]
        effort, seed = Effort(**self.settings), self.card.recipe.seed
        self.scorer = Scorer.fit(examples, watched, layout, blank, effort, seed)
        terms = self.scorer.terms(examples.trends, examples.statics)
        self.courses = {
            organ: Courses.choose(points, training.labels, self.settings["courses"])
            for organ, points in self._points(terms, levels, measured).items()
            if len(points.rows)
        }
        self._choose_cohorts(training)
        self._calibrate(self._blend(terms, levels, measured), training, validation)
        numbers = [number for own in self.courses.values() for number in own.numbers.tolist()]
        self.cite(training, numbers + self.tables["cohort_numbers"].tolist())
        stays = len(set(self.stay_ids(numbers)))
        self.card.fitted |= {"prototypes": len(numbers), "different_stays": stays}

    def _rank_trends(self, trends: np.ndarray) -> np.ndarray:
        return ranks.rank_trends(trends, self.tables["trend_knots"])

    def _rank_statics(self, cohort: Cohort) -> np.ndarray:
        return ranks.rank(cohort.statics, self.tables["static_knots"])

    def _examples(self, cohort: Cohort) -> Examples:
        trends, statics = self._rank_trends(_trends(cohort)), self._rank_statics(cohort)
        return Examples(trends, statics, cohort.labels, len(np.unique(cohort.patients)))

    def _points(self, terms: Terms, levels: np.ndarray, measured: np.ndarray) -> dict[str, Points]:
        ranked = ranks.rank(levels, self.tables["level_knots"])
        return {
            organ: Points.of(ranks.PERCENTILES[ranked[:, own]], measured[:, own], scores)
            for (organ, own), scores in zip(self.organs.items(), terms.scores.T, strict=True)
        }

    def _blend(self, terms: Terms, levels: np.ndarray, measured: np.ndarray) -> OrganParts:
        """Replace each organ's score by the blend of its courses'. An unmeasured organ adds 0."""
        shape = *terms.scores.shape, CITED
        nearest, strengths, scores = np.zeros(shape, np.int64), np.zeros(shape), np.zeros(shape)
        cohort = terms.cohort.astype(np.float64)
        for position, (organ, points) in enumerate(self._points(terms, levels, measured).items()):
            if organ in self.courses:
                courses = self.courses[organ]
                found, shares = courses.blend(points)
                cell = points.rows, position, slice(found.shape[1])
                nearest[cell], strengths[cell], scores[cell] = found, shares, courses.scores[found]
                cohort += terms.scales[:, position] * courses.usual
        return OrganParts(0, cohort, terms.scales, nearest, strengths, strengths * scores)

    def _calibrate(self, raw: OrganParts, training: Cohort, validation: Cohort) -> None:
        """Scale the log odds as the validation stays ask, then match the training stays' rate."""
        self.tables["calibration"] = np.array([raw.cohort.mean(), 1, raw.cohort.mean()])
        events = len(np.unique(validation.patients[validation.labels == 1]))
        slope = trusted_slope(validation.labels, logistic(self.logits(validation)), events)
        risks = logistic(slope * (raw.logits - raw.cohort.mean()))
        baseline = calibration(training.labels, risks)["calibration_intercept"] or 0
        self.tables["calibration"][1:] = slope, baseline

    def _choose_cohorts(self, training: Cohort) -> None:
        """Group the patients by their static values. The groups describe, and decide no risk."""
        places = self._cohort_places(training)
        chosen = medoids(places, self.settings["cohorts"])
        cases = np.zeros((len(chosen), 2), np.int64)
        self.tables |= {"cohorts": places[chosen], "cohort_numbers": chosen + 1}
        np.add.at(cases, (self.cohorts_of(training), training.labels), 1)
        self.tables["cohort_cases"] = cases

    def _cohort_places(self, cohort: Cohort) -> np.ndarray:
        return np.asarray(static_inputs(self._rank_statics(cohort))[..., 0])

    def cohorts_of(self, cohort: Cohort) -> np.ndarray:
        """Return the group of like patients that each sample belongs to."""
        return nearest_blend(self._cohort_places(cohort), self.tables["cohorts"])[0][:, 0]

    def terms(self, cohort: Cohort) -> Terms:
        """Return the scorer's own terms, before courses replace its scores."""
        return self.scorer.terms(self._rank_trends(_trends(cohort)), self._rank_statics(cohort))

    def _parts(self, cohort: Cohort, slope: float, intercept: float) -> OrganParts:
        raw = self._blend(self.terms(cohort), *quarter_levels(cohort))
        mean_cohort, own_slope, baseline = self.tables["calibration"]
        return OrganParts(
            baseline=float(slope * baseline + intercept),
            cohort=slope * own_slope * (raw.cohort - mean_cohort),
            scales=raw.scales,
            courses=raw.courses,
            strengths=raw.strengths,
            unscaled=slope * own_slope * raw.unscaled,
        )

    def logits(self, cohort: Cohort) -> np.ndarray:
        return self._parts(cohort, 1, 0).logits

    def other_risks(self, cohort: Cohort) -> Arrays:
        mean_cohort, slope, baseline = self.tables["calibration"]
        logits = [self.terms(own).logits - mean_cohort for own in cohort.batches()]
        shift = baseline + self.card.calibration.intercept
        return {"risk_unprojected": logistic(slope * np.concatenate(logits) + shift)}

    def parts(self, cohort: Cohort) -> OrganParts:
        """Return the parts of the log odds of `risks`, so under the card's calibration."""
        return self._parts(cohort, self.card.calibration.slope, self.card.calibration.intercept)

    def organ_contributions(self, cohort: Cohort) -> Arrays:
        """Return, by organ, what it adds to each sample's log odds."""
        return dict(zip(self.organs, self.parts(cohort).contributions.sum(axis=2).T, strict=True))

    def weights(self) -> Arrays:
        groups = {"tables": self.tables, **self.scorer.groups()}
        groups |= {f"courses of {organ}": own._asdict() for organ, own in self.courses.items()}
        return {
            f"{group}/{name}": np.ascontiguousarray(array)
            for group, arrays in groups.items()
            for name, array in arrays.items()
        }

    def restore(self, weights: Arrays) -> None:
        groups: dict[str, dict[str, Any]] = {}
        for key, array in weights.items():
            group, _, name = key.rpartition("/")
            groups.setdefault(group, {})[name] = array
        self.tables, self.scorer = groups["tables"], Scorer.from_groups(groups)
        stored = {organ: groups.get(f"courses of {organ}") for organ in self.organs}
        self.courses = {organ: Courses(**arrays) for organ, arrays in stored.items() if arrays}
