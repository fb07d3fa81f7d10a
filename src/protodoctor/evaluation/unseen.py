"""Choose the stays on which a model may be judged: those that its training never saw."""

import re
from typing import NamedTuple

import numpy as np
import polars as pl

from protodoctor.cohorts.splits import Split, assign
from protodoctor.core.errors import InputError
from protodoctor.core.origin import Origin
from protodoctor.evaluation.extracted import Extracted
from protodoctor.features.cohort import Cohort
from protodoctor.models.card import Card

STAYS = "stays and labels"  # the fingerprint that does not depend on the split
ONE_HOSPITAL = re.compile("mimic|physionet ?(2012|2019)", re.IGNORECASE)
UNKNOWN_SOURCE = "unknown"


class Unseen(NamedTuple):
    cohort: Cohort  # of the model's task and window, whatever the stays' parts
    parts: pl.Series | None  # each stay's part in the model's split, if these data trained it

    def part(self, name: str) -> Cohort:
        """Return one part of the model's own data, or all of any other data."""
        if self.parts is None:
            return self.cohort
        rows = np.flatnonzero(
            (self.parts == name).fill_null(False).to_numpy()[self.cohort.stay_rows]
        )
        if not len(rows):
            raise InputError(f"These data trained the model, and have no {name} stay to score.")
        return self.cohort.take(rows)


def unseen_stays(card: Card, data: Extracted) -> Unseen:
    """Cut the model's cohort from the data, and tell whether it is the one that trained it."""
    known = data.longest.identity
    cohort = data.cohort(card.task, card.hours, known.where)
    if known.origin.source not in (card.origin.source, UNKNOWN_SOURCE):
        return Unseen(cohort, None)
    try:
        own = (
            cohort if known.where == card.where else data.cohort(card.task, card.hours, card.where)
        )
    except InputError:  # no stay meets the model's condition
        return Unseen(cohort, None)
    if card.fingerprints and own.facts["format_version"] > 1:
        is_own = card.fingerprints[STAYS] == own.facts["fingerprints"][STAYS]
    else:  # format 1 has no fingerprint to compare, only the number of training stays
        parts = _parts(card, own, data)
        is_own = parts is not None and (parts == "train").sum() == card.training_stays
    if not is_own:
        return Unseen(cohort, None)
    parts = _parts(card, cohort, data)
    if parts is None:
        raise InputError(
            f"{data.name} holds the data that trained the model, but not its split, so the test "
            "stays are not known. Run `extract` again with split=official."
        )
    return Unseen(cohort, parts)


def _parts(card: Card, cohort: Cohort, data: Extracted) -> pl.Series | None:
    """Return each stay's part under the model's split, which depends on its patient alone."""
    if seeded := re.fullmatch(r"hash, seed (\d+)", card.origin.split):
        return assign(cohort.stays, Split(method="hash", seed=int(seeded[1])), [])
    if data.longest.identity.origin.split != card.origin.split:
        return None
    listed = pl.concat(ready.stays.select("subject_id", "split") for ready in data.cohorts)
    patients = cohort.stays.select("subject_id")
    return patients.join(listed.unique("subject_id"), "subject_id", "left", maintain_order="left")[
        "split"
    ]


def shared_patients(model: Origin, data: Origin) -> str | None:
    """Say why two data sets that are not the same may still have patients in common."""
    names = [origin.release or origin.title for origin in (model, data)]
    if data.source == UNKNOWN_SOURCE:
        cause = "The data's folder does not name its source"
    elif (model.source, model.title) == (data.source, data.title):
        cause = f"The model was trained on other stays of {names[1]}"
    elif all(ONE_HOSPITAL.search(f"{o.source} {o.title} {o.release}") for o in (model, data)):
        cause = f"{names[0]} and {names[1]} both draw on Beth Israel Deaconess Medical Center"
    else:
        return None
    return f"{cause}, so the two data sets may share patients, and the scores may be too good."
