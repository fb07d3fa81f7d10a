"""Write any stay as a blend of ProtoDoctor+'s courses, and fit the courses' weights."""

import torch
from torch import Tensor
from torch.nn.functional import one_hot

from protodoctor.models.prototype import landmarks

RIDGE, INTERACTION_RIDGE = 0.1, 2.5


def blend(places: Tensor, courses: Tensor, reach: float) -> Tensor:
    """Return (stay, course): the sparsemax of the negative squared distances over `reach`."""
    scores = -(places[:, None].double() - courses.double()).square().sum(dim=2) / reach
    ranks = torch.arange(1, len(courses) + 1, device=places.device)
    floors = (scores.sort(dim=1, descending=True).values.cumsum(dim=1) - 1) / ranks
    return (scores - floors.amax(dim=1, keepdim=True)).clamp_min(0)


def medoids(points: Tensor, count: int, weights: Tensor) -> Tensor:
    """Return the rows that `landmarks.medoids` chooses, on the points' device."""
    rows, sizes = (tensor.cpu().double().numpy() for tensor in (points, weights))
    return torch.from_numpy(landmarks.medoids(rows, count, sizes)).to(points.device)


def fit_weights(
    state: Tensor, cohorts: Tensor, targets: Tensor, count: int
) -> tuple[Tensor, Tensor, Tensor]:
    """Return course weights, cohort weights and their interaction, by ridge regression.

    `cohorts` and `targets` are (pairing, stay). In each cohort, the mean blend weighs nothing.
    """
    rows, member = state.repeat(len(targets), 1), one_hot(cohorts.flatten(), count).double()
    targets, mean = targets.flatten().double(), state.mean(dim=0)

    def ridge(x: Tensor, y: Tensor, penalty: float) -> Tensor:
        identity = torch.eye(x.shape[1], device=x.device)
        return torch.linalg.solve(x.T @ x + penalty * identity, x.T @ y)

    both = torch.cat([rows, member], dim=1)
    main = ridge(both, targets - targets.mean(), RIDGE)
    left = targets - targets.mean() - both @ main
    course, cohort = main.split([len(mean), count])
    interaction = torch.stack(
        [ridge(rows[own], left[own], INTERACTION_RIDGE) for own in member.T.bool()], dim=1
    )
    cohort = targets.mean() + cohort + mean @ (course[:, None] + interaction)
    return (
        (course - mean @ course).float(),
        cohort.float(),
        (interaction - mean @ interaction).float(),
    )
