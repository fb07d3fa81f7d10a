"""A reconstruction of PahNet (Xie et al., Sensors 2024), whose code is not public."""

import torch
from torch import Tensor, nn

from protodoctor.models.nn.dropout import uniform
from protodoctor.models.nn.layers import ChannelwiseRecurrent, Linear
from protodoctor.models.nn.network import Network, Shape, Stays
from protodoctor.models.prototype.prototypes import (
    Cohorts,
    crowding,
    new_prototypes,
    squared_distances,
)

UNITS = 64
CLUSTER_WEIGHT, EVIDENCE_WEIGHT, DIVERSITY_WEIGHT, SPARSITY_WEIGHT = 0.01, 0.1, 0.01, 1e-3
PROJECT_EVERY = 4  # epochs


class PahNet(Network):
    """The logit is a weighted sum of a stay's likeness to whole prototype stays."""

    stays: Tensor  # the id of the training stay that each prototype is
    scale: Tensor  # of squared distances

    def __init__(self, shape: Shape, prototypes: int, cohorts: int) -> None:
        super().__init__()
        count = min(prototypes, shape.training_stays)
        self.recurrent = ChannelwiseRecurrent("lstm", [shape.columns], UNITS, directions=2)
        self.hour_key = Linear(2 * UNITS, UNITS)
        self.hour_query = uniform(UNITS**-0.5, UNITS, 1)
        self.prototypes = new_prototypes(count, 2 * UNITS)
        self.output = nn.Linear(count, 1)
        self.cohorts = Cohorts(shape, cohorts)
        self.register_buffer("stays", torch.zeros(count, dtype=torch.int64))
        self.register_buffer("scale", torch.ones(()))

    def encode(self, grid: Tensor) -> Tensor:
        """Average the LSTM's states over the hours, by attention: (stay, width)."""
        h = self.recurrent(grid)  # stay, hour, width
        shares = (self.hour_key(h).tanh() @ self.hour_query).softmax(dim=1)  # stay, hour, 1
        return (shares.mT @ h).squeeze(1)

    def embed(self, stays: Stays) -> Tensor:
        return self.scan(stays, lambda batch: self.encode(batch.grid))

    @torch.no_grad()
    def likeness(self, stays: Stays) -> Tensor:
        return (-squared_distances(self.embed(stays), self.prototypes) / self.scale).exp()

    def forward(self, grid: Tensor, statics: Tensor) -> tuple[Tensor, Tensor | float]:
        distances = squared_distances(self.encode(grid), self.prototypes)  # stay, prototype
        logits = self.output((-distances / self.scale).exp()).squeeze(1)
        logits = logits + self.cohorts(statics) @ self.cohorts.weight
        if not self.training:
            return logits, 0.0
        return logits, (
            CLUSTER_WEIGHT * distances.min(dim=1).values.mean()
            + EVIDENCE_WEIGHT * distances.min(dim=0).values.mean()
            + DIVERSITY_WEIGHT * crowding(self.prototypes, margin=1)
            + SPARSITY_WEIGHT * self.output.weight.abs().sum()
            + self.cohorts.penalty()
        )

    @torch.no_grad()
    def prepare(self, training: Stays) -> None:
        """Start from stays of both outcomes in equal shares, at the scale of their distances."""
        prevalence = training.labels.mean()
        chances = torch.where(training.labels > 0, 1 - prevalence, prevalence)
        embedded = self.embed(training)
        self.prototypes.copy_(embedded[torch.multinomial(chances, len(self.prototypes))])
        self.scale.copy_(squared_distances(embedded, self.prototypes).median().clamp_min(1e-6))

    def after_epoch(self, epoch: int, training: Stays) -> None:
        if epoch % PROJECT_EVERY == 0:
            self._project_courses(training)

    def project(self, training: Stays) -> None:
        self._project_courses(training)
        self.cohorts.project(training)
        self.cohorts.refit_with(self.output, self.likeness(training), training)

    @torch.no_grad()
    def _project_courses(self, training: Stays) -> None:
        embedded = self.embed(training)
        nearest = squared_distances(embedded, self.prototypes).argmin(dim=0)
        self.prototypes.copy_(embedded[nearest])
        self.stays.copy_(training.ids[nearest])

    def prototype_stays(self) -> Tensor:
        return self.stays
