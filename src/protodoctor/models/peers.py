"""The stays that an explanation compares a patient with. No risk depends on them."""

import hashlib
from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np

from protodoctor.features.cohort import Cohort
from protodoctor.features.quarters import quarter_levels

MOST_SAMPLES = 12_000  # of each part: a larger one is represented by a random draw


class Peers(NamedTuple):
    """Training samples say what is close. Validation samples say what became of similar stays."""

    training_keys: np.ndarray  # of every training stay, from `stay_keys`
    training_rate: np.ndarray  # (1,): the share of training samples with the outcome
    training_levels: np.ndarray  # sample, variable, quarter
    levels: np.ndarray  # from here on, of the validation samples
    measured: np.ndarray
    logits: np.ndarray  # the model's, before the card's calibration
    labels: np.ndarray
    patients: np.ndarray

    @classmethod
    def gather(
        cls, training: Cohort, validation: Cohort, logits: Callable[[Cohort], np.ndarray]
    ) -> Self:
        watched = draw(validation, MOST_SAMPLES)
        levels, measured = quarter_levels(watched)
        return cls(
            training_keys=stay_keys(training),
            training_rate=np.array([training.labels.mean()]),
            training_levels=quarter_levels(draw(training, MOST_SAMPLES))[0],
            levels=levels,
            measured=measured,
            logits=logits(watched),
            labels=watched.labels,
            patients=watched.patients,
        )


def draw(cohort: Cohort, most: int) -> Cohort:
    """Return the cohort, or `most` of its samples, which are the same on every call."""
    if len(cohort) <= most:
        return cohort
    return cohort.take(np.sort(np.random.default_rng(0).choice(len(cohort), most, replace=False)))


def stay_keys(cohort: Cohort) -> np.ndarray:
    """Hash each stay's id and static values. An id alone may be another hospital's too."""
    names = [static.name for static in cohort.schema.charted_statics]
    rows = cohort.stays.select("stay_id", *names).iter_rows()
    digests = [hashlib.sha256(",".join(map(str, row)).encode()).digest()[:8] for row in rows]
    return np.frombuffer(b"".join(digests), "<u8")
