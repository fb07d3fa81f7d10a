"""An explanation as `explain` writes it to JSON, and as the API returns it."""

from protodoctor.core.schema import Record
from protodoctor.features.cohort import StayId

NOTICE = "This is a research tool and not a medical device."


class Finding(Record):
    """One of the patient's own measurements, with words for it and for how it came about."""

    variable: str
    value: float
    hours: float
    text: str


class Share(Record):
    """A prototype's part in one prediction. `stay_id` is the training stay that it is."""

    id: int
    stay_id: StayId
    contribution: float  # to the logit
    description: str  # of the cited stay, never of the patient
    training_stays: int  # that are nearest to it
    training_deaths: int  # those of them that had the outcome, whatever it is


class CourseShare(Share):
    strength: float
    organ: str | None  # None where a course stands for the whole stay
    hours: int  # at which the cited stay was in this state
    outcome: int | None  # of the cited stay
    closer: float | None  # the share of training stays that are more like the patient


class OrganShare(Record):
    name: str
    contribution: float  # the sum of its courses'
    variables: list[str]
    findings: list[Finding]  # none if nothing was measured, and then the organ adds 0


class Hour(Record):
    """The parts of an hourly risk at one hour. With the baseline they add up to its logit."""

    hours: int
    risk: float
    alarm: bool
    cohort: float  # the static values and the hour
    organs: dict[str, float]


class Change(Record):
    """How far an organ's contribution has moved since an earlier hour, and by what."""

    organ: str
    since: int
    contribution: float
    variables: list[str]
    text: str


class Explanation(Record):
    """baseline + cohort.contribution + the courses' contributions = logit(risk)."""

    stay_id: StayId
    hours: int
    risk: float
    risk_unadjusted: float  # without the course-by-cohort adjustment
    baseline: float
    cohort: Share
    organs: list[OrganShare]  # the largest contribution first; empty unless the model adds organs
    courses: list[CourseShare]  # likewise
    findings: list[Finding]  # of all organs, those that bear most on the risk first
    is_training_stay: bool
    unfamiliar_organs: list[str]  # in which no training stay is close to the patient
    history: list[Hour] = []  # of an hourly model: each hour so far
    changes: list[Change] = []  # likewise: the organs that have just moved, the most first
    notice: str = NOTICE

    @property
    def best_match(self) -> CourseShare:
        """The strongest course, of the leading organ if the model adds organs."""
        leading = next((organ.name for organ in self.organs if organ.findings), None)
        own = [course for course in self.courses if course.organ == leading]
        return max(own, key=lambda course: course.strength)
