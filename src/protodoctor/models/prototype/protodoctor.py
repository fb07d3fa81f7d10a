"""ProtoDoctor: the risks of the courses that a stay resembles, adjusted for its cohort."""

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize, one_hot

from protodoctor.models.nn._kernels.layout import from_lanes
from protodoctor.models.nn.dropout import uniform
from protodoctor.models.nn.layers import ChannelwiseRecurrent
from protodoctor.models.nn.network import Shape, Stays
from protodoctor.models.prototype.courses import CourseNetwork
from protodoctor.models.prototype.encoder import Encoder
from protodoctor.models.prototype.prototypes import (
    DIVERSITY_WEIGHT,
    SHARPNESS,
    Cohorts,
    cosines,
    crowding,
    hourly_cosines,
    new_prototypes,
)
from protodoctor.models.prototype.refit import refit

SPARSITY_WEIGHT = 0.5
ACTIVE_SHARE = 0.1  # of the courses that a stay should resemble
FORECAST_WEIGHT = 0.05
INTERACTION_WEIGHT = 0.001
CLUSTER_SAMPLE, CLUSTER_ROUNDS = 2000, 10


class ProtoDoctor(CourseNetwork):
    def __init__(
        self, shape: Shape, courses: int, cohorts: int, interaction: bool, prognostication: bool
    ) -> None:
        courses, cohorts = min(courses, shape.training_stays), min(cohorts, shape.training_stays)
        super().__init__(courses, cohorts)
        self.encoder = Encoder(shape)
        self.courses = new_prototypes(courses, self.encoder.width)
        self.course_weight = uniform(courses**-0.5, courses)
        self.cohorts = Cohorts(shape, cohorts)
        adjustments = torch.zeros(courses, cohorts)
        if interaction:
            self.interaction = nn.Parameter(adjustments)
        else:
            self.register_buffer("interaction", adjustments)
        self.forecast = (
            ChannelwiseRecurrent("lstm", [courses], courses) if prognostication else None
        )

    def states(self, grid: Tensor, last_only: bool) -> Tensor:
        """Return each hour's likeness to each course: (block, hour, course, lane)."""
        return (SHARPNESS * hourly_cosines(self.encoder(grid, last_only), self.courses)).sigmoid()

    def likeness(self, stays: Stays) -> Tensor:
        """Return the last hour's likeness to each course: (stay, course)."""
        return self.scan(stays, lambda b: from_lanes(self.states(b.grid, True)[:, 0], len(b)))

    def embed(self, stays: Stays) -> Tensor:
        """Return the last hour's encoding, which is what a projected course is."""
        return self.scan(stays, lambda b: from_lanes(self.encoder(b.grid, True)[:, 0], len(b)))

    def cohort(self, stays: Stays) -> Tensor:
        return self.scan(stays, lambda batch: self.cohorts(batch.statics)).argmax(dim=1)

    def cohort_parts(self) -> tuple[Tensor, Tensor]:
        return self.cohorts.weight, self.cohorts.stays

    def forward(self, grid: Tensor, statics: Tensor) -> tuple[Tensor, Tensor | float]:
        forecast = self.forecast if self.training else None
        states = self.states(grid, last_only=forecast is None)
        state, cohort = from_lanes(states[:, -1], len(grid)), self.cohorts(statics)
        logits = self.weigh(state, cohort)
        if not self.training:
            return logits, 0.0
        ideal = torch.zeros_like(state[0])
        ideal[-max(1, round(ACTIVE_SHARE * len(ideal))) :] = 1
        # The mean over courses: the paper's sum gives every stay the same state.
        penalty = SPARSITY_WEIGHT * (state.sort(dim=1).values - ideal).square().mean()
        penalty = penalty + DIVERSITY_WEIGHT * crowding(self.courses) + self.cohorts.penalty()
        penalty = penalty + INTERACTION_WEIGHT * self.interaction.abs().sum()
        if forecast is not None:
            missed = forecast(states[:, :-1]).squeeze(2) - states[:, 1:]
            penalty = (
                penalty + FORECAST_WEIGHT * from_lanes(missed.square().sum(2), len(grid)).mean()
            )
        return logits, penalty

    @torch.no_grad()
    def prepare(self, training: Stays) -> None:
        """Point the courses at the clusters of the training stays, by spherical k-means.

        Random prototypes all turn towards high or low risk. Projected, they then stand for a few
        kinds of stay, and a coma can be explained by a stay in shock.
        """
        sample = self.embed(training[torch.randperm(len(training))[:CLUSTER_SAMPLE]])
        directions = normalize(sample - sample.mean(dim=0), dim=1)
        centres = directions[torch.arange(len(self.courses)) % len(directions)]
        for _ in range(CLUSTER_ROUNDS):
            member = one_hot((directions @ centres.T).argmax(dim=1), len(centres)).to(centres.dtype)
            centres = normalize(member.T @ directions + 1e-3 * centres, dim=1)
        # Entries of about 0.5 turn slowly enough under Adam to keep their cluster.
        self.courses.copy_(centres * 0.5 * self.encoder.width**0.5)

    @torch.no_grad()
    def project(self, training: Stays) -> None:
        """Make every prototype a training stay, then fit the three sets of weights to those."""
        embedded = self.embed(training)
        nearest = cosines(embedded, self.courses).argmax(dim=0)
        self.courses.copy_(embedded[nearest])
        self.course_stays.copy_(training.ids[nearest])
        self.cohorts.project(training)
        state = (SHARPNESS * cosines(embedded, self.courses)).sigmoid()
        member = self.cohorts(training.statics)
        cohort = member.argmax(dim=1)
        fits = refit(state, member, training.labels, self.interaction.requires_grad)
        weights = self.course_weight, self.cohorts.weight, self.interaction
        for weight, fitted in zip(weights, fits, strict=True):
            weight.copy_(torch.from_numpy(fitted))
        self.mean_state.copy_(state.mean(dim=0))
        self.count_cases(state, cohort, training.labels)
