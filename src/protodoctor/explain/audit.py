"""How far a prototype model's explanations can be trusted, measured on stays it has not seen."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import polars as pl
from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score

from protodoctor.explain.citations import (
    EQUAL_RISK,
    Cited,
    closer_shares,
    equal_risk,
    true_findings,
)
from protodoctor.explain.survey import can_explain, cited_rows, survey
from protodoctor.features.cohort import Cohort
from protodoctor.models.interface import Model
from protodoctor.models.peers import MOST_SAMPLES, draw

TOPS = (1, 3, 5)
COMPARED = 300  # test samples whose citations are measured
HIGH_RISK = 0.2  # of the test samples
CONTEXTS = {"charting_system": "charting system", "care_unit": "care unit"}
RAREST_COURSE = "Percent of stays led by the rarest course"
SAME_ORGAN = "Seeds name the same leading organ at high risk"
Measures = dict[str, float]


@dataclass(frozen=True)
class View:
    """What one seed says of some samples."""

    cited: dict[str | None, np.ndarray]  # by organ: the leading citation's number, or 0
    groups: np.ndarray  # the nearest course, or the leading organ
    contributions: np.ndarray | None = None  # sample, course or organ
    adjustment: np.ndarray | None = None  # what the cohort adds to the courses


def audit(seeds: list[Model], training: Cohort, test: Cohort) -> Measures:
    """Return means over the seeds of one model. A measure that does not apply is left out."""
    test = draw(test, MOST_SAMPLES)
    views = [_view(model, training, test) for model in seeds]
    rows = np.unique(np.linspace(0, len(test) - 1, COMPARED).astype(int))
    citations = _citations(seeds, views, training, test.take(rows), rows)
    each = [
        {"Prototypes": model.card.fitted["prototypes"]}
        | {"Different stays": model.card.fitted["different_stays"]}
        | cited
        | _completeness(view, test)
        for model, view, cited in zip(seeds, views, citations, strict=True)
    ]
    if len(seeds) > 1:
        risks = seeds[0].risks(test)
        is_high = risks >= np.quantile(risks, 1 - HIGH_RISK)
        each += [_agreement(one, other, is_high) for one, other in combinations(views, 2)]
    names = dict.fromkeys(name for measures in each for name in measures)
    return {name: float(np.mean([own[name] for own in each if name in own])) for name in names}


def _view(model: Model, training: Cohort, test: Cohort) -> View:
    if not can_explain(model):
        from protodoctor.explain.decomposition import match_prototypes  # it imports PyTorch

        numbers, contributions = match_prototypes(model, training, test)
        return View({None: numbers}, numbers, contributions)
    found = survey(model, test)
    numbers = np.r_[found.courses.numbers, 0]  # no course, which is -1, takes the last
    cited = {blend.organ: numbers[blend.strongest] for blend in found.blends}
    if found.by_organ:
        return View(cited, np.abs(found.totals).argmax(axis=1), found.totals, found.adjustment)
    return View(cited, found.nearest, found.blends[0].contributions, found.adjustment)


def _citations(
    seeds: list[Model], views: list[View], training: Cohort, patients: Cohort, rows: np.ndarray
) -> list[Measures]:
    """Measure each seed's citations, and stays of equal risk by the first seed."""
    cited = [
        Cited(
            model.prototypes,
            {o: np.where(n[rows], cited_rows(model, n[rows]), -1) for o, n in view.cited.items()},
        )
        for model, view in zip(seeds, views, strict=True)
    ]
    cited.append(equal_risk(seeds[0], training, patients, cited[0]))
    *own, chance = (
        closer | true_findings(patients, each)
        for closer, each in zip(closer_shares(training, patients, cited), cited, strict=True)
    )
    return [measures | {k + EQUAL_RISK: value for k, value in chance.items()} for measures in own]


def _completeness(view: View, test: Cohort) -> Measures:
    measures: Measures = {}
    shares = view.contributions
    if shares is not None:
        measures |= {f"Share of the top {top}": top_share(shares, top) for top in TOPS}
    if shares is not None and None in view.cited:
        leads = np.bincount(np.abs(shares).argmax(axis=1), minlength=shares.shape[1])
        measures[RAREST_COURSE] = 100 * leads.min() / len(shares)
    for column, words in CONTEXTS.items():
        context = test.stays[column].gather(test.stay_rows).cast(pl.String).fill_null("")
        if context.n_unique() > 1:
            tracking = adjusted_mutual_info_score(context.to_numpy(), view.groups)
            measures[f"Tracks the {words}"] = tracking
    return measures


def _agreement(one: View, other: View, is_high_risk: np.ndarray) -> Measures:
    measures = {
        "Seeds agree on who belongs together": adjusted_rand_score(one.groups, other.groups)
    }
    if None not in one.cited:
        measures[SAME_ORGAN] = np.mean((one.groups == other.groups)[is_high_risk])
    if one.adjustment is not None and other.adjustment is not None:
        both = one.adjustment * other.adjustment
        if both.any():
            agreement = np.mean(both[both != 0] > 0)
            measures["Seeds agree on the sign of the cohort's adjustment"] = agreement
    return measures


def top_share(contributions: np.ndarray, top: int) -> float:
    """Return the median, over stays, of the largest contributions' share of their absolute sum.

    >>> top_share(np.array([[1.0, -6.0, 3.0]]), 2)
    0.9
    """
    sizes = -np.sort(-np.abs(contributions), axis=1)
    return float(np.median(sizes[:, :top].sum(axis=1) / np.maximum(sizes.sum(axis=1), 1e-12)))
