"""ProtoryNet (Hong, Wang and Baek, JMLR 2023) with hours in the place of sentences."""

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize, one_hot

from protodoctor.models.nn.dropout import Dropout
from protodoctor.models.nn.layers import ChannelwiseRecurrent
from protodoctor.models.nn.network import Network, Shape, Stays
from protodoctor.models.prototype.encoder import Encoder
from protodoctor.models.prototype.prototypes import Cohorts, cosines, new_prototypes

UNITS = 128
CLOSENESS_WEIGHT, DIVERSITY_WEIGHT = 1e-4, 0.01
MEDOID_STAYS, MEDOID_HOURS, MEDOID_ROUNDS = 256, 2000, 10


class ProtoryNet(Network):
    """An LSTM reads which prototype each hour is nearest to. Vectors have unit length."""

    stays: Tensor
    hours: Tensor

    def __init__(self, shape: Shape, prototypes: int, cohorts: int, sharpness: float) -> None:
        super().__init__()
        count, self.sharpness = min(prototypes, shape.training_stays), sharpness
        self.encoder = Encoder(shape)
        self.prototypes = new_prototypes(count, self.encoder.width)
        self.trajectory = ChannelwiseRecurrent("lstm", [count], UNITS)
        self.dropout = Dropout(0.5)
        self.output = nn.Linear(UNITS, 1)
        self.cohorts = Cohorts(shape, cohorts)
        for name in ("stays", "hours"):  # of the training hour that each prototype is
            self.register_buffer(name, torch.zeros(count, dtype=torch.int64))

    def distances(self, grid: Tensor) -> Tensor:
        """Return squared distances: (stay, hour, prototype)."""
        return 2 - 2 * cosines(self.encoder(grid), self.prototypes)

    def hourly_likeness(self, stays: Stays) -> Tensor:
        """Return (stay, hour, prototype)."""
        distances = self.scan(stays, lambda batch: self.distances(batch.grid))
        return (-self.sharpness * distances).exp()

    def likeness(self, stays: Stays) -> Tensor:
        return self.hourly_likeness(stays)[:, -1]

    def follow(self, distances: Tensor) -> Tensor:
        """Return the LSTM's last state, (stay, unit), after each hour's nearest prototype."""
        least, nearest = distances.min(dim=2, keepdim=True)
        sparse = torch.zeros_like(distances).scatter(2, nearest, (-self.sharpness * least).exp())
        return self.trajectory.last(sparse)

    def forward(self, grid: Tensor, statics: Tensor) -> tuple[Tensor, Tensor | float]:
        distances = self.distances(grid)
        logits = self.output(self.dropout(self.follow(distances))).squeeze(1)
        logits = logits + self.cohorts(statics) @ self.cohorts.weight
        if not self.training:
            return logits, 0.0
        # Each prototype should be near some hour of each stay, and far from the other prototypes.
        closeness = distances.min(dim=1).values.sum(dim=1).mean()
        apart = 2 - 2 * cosines(self.prototypes, self.prototypes)
        nearest_pair = apart.fill_diagonal_(4).min()  # no two unit vectors are further apart
        penalty = CLOSENESS_WEIGHT * closeness + DIVERSITY_WEIGHT * (0.5 - nearest_pair).sigmoid()
        return logits, penalty + self.cohorts.penalty()

    def embed(self, stays: Stays) -> Tensor:
        """Return (stay, hour, width)."""
        return self.scan(stays, lambda batch: self.encoder(batch.grid))

    @torch.no_grad()
    def prepare(self, training: Stays) -> None:
        """Start the prototypes at medoids of a sample of training hours."""
        hours = self.embed(training[torch.randperm(len(training))[:MEDOID_STAYS]]).flatten(0, 1)
        hours = hours[torch.randperm(len(hours))[:MEDOID_HOURS]]
        alike = cosines(hours, hours)
        medoids = torch.arange(len(self.prototypes), device=hours.device)
        for _ in range(MEDOID_ROUNDS):
            member = one_hot(alike[:, medoids].argmax(dim=1), len(medoids)).to(alike.dtype)
            medoids = (alike @ member).masked_fill(member == 0, -torch.inf).argmax(dim=0)
        self.prototypes.copy_(normalize(hours[medoids], dim=1))

    @torch.no_grad()
    def project(self, training: Stays) -> None:
        """Make every prototype an hour of a training stay, then fit the last layer to those."""
        least = self.scan(training, lambda batch: self.distances(batch.grid).amin(dim=1))
        nearest = training[least.argmin(dim=0)]  # one stay for each prototype
        each = torch.arange(len(nearest), device=least.device)
        self.stays.copy_(nearest.ids)
        self.hours.copy_(self.distances(nearest.grid)[each, :, each].argmin(dim=1))
        self.prototypes.copy_(normalize(self.embed(nearest)[each, self.hours], dim=1))
        self.cohorts.project(training)
        final = self.scan(training, lambda batch: self.follow(self.distances(batch.grid)))
        self.cohorts.refit_with(self.output, final, training)

    def prototype_stays(self) -> Tensor:
        return self.stays
