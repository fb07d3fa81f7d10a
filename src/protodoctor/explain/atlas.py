"""Which stays belong to each of a model's courses and cohorts, and what they were like."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from protodoctor.explain.closeness import wilson_interval
from protodoctor.explain.describe import Levels, course_words, describe_course, named_variables
from protodoctor.explain.survey import Prototypes, cited_rows, survey
from protodoctor.features.cohort import Cohort
from protodoctor.models.interface import Model
from protodoctor.models.peers import draw

MOST_SAMPLES = 40_000  # of the training part, and of the rest
BANDS = 6  # of severity, in each of which an organ's largest course is chosen


@dataclass(frozen=True)
class Group:
    """A prototype and the samples that are nearest to it."""

    position: int  # among the model's courses, or its cohorts
    id: int
    cited: int  # its row in `model.prototypes`
    rows: np.ndarray  # of the training samples
    patients: int
    positive: int
    held_out: tuple[int, int]  # the validation and test samples with the outcome, and all of them
    contribution: float  # its training samples' mean, of their organ or their whole stay
    organ: str | None = None


class Atlas:
    def __init__(self, model: Model, cohort: Cohort, fewest: int) -> None:
        """A group's median is of at least `fewest` values, so that it is no single patient's."""
        self.model, self.schema, self.fewest = model, cohort.schema, fewest
        self.training = draw(cohort.part("train"), MOST_SAMPLES)
        others = np.sort(np.r_[cohort.rows("val"), cohort.rows("test")])
        held_out = draw(cohort.take(others), MOST_SAMPLES)
        self.survey, unseen = survey(model, self.training), survey(model, held_out)
        self._held_out_labels = held_out.labels
        self.variables = {blend.organ: blend.variables for blend in self.survey.blends}
        self.courses: list[Group] = []
        self._medians: dict[str | None, Levels] = {}
        levels, count = Levels.of(self.training), len(self.survey.courses.ids)
        for blend, other, totals in zip(
            self.survey.blends, unseen.blends, self.survey.totals.T, strict=True
        ):
            members = blend.strongest, other.strongest
            self.courses += self._groups(self.survey.courses, *members, totals, blend.organ)
            self._medians[blend.organ] = levels.medians(members[0], count, fewest)
        members = self.survey.cohort, unseen.cohort
        self.cohorts = self._groups(self.survey.cohorts, *members, self.survey.cohort_share, None)

    def _groups(
        self,
        prototypes: Prototypes,
        training: np.ndarray,
        held_out: np.ndarray,
        contributions: np.ndarray,
        organ: str | None,
    ) -> list[Group]:
        """Order groups by the least rate that their outcomes support, so small ones do not lead."""
        labels, patients, groups = self.training.labels, self.training.patients, []
        cited = cited_rows(self.model, prototypes.numbers)
        for position in np.unique(training[training >= 0]).tolist():
            rows, unseen = np.flatnonzero(training == position), held_out == position
            group = Group(
                position=position,
                id=int(prototypes.ids[position]),
                cited=int(cited[position]),
                rows=rows,
                patients=len(np.unique(patients[rows])),
                positive=int(labels[rows].sum()),
                held_out=(int(self._held_out_labels[unseen].sum()), int(unseen.sum())),
                contribution=float(contributions[rows].mean()),
                organ=organ,
            )
            groups.append(group)
        return sorted(groups, key=lambda own: -wilson_interval(own.positive, len(own.rows))[0])

    def chosen(self, organ: str | None) -> list[Group]:
        """Return the courses that are large enough to show: of an organ, a few of each severity."""
        large = [c for c in self.courses if c.organ == organ and c.patients >= self.fewest]
        if organ is None or not large:
            return large
        sizes = [course.contribution for course in large]
        bands = np.digitize(sizes, np.linspace(min(sizes), max(sizes), BANDS + 1)[1:-1])
        by_size = sorted(zip(bands, large, strict=True), key=lambda pair: pair[1].patients)
        return sorted(dict(by_size).values(), key=lambda course: -course.contribution)

    def typical(self, course: Group) -> str:
        """Describe the medians of a course's training samples."""
        medians = self._medians[course.organ].row(course.position)
        return describe_course(medians, self.schema, self.variables[course.organ])

    def words(self, course: Group) -> str:
        """Name those medians' abnormalities, without values."""
        late = self._medians[course.organ].late[course.position]
        return course_words(late, self.schema, self.variables[course.organ])

    def named(self, course: Group) -> list[int]:
        """Return the variables that `typical` names."""
        late = self._medians[course.organ].late[course.position]
        return named_variables(late, self.schema, self.variables[course.organ])

    def itself(self, course: Group) -> str:
        """Describe the cited stay, in the words that an explanation has for it."""
        levels = self._cited_levels.row(course.cited)
        return describe_course(levels, self.schema, self.variables[course.organ])

    @cached_property
    def _cited_levels(self) -> Levels:
        return Levels.of(self.model.prototypes)
