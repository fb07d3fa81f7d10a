"""What the three prototype networks share: similarity, diversity and the demographic cohorts."""

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize, one_hot

from protodoctor.models.nn.network import Shape, Stays
from protodoctor.models.prototype.refit import refit

SHARPNESS = 5.0
MARGIN = 3.0
DIVERSITY_WEIGHT = 0.001
COHORT_WIDTH = 64
SOFT_TEMPERATURE = 0.02


def new_prototypes(count: int, width: int) -> nn.Parameter:
    """Return random prototypes that lie about the diversity margin apart."""
    return nn.Parameter(torch.randn(count, width) * MARGIN / (2 * width) ** 0.5)


def cosines(vectors: Tensor, prototypes: Tensor) -> Tensor:
    """Map (..., width) to (..., prototype)."""
    squared_length = torch.linalg.vecdot(vectors, vectors).clamp_min(1e-12)
    return vectors @ normalize(prototypes, dim=1).T * squared_length.rsqrt()[..., None]


def similarity(vectors: Tensor, prototypes: Tensor) -> Tensor:
    """Return ProtoDoctor's measure of likeness, between 0 and 1: (..., prototype)."""
    return (SHARPNESS * cosines(vectors, prototypes)).sigmoid()


def squared_distances(a: Tensor, b: Tensor) -> Tensor:
    """Return (row of a, row of b)."""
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
        if self.training:
            soft = ((SHARPNESS * closeness).sigmoid() / SOFT_TEMPERATURE).softmax(dim=1)
            return one_hot(closeness.argmax(dim=1), len(self.weight)) + (soft - soft.detach())
        # Prototypes that are one stay differ only by rounding, which must not decide between them.
        is_projected = self.stays.any()
        is_repeat = (self.stays[:, None] == self.stays).tril(-1).any(dim=1) & is_projected
        nearest = closeness.masked_fill(is_repeat, -torch.inf).argmax(dim=1)
        return one_hot(nearest, len(self.weight)).to(closeness.dtype)

    def penalty(self) -> Tensor:
        return DIVERSITY_WEIGHT * crowding(self.prototypes)

    @torch.no_grad()
    def project(self, training: Stays) -> None:
        """Replace each prototype by the training stay that is nearest to it."""
        embedded = self.embed(training.statics)
        nearest = cosines(embedded, self.prototypes).argmax(dim=0)
        self.prototypes.copy_(embedded[nearest])
        self.stays.copy_(training.ids[nearest])

    @torch.no_grad()
    def refit_with(self, output: nn.Linear, features: Tensor, training: Stays) -> None:
        """Fit output(features) + the cohort's weight to the training stays.

        This gives the baselines the refit that ProtoDoctor gets, so that the comparison is fair.
        """
        member = self(training.statics)
        weight, cohort, _ = refit(features, member, training.labels, interacts=False)
        output.weight.copy_(torch.from_numpy(weight))
        output.bias.zero_()
        self.weight.copy_(torch.from_numpy(cohort))
