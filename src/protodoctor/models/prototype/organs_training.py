"""Train one of protodoctor-organs' networks. Only this file of that model needs PyTorch."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, silu

from protodoctor.models.prototype.organs_network import (
    RAMPS,
    Examples,
    Layout,
    network_terms,
    static_inputs,
)
from protodoctor.models.prototype.ranks import NORMAL_SCORES

UNITS, JOINED, PATIENT_UNITS = 12, 16, 32
LEARNING_RATE, WARM_STEPS, WEIGHT_DECAY = 0.005, 20, 0.1
FEWEST_STEPS = 40  # of an epoch, so that a small cohort is learned too
DROP_TRENDS = 0.4  # times the noise
DROP_VARIABLES, DROP_ORGANS = 0.08, 0.02  # as if never measured, as in another hospital
DRAWS = 4096  # of the noise, which is drawn once and reused
# The penalties are divided by the number of patients, as a prior would be.
INPUT_PENALTY = 1.6  # on each input's weights as a group, so that most inputs go unread
SCALE_PENALTY = 8.0  # on how far each organ's scale strays from 1
KNEE = 0.3  # beyond this, that penalty grows only in a straight line, so large effects survive


def train_network(
    examples: Examples,
    layout: Layout,
    blank: np.ndarray,
    epochs: int,
    batch: int,
    noise: float,
    seed: int,
) -> dict[str, np.ndarray]:
    """Return the weights. `blank` holds the ranked trends of a stay with no measurement."""
    random = np.random.default_rng(seed)
    weights = _initial_weights(examples, layout, random)
    decayed = [w for name, w in weights.items() if w.requires_grad and "bias" not in name]
    biases = [w for name, w in weights.items() if "bias" in name]
    groups: list[dict[str, Any]] = [{"params": decayed}, {"params": biases, "weight_decay": 0}]
    optimiser = torch.optim.AdamW(groups, weight_decay=WEIGHT_DECAY, fused=True)
    keep, add = _disturbances(layout, blank, DRAWS + batch, noise, random)
    tensor_layout = Layout(*map(torch.from_numpy, layout))

    def inputs(rows: np.ndarray) -> tuple[Tensor, Tensor]:
        trends = NORMAL_SCORES.take(examples.trends[rows].swapaxes(0, 1))
        return torch.from_numpy(trends), torch.from_numpy(static_inputs(examples.statics[rows]))

    count = len(examples.labels)
    steps = epochs * max(FEWEST_STEPS, count // batch)
    order = [random.permutation(count) for _ in range(math.ceil(steps * batch / count))]
    for step, rows in enumerate(np.concatenate(order)[: steps * batch].reshape(steps, batch)):
        for group in optimiser.param_groups:
            group["lr"] = LEARNING_RATE * min((step + 1) / WARM_STEPS, 1 - step / steps)
        trends, statics = inputs(rows)
        first = random.integers(DRAWS)
        trends = trends * keep[:, first : first + batch] + add[:, first : first + batch]
        terms = network_terms(weights, tensor_layout, trends, statics, silu)
        labels = torch.from_numpy(examples.labels[rows]).float()
        read = sum(_sizes(weights[name].square().sum(-1)) for name in ("first", "statics"))
        strayed = _sizes(KNEE**2 + (terms.scales - 1).square().mean(0))
        penalty = INPUT_PENALTY * read + SCALE_PENALTY * strayed
        loss = binary_cross_entropy_with_logits(terms.logits, labels) + penalty / examples.patients
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    with torch.no_grad():
        terms = network_terms(weights, tensor_layout, *inputs(order[0][:DRAWS]), silu)
        weights["mean_score"] = terms.scores.mean(0)
    return {name: weight.detach().numpy() for name, weight in weights.items()}


def _sizes(squares: Tensor) -> Tensor:
    return (squares + 1e-6).sqrt().sum()


def _initial_weights(
    examples: Examples, layout: Layout, random: np.random.Generator
) -> dict[str, Tensor]:
    organs, (variables, trends) = len(layout.members), examples.trends.shape[1:]
    statics = len(layout.scaling)

    def uniform(bound: float, *shape: int) -> np.ndarray:
        return random.uniform(-bound, bound, shape)

    direct = uniform(0.01, variables, UNITS, 1)
    joined = uniform((4 * UNITS) ** -0.5, variables, UNITS, JOINED)
    straight = np.zeros((statics, 1 + RAMPS, PATIENT_UNITS))  # the ramps begin unused
    straight[:, 0] = uniform(0.6, statics, PATIENT_UNITS)
    rate = (examples.labels.sum() + 0.5) / (len(examples.labels) + 1)
    initial = {
        "first": uniform(1.8 * trends**-0.5, variables, trends, UNITS),
        "first_bias": uniform(0.9, variables, 1, UNITS),
        "join": np.concatenate([direct, joined], axis=2),
        "join_bias": uniform(0.5, organs, 1, JOINED),
        "score": uniform(0.02, organs, JOINED, 1),
        "statics": straight.reshape(-1, PATIENT_UNITS),
        "statics_bias": uniform(1, PATIENT_UNITS),
        "scale": uniform(0.01, PATIENT_UNITS, organs),
        "cohort": uniform(0.01, PATIENT_UNITS),
        "bias": np.log([rate / (1 - rate)]),
    }
    weights = {
        name: torch.tensor(array, dtype=torch.float32, requires_grad=True)
        for name, array in initial.items()
    }
    return weights | {"mean_score": torch.zeros(organs)}


def _disturbances(
    layout: Layout, blank: np.ndarray, draws: int, noise: float, random: np.random.Generator
) -> tuple[Tensor, Tensor]:
    """Return a factor and a term, both (variable, draw, trend), that blur and hide the inputs."""
    shape = len(blank), draws, blank.shape[1]
    hidden_organs = random.random((len(layout.members), draws)) < DROP_ORGANS
    hidden = (random.random(shape[:2]) < DROP_VARIABLES) | (layout.members.T @ hidden_organs > 0)
    dropped = DROP_TRENDS * min(noise, 1)
    keep = (random.random(shape, np.float32) >= dropped) & ~hidden[..., None]
    add = noise * random.standard_normal(shape, np.float32)
    add += hidden[..., None] * NORMAL_SCORES[blank][:, None]
    return torch.from_numpy(keep) / (1 - dropped), torch.from_numpy(add)
