"""Table B1: where the model weighs one course differently for two kinds of patient.

Each seed has its own courses and cohorts, so a statement is about things that all seeds share:
the stays of one course in the first seed, and a plain contrast such as men against women. Every
seed then says how much more that contrast matters in this course than in a typical one.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
import polars as pl

from protodoctor.core.schema import Schema
from protodoctor.explain.atlas import Atlas
from protodoctor.explain.survey import Survey

OLDER = 65  # years
FEWEST_STAYS = 20  # with the course, on each side of the contrast
SMALLEST_EFFECT = 0.2  # on the logit, in every seed
FALSE_ALARMS = 0.01  # the chance that the outcomes support any statement when none is true


@dataclass(frozen=True)
class Statement:
    course: str
    higher: str
    lower: str
    effects: list[float]  # by seed: the logit's gap in this course, less that in a typical course
    stays: list[int]  # of `higher` and `lower`
    positive: list[int]


def statements(atlas: Atlas, other_seeds: list[Survey]) -> list[Statement]:
    """Return what holds in every seed and in the training outcomes. One seed proves nothing."""
    if not other_seeds:
        return []
    surveys, training = [atlas.survey, *other_seeds], atlas.training
    has_outcome, nearest = training.labels > 0, atlas.survey.nearest
    groups: dict[str, np.ndarray] = {}
    for course in atlas.courses:  # courses that read the same are pooled
        words = atlas.words(course)
        groups[words] = groups.get(words, False) | (nearest == course.position)
    candidates = []
    for names, a, b in _contrasts(training.stays, training.schema):
        large = {
            d: g for d, g in groups.items() if min((g & a).sum(), (g & b).sum()) >= FEWEST_STAYS
        }
        if len(large) < 2:
            continue
        members = list(large.values())
        modelled = np.array([_modelled_gaps(survey, members, a, b) for survey in surveys])
        observed = _observed_scores(members, a, b, has_outcome)
        for words, group, gaps, z in zip(large, members, modelled.T, observed, strict=True):
            sign = 1 if z > 0 else -1
            sides = (group & a, group & b)[::sign]
            stays = [int(side.sum()) for side in sides]
            positive = [int((side & has_outcome).sum()) for side in sides]
            higher, lower = names[::sign]
            found = Statement(words, higher, lower, (sign * gaps).tolist(), stays, positive)
            candidates.append((abs(z), found))
    needed = NormalDist().inv_cdf(1 - FALSE_ALARMS / 2 / max(1, len(candidates)))
    kept = [s for z, s in candidates if z >= needed and min(s.effects) >= SMALLEST_EFFECT]
    return sorted(kept, key=lambda statement: -min(statement.effects))


def _contrasts(
    stays: pl.DataFrame, schema: Schema
) -> Iterator[tuple[tuple[str, str], np.ndarray, np.ndarray]]:
    if "age" in stays:
        age = stays["age"].to_numpy()
        yield (f"age {OLDER} or over", f"age under {OLDER}"), age >= OLDER, age < OLDER
    for static in schema.statics:
        codes = stays[static.name].to_numpy()
        members = {
            f"{static.name.replace('_', ' ')} {n}": codes == c for n, c in static.categories.items()
        }
        commonest = max(members, key=lambda name: members[name].sum(), default="")
        for name in (name for name in members if name != commonest):
            yield (name, commonest), members[name], members[commonest]


def _modelled_gaps(
    survey: Survey, groups: list[np.ndarray], a: np.ndarray, b: np.ndarray
) -> np.ndarray:
    """Return the adjustment's gap between a and b at each group's mean state, less the typical."""
    contrast = survey.adjustments[a].mean(axis=0) - survey.adjustments[b].mean(axis=0)
    gaps = np.array([survey.state[group].mean(axis=0) @ contrast for group in groups])
    return np.asarray(gaps - gaps[_typical(gaps, groups)])


def _observed_scores(
    groups: list[np.ndarray], a: np.ndarray, b: np.ndarray, has_outcome: np.ndarray
) -> np.ndarray:
    """Return how many standard errors each group's log odds ratio lies from the typical one."""
    cells = 0.5 + np.array(
        [
            [(g & side & fate).sum() for side in (a, b) for fate in (has_outcome, ~has_outcome)]
            for g in groups
        ]
    )
    log_odds, variance = np.log(cells) @ [1, -1, -1, 1], (1 / cells).sum(axis=1)
    typical = _typical(log_odds, groups)
    return np.asarray((log_odds - log_odds[typical]) / np.sqrt(variance + variance[typical]))


def _typical(values: np.ndarray, groups: list[np.ndarray]) -> int:
    """Return the group that holds the median stay, when groups are sorted by `values`."""
    order = np.argsort(values)
    reached = np.cumsum([groups[position].sum() for position in order])
    return int(order[np.searchsorted(reached, reached[-1] / 2)])
