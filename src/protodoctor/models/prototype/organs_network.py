"""A small network for each organ, and one for the patient's static values.

    logit = cohort(statics) + the sum over organs of scale(statics) * score(the organ's trends)

The equations use only what NumPy and PyTorch spell alike, so predicting needs no PyTorch.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np

from protodoctor.core.schema import Schema
from protodoctor.models.prototype.ranks import NORMAL_SCORES, PERCENTILES

RAMPS = 12  # of each static value, so that its effect can bend anywhere
INDICATOR_EMPHASIS = 0.3  # a category's normal score is large where it is rare


class Examples(NamedTuple):
    """Ranked samples with their outcomes."""

    trends: np.ndarray  # sample, variable, trend
    statics: np.ndarray
    labels: np.ndarray
    patients: int  # how many different ones


class Layout(NamedTuple):
    """Which inputs may reach which outputs."""

    members: Any  # organ, variable: 1 where the variable belongs to the organ
    scaling: Any  # static: 1 where it may scale the organs' scores
    emphasis: Any  # static, 1 + RAMPS: a factor on each of `static_inputs`

    @classmethod
    def of(cls, schema: Schema, organs: dict[str, list[int]], static_knots: np.ndarray) -> Self:
        positions = np.arange(len(schema.variables))
        members = [np.isin(positions, own) for own in organs.values()]
        # A variable's first value scales nothing, or its organ would change the others' parts.
        free = [not s.first_of for s in schema.statics for _ in s.categories or [0]]
        scaling = np.r_[free, np.ones(len(static_knots) - len(free))]
        emphasis = np.ones((len(static_knots), 1 + RAMPS))
        emphasis[np.isin(static_knots, (0, 1)).all(axis=1)] = [INDICATOR_EMPHASIS] + [0] * RAMPS
        return cls(*(np.array(own, np.float32) for own in (members, scaling, emphasis)))


class Terms(NamedTuple):
    scores: Any  # sample, organ
    scales: Any  # sample, organ
    cohort: Any  # sample

    @property
    def logits(self) -> Any:
        return self.cohort + (self.scales * self.scores).sum(1)


def _silu(x: np.ndarray) -> np.ndarray:
    half = 0.5 * x
    return np.asarray(half + half * np.tanh(half))


def static_inputs(ranks: np.ndarray) -> np.ndarray:
    """Return (sample, static, 1 + RAMPS): the normal score, then ramps over slices of ranks."""
    ramps = (RAMPS * PERCENTILES[:, None] - np.arange(RAMPS)).clip(0, 1) - 0.5
    return np.asarray(np.c_[NORMAL_SCORES, ramps].astype(np.float32)[ranks])


def network_terms(
    weights: dict[str, Any],
    layout: Layout,
    trends: Any,
    statics: Any,
    silu: Callable[[Any], Any] = _silu,
) -> Terms:
    """Take normal scores as (variable, sample, trend), and `static_inputs`."""
    variables, samples = trends.shape[:2]
    units = silu(trends @ weights["first"] + weights["first_bias"])
    offered = (units @ weights["join"]).reshape(variables, -1)
    joined = (layout.members @ offered).reshape(len(layout.members), samples, -1)
    # The first column reaches the score directly, and the others through one more layer.
    hidden = silu(joined[..., 1:] + weights["join_bias"])
    scores = (joined[..., :1] + hidden @ weights["score"])[..., 0].T

    def patient(values: Any) -> Any:
        return silu(values.reshape(samples, -1) @ weights["statics"] + weights["statics_bias"])

    statics = statics * layout.emphasis
    scales = 1 + patient(statics * layout.scaling[:, None]) @ weights["scale"]
    cohort = patient(statics) @ weights["cohort"] + weights["bias"]
    # Scores are measured from their mean, so that several networks' terms can be averaged.
    return Terms(scores - weights["mean_score"], scales, cohort + scales @ weights["mean_score"])


def mean_terms(
    networks: dict[str, np.ndarray], layout: Layout, trends: np.ndarray, statics: np.ndarray
) -> Terms:
    """Average the networks whose weights are stacked in `networks`, on ranked inputs."""
    inputs = NORMAL_SCORES[trends.swapaxes(0, 1)], static_inputs(statics)
    each = [
        network_terms({name: stack[number] for name, stack in networks.items()}, layout, *inputs)
        for number in range(len(networks["bias"]))
    ]
    return Terms(*(np.mean(term, axis=0) for term in zip(*each, strict=True)))
