"""ProtoDoctor: the risks of the courses that a stay resembles, adjusted for its cohort.

h_t    = encoder(grid)                             each hour's encoding
s_t[k] = sigmoid(5 cos(h_t, p_k))                  its likeness to course k
c      = the nearest cohort prototype, one-hot
logit  = (W_course + dW c) . s_T + W_cohort . c    where T is the last hour
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize, one_hot

from protodoctor.models.nn.dropout import uniform
from protodoctor.models.nn.layers import ChannelwiseRecurrent
from protodoctor.models.nn.network import Shape, Stays
from protodoctor.models.prototype.courses import CourseNetwork
from protodoctor.models.prototype.encoder import Encoder
from protodoctor.models.prototype.prototypes import (
    DIVERSITY_WEIGHT,
    Cohorts,
    cosines,
    crowding,
    new_prototypes,
    similarity,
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

    def forward(self, grid: Tensor, statics: Tensor) -> tuple[Tensor, Tensor | float]:
        forecasts = self.training and self.forecast is not None  # nothing else reads earlier hours
        h = self.encoder(grid, last_only=not forecasts)  # stay, hour, width
        s = similarity(h, self.courses)  # stay, hour, course
        c = self.cohorts(statics)  # stay, cohort
        logits = self.weigh(s[:, -1], c)
        return logits, self.penalty(s) if self.training else 0.0

    def penalty(self, s: Tensor) -> Tensor:
        """Return the terms of the loss beside the cross-entropy, for (stay, hour, course)."""
        diversity = DIVERSITY_WEIGHT * crowding(self.courses) + self.cohorts.penalty()  # L_d
        ideal = s.new_zeros(len(self.courses))
        ideal[-max(1, round(ACTIVE_SHARE * len(ideal))) :] = 1
        # L_s is the mean over courses: the paper's sum gives every stay the same state.
        sparsity = SPARSITY_WEIGHT * (s[:, -1].sort(dim=1).values - ideal).square().mean()
        total = diversity + sparsity + INTERACTION_WEIGHT * self.interaction.abs().sum()
        if self.forecast is None or s.shape[1] == 1:
            return total
        missed = self.forecast(s[:, :-1]) - s[:, 1:]  # L_p: each state from the earlier ones
        return total + FORECAST_WEIGHT * missed.square().sum(dim=2).mean()

    def embed(self, stays: Stays) -> Tensor:
        """Return the last hour's encoding, which is what a projected course is: (stay, width)."""
        return self.scan(stays, lambda batch: self.encoder(batch.grid, last_only=True).squeeze(1))

    def likeness(self, stays: Stays) -> Tensor:
        """Return the last hour's likeness to each course: (stay, course)."""
        return self.scan(stays, lambda batch: similarity(self.embed(batch), self.courses))

    def cohort(self, stays: Stays) -> Tensor:
        return self.scan(stays, lambda batch: self.cohorts(batch.statics)).argmax(dim=1)

    def cohort_parts(self) -> tuple[Tensor, Tensor]:
        return self.cohorts.weight, self.cohorts.stays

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
        state = similarity(embedded, self.courses)
        member = self.cohorts(training.statics)
        fits = refit(state, member, training.labels, self.interaction.requires_grad)
        weights = self.course_weight, self.cohorts.weight, self.interaction
        for weight, fitted in zip(weights, fits, strict=True):
            weight.copy_(torch.from_numpy(fitted))
        self.mean_state.copy_(state.mean(dim=0))
        self.count_cases(state, member.argmax(dim=1), training.labels)
