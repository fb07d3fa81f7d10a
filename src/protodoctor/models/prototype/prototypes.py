"""What the three prototype networks share: similarity, diversity and the demographic cohorts."""

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize, one_hot

from protodoctor.models.nn.layers import linear
from protodoctor.models.nn.network import Shape, Stays

SHARPNESS = 5.0
MARGIN = 3.0
DIVERSITY_WEIGHT = 0.001
COHORT_WIDTH = 64
SOFT_TEMPERATURE = 0.02


def new_prototypes(count: int, width: int) -> nn.Parameter:
    """Return random prototypes that lie about the diversity margin apart."""
    return nn.Parameter(torch.randn(count, width) * MARGIN / (2 * width) ** 0.5)


def cosines(vectors: Tensor, prototypes: Tensor) -> Tensor:
    """Return (vector, prototype)."""
    return normalize(vectors, dim=1) @ normalize(prototypes, dim=1).T


def hourly_cosines(encoded: Tensor, prototypes: Tensor) -> Tensor:
    """Map (block, hour, width, lane) to (block, hour, prototype, lane)."""
    squared = linear(encoded.square(), torch.ones_like(prototypes[:1].T))
    return linear(encoded, normalize(prototypes, dim=1).T) * squared.clamp_min(1e-12).rsqrt()


def squared_distances(a: Tensor, b: Tensor) -> Tensor:
    return (a.square().sum(1, keepdim=True) + b.square().sum(1) - 2 * a @ b.T).clamp_min(0)


def crowding(prototypes: Tensor, margin: float = MARGIN) -> Tensor:
    """Sum, over pairs, the square of how far they fall short of the margin."""
    distances = (squared_distances(prototypes, prototypes) + 1e-6).sqrt()
    return (margin - distances).relu().square().triu(1).sum()


class Cohorts(nn.Module):
    """Assigns each stay to one of a few demographic prototypes, each with its own logit."""

    stays: Tensor

    def __init__(self, shape: Shape, count: int) -> None:
        super().__init__()
        count = min(count, shape.training_stays)
        self.embed = nn.Sequential(nn.Linear(shape.statics, COHORT_WIDTH), nn.Tanh())
        self.prototypes = new_prototypes(count, COHORT_WIDTH)
        self.weight = nn.Parameter(torch.zeros(count))
        self.register_buffer("stays", torch.zeros(count, dtype=torch.int64))

    def forward(self, statics: Tensor) -> Tensor:
        """Return one-hot (stay, cohort). Its gradient is that of a soft choice."""
        closeness = cosines(self.embed(statics), self.prototypes)
        if not self.training:
            # Twins differ only by rounding, which must not decide between them.
            twin = (self.stays[:, None] == self.stays).tril(-1).any(1) & self.stays.any()
            closeness = closeness.masked_fill(twin, -2)
        chosen = one_hot(closeness.argmax(dim=1), len(self.weight)).to(closeness.dtype)
        if not self.training:
            return chosen
        soft = ((SHARPNESS * closeness).sigmoid() / SOFT_TEMPERATURE).softmax(dim=1)
        return chosen + (soft - soft.detach())

    def penalty(self) -> Tensor:
        return DIVERSITY_WEIGHT * crowding(self.prototypes)

    @torch.no_grad()
    def project(self, training: Stays) -> None:
        embedded = self.embed(training.statics)
        nearest = cosines(embedded, self.prototypes).argmax(dim=0)
        self.prototypes.copy_(embedded[nearest])
        self.stays.copy_(training.ids[nearest])
