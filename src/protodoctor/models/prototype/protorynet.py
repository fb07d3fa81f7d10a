"""ProtoryNet (Hong, Wang and Baek, JMLR 2023) with hours in the place of sentences."""

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from protodoctor.models.nn._kernels.layout import from_lanes
from protodoctor.models.nn.dropout import Dropout
from protodoctor.models.nn.layers import ChannelwiseRecurrent
from protodoctor.models.nn.network import Network, Shape, Stays
from protodoctor.models.prototype.baseline_head import refit_output
from protodoctor.models.prototype.encoder import Encoder
from protodoctor.models.prototype.prototypes import Cohorts, cosines, hourly_cosines, new_prototypes

UNITS = 128
CLOSENESS_WEIGHT, DIVERSITY_WEIGHT = 1e-4, 0.01
MEDOID_SAMPLE, MEDOID_ROUNDS = 2000, 10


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
        """Return squared distances: (block, hour, prototype, lane)."""
        return 2 - 2 * hourly_cosines(self.encoder(grid), self.prototypes)

    def hourly_likeness(self, stays: Stays) -> Tensor:
        """Return (stay, hour, prototype)."""
        distances = self.scan(stays, lambda b: from_lanes(self.distances(b.grid), len(b)))
        return (-self.sharpness * distances).exp()

    def likeness(self, stays: Stays) -> Tensor:
        return self.hourly_likeness(stays)[:, -1]

    def follow(self, distances: Tensor, stays: int) -> Tensor:
        """Return the LSTM's last state, (stay, unit), after each hour's nearest prototype."""
        least, nearest = distances.min(dim=2, keepdim=True)
        sparse = torch.zeros_like(distances).scatter(2, nearest, (-self.sharpness * least).exp())
        return from_lanes(self.trajectory(sparse, last_only=True).flatten(1, 3), stays)

    def forward(self, grid: Tensor, statics: Tensor) -> tuple[Tensor, Tensor | float]:
        distances = self.distances(grid)
        final = self.follow(distances, len(grid))
        logits = self.output(self.dropout(final)).squeeze(1)
        logits = logits + self.cohorts(statics) @ self.cohorts.weight
        if not self.training:
            return logits, 0.0
        closeness = from_lanes(distances.min(dim=1).values, len(grid)).sum(dim=1).mean()
        apart = 2 - 2 * cosines(self.prototypes, self.prototypes)
        nearest_pair = (apart + 4 * torch.eye(len(apart), device=apart.device)).min()
        penalty = CLOSENESS_WEIGHT * closeness + DIVERSITY_WEIGHT * (0.5 - nearest_pair).sigmoid()
        return logits, penalty + self.cohorts.penalty()

    def embed(self, stays: Stays) -> Tensor:
        """Return (stay, hour, width)."""
        return self.scan(stays, lambda batch: from_lanes(self.encoder(batch.grid), len(batch)))

    @torch.no_grad()
    def prepare(self, training: Stays) -> None:
        """Start the prototypes at medoids of a sample of training hours."""
        hours = self.embed(training[torch.randperm(len(training))[:256]]).flatten(0, 1)
        hours = hours[torch.randperm(len(hours))[:MEDOID_SAMPLE]]
        alike = cosines(hours, hours)
        medoids = torch.arange(len(self.prototypes), device=hours.device)
        for _ in range(MEDOID_ROUNDS):
            member = torch.eye(len(medoids), device=hours.device)[alike[:, medoids].argmax(dim=1)]
            medoids = (alike @ member).masked_fill(member == 0, -torch.inf).argmax(dim=0)
        self.prototypes.copy_(normalize(hours[medoids], dim=1))

    @torch.no_grad()
    def project(self, training: Stays) -> None:
        self.eval()
        least, hour = zip(
            *(from_lanes(self.distances(b.grid), len(b)).min(dim=1) for b in training.batches()),
            strict=True,
        )
        row, each = torch.cat(least).argmin(dim=0), torch.arange(len(self.prototypes))
        self.hours.copy_(torch.cat(hour)[row, each])
        self.stays.copy_(training.ids[row])
        self.prototypes.copy_(normalize(self.embed(training[row])[each, self.hours], dim=1))
        self.cohorts.project(training)
        final = self.scan(training, lambda b: self.follow(self.distances(b.grid), len(b)))
        refit_output(self.output, final, self.cohorts, training)

    def prototype_stays(self) -> Tensor:
        return self.stays
