"""Give the prototype baselines the refit that ProtoDoctor gets, so that the comparison is fair."""

import torch
from torch import Tensor, nn

from protodoctor.models.nn.network import Stays
from protodoctor.models.prototype.prototypes import Cohorts
from protodoctor.models.prototype.refit import refit


@torch.no_grad()
def refit_output(output: nn.Linear, features: Tensor, cohorts: Cohorts, training: Stays) -> None:
    """Fit output(features) + the cohort's weight to the training stays."""
    weight, cohort, _ = refit(features, cohorts(training.statics), training.labels, interacts=False)
    output.weight.copy_(torch.from_numpy(weight))
    output.bias.zero_()
    cohorts.weight.copy_(torch.from_numpy(cohort))
