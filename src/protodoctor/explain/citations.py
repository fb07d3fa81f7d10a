"""Whether the stays that a model cites are like the patient, beside stays of merely equal risk."""

from typing import NamedTuple

import numpy as np

from protodoctor.explain.closeness import Closeness
from protodoctor.explain.describe import Levels, named_variables
from protodoctor.explain.ranges import abnormality
from protodoctor.features.cohort import Cohort
from protodoctor.features.quarters import quarter_levels
from protodoctor.models.interface import Model
from protodoctor.models.peers import MOST_SAMPLES, draw
from protodoctor.models.prototype.organs import organ_variables

CANDIDATES = 2000  # training samples, among which one of equal risk is found
CLOSER, TRUE_FINDINGS = "Closer", "True findings"
EQUAL_RISK = ", for a stay of equal risk"


class Cited(NamedTuple):
    """Some samples, and for each patient the row of the one that it is compared with, or -1."""

    samples: Cohort
    rows: dict[str | None, np.ndarray]  # by organ, or under None for the whole stay


def equal_risk(model: Model, training: Cohort, patients: Cohort, like: Cited) -> Cited:
    """Return for each patient a training sample that has nothing in common but the risk."""
    candidates = draw(training, CANDIDATES)
    gaps = np.abs(model.logits(patients)[:, None] - model.logits(candidates))
    nearest = gaps.argmin(axis=1)
    return Cited(candidates, {o: np.where(own < 0, -1, nearest) for o, own in like.rows.items()})


def closer_shares(training: Cohort, patients: Cohort, cited: list[Cited]) -> list[dict[str, float]]:
    """Return, for each set of citations, the median patient's `closer` in each organ."""
    closeness = Closeness(quarter_levels(draw(training, MOST_SAMPLES))[0])
    levels, measured = quarter_levels(patients)
    own = closeness.percentiles(levels)
    theirs = [closeness.percentiles(quarter_levels(each.samples)[0]) for each in cited]
    organs = organ_variables(patients.schema)
    whole = {"whole stay": list(range(levels.shape[1]))} if None in cited[0].rows else {}
    medians = {}
    for part, variables in (organs | whole).items():
        rows = np.array([each.rows.get(part, each.rows.get(None)) for each in cited])
        shares = []
        for patient in np.flatnonzero(measured[:, variables].any(axis=1) & (rows >= 0).all(axis=0)):
            compared = [
                table[..., row] for table, row in zip(theirs, rows[:, patient], strict=True)
            ]
            seen = [position for position in variables if measured[patient, position]]
            shares.append(closeness.closer(own[..., patient], np.stack(compared, axis=2), seen))
        if shares:
            medians[part] = np.median(shares, axis=0)
    by_organ = [medians[organ] for organ in organs if organ in medians]
    medians = ({"median organ": np.median(by_organ, axis=0)} if by_organ else {}) | medians
    return [
        {f"{CLOSER}, {part}": float(values[k]) for part, values in medians.items()}
        for k in range(len(cited))
    ]


def true_findings(patients: Cohort, cited: Cited) -> dict[str, float]:
    """Return the share of the abnormalities in the citations' descriptions that the patient has."""
    schema, verdicts = patients.schema, []
    organs, every = organ_variables(schema), list(range(len(schema.variables)))
    theirs = Levels.of(cited.samples).late
    for patient, late in enumerate(Levels.of(patients).late):
        has = {abnormality(v, level) for v, level in zip(schema.variables, late, strict=True)}
        for organ, rows in cited.rows.items():
            if rows[patient] >= 0:
                levels = theirs[rows[patient]]
                named = named_variables(levels, schema, organs[organ] if organ else every)
                words = [abnormality(schema.variables[k], levels[k]) for k in named]
                verdicts += [word in has for word in words if word]
    return {TRUE_FINDINGS: float(np.mean(verdicts))} if verdicts else {}
