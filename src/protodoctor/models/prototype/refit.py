"""Fit ProtoDoctor's last layer again after projection has moved its prototypes."""

import numpy as np
from torch import Tensor

from protodoctor.core.errors import NotConvergedError

# Real stays resemble each other far more than they resemble learned prototypes, so projection
# squeezes the states. They are fitted at this sd, lest the penalties wipe out their weights.
SPREAD = 0.25
# Without a weak ridge, prototypes that are nearly twins get huge weights of opposite sign, and a
# cohort without the outcome gets an endless one.
RIDGE = 1e-3
SPARSITY = 3e-4


def refit(
    state: Tensor, member: Tensor, labels: Tensor, interacts: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Minimise cross-entropy + SPARSITY * sum |interaction|, which is zero unless it `interacts`.

    `member` is one-hot (stay, cohort). Return the course weights, cohort weights and interaction.
    """
    # Imported here, so that predicting does not pay for it.
    from scipy.optimize import minimize
    from scipy.special import expit

    raw, c, y = (tensor.double().cpu().numpy() for tensor in (state, member, labels))
    mean, stretch = raw.mean(axis=0), SPREAD / np.maximum(raw.std(axis=0), 0.02)
    s, courses, cohorts = (raw - mean) * stretch, raw.shape[1], c.shape[1]
    free, base = courses + cohorts, np.log(y.mean() / (1 - y.mean()))
    bound = None if interacts else 0.0

    def unpack(w: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        # The interaction is the difference of two non-negative parts, which makes |.| smooth.
        positive, negative = w[free:].reshape(2, courses, cohorts)
        return w[:courses], base + w[courses:free], positive - negative

    def objective(w: np.ndarray) -> tuple[float, np.ndarray]:
        course, cohort, interaction = unpack(w)
        logits = ((s @ (course[:, None] + interaction) + cohort) * c).sum(axis=1)
        residuals = c * ((expit(logits) - y) / len(y))[:, None]
        slopes = s.T @ residuals
        loss = np.mean(np.logaddexp(0, logits) - y * logits) + SPARSITY * w[free:].sum()
        gradient = np.r_[
            slopes.sum(axis=1),
            residuals.sum(axis=0),
            SPARSITY + slopes.ravel(),
            SPARSITY - slopes.ravel(),
        ]
        return float(loss + RIDGE / 2 * w @ w), gradient + RIDGE * w

    bounds = [(None, None)] * free + [(0.0, bound)] * (2 * courses * cohorts)
    best = minimize(objective, np.zeros(len(bounds)), jac=True, method="L-BFGS-B", bounds=bounds)
    if not best.success:
        raise NotConvergedError(
            f"ProtoDoctor's last layer did not converge after projection ({best.message}). "
            "Train it with another seed, or with fewer courses."
        )
    course, cohort, interaction = unpack(best.x)
    course, interaction = course * stretch, interaction * stretch[:, None]
    return course, cohort - mean @ (course[:, None] + interaction), interaction
