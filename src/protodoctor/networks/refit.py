"""Fit ProtoDoctor's last layer again after projection has moved its prototypes."""

import numpy as np
import torch
from torch import Tensor

# A weak pull towards the trained weights. Without it, prototypes that are nearly twins get huge
# weights of opposite sign, and a cohort with no deaths gets an endless one.
ANCHOR = 1e-3


def refit(
    state: Tensor,
    cohort: Tensor,
    labels: Tensor,
    course_weight: Tensor,
    cohort_weight: Tensor,
    interaction: Tensor | None,
    sparsity: float,
) -> None:
    """Minimise cross-entropy + sparsity * sum |interaction|, changing the weights in place."""
    # Imported here, so that predicting does not pay for it.
    from scipy.optimize import minimize
    from scipy.special import expit

    s, y = (tensor.double().cpu().numpy() for tensor in (state, labels))
    courses, cohorts = len(course_weight), len(cohort_weight)
    member = np.eye(cohorts)[cohort.cpu().numpy()]
    # The interaction is the difference of two non-negative parts, which makes |.| smooth.
    parts = [] if interaction is None else [interaction.relu(), (-interaction).relu()]
    pieces = [course_weight, cohort_weight, *parts]
    start = torch.cat([piece.flatten() for piece in pieces]).double().cpu().numpy()
    free = courses + cohorts

    def adjustments(w: np.ndarray) -> np.ndarray:
        positive, negative = w[free:].reshape(2, courses, cohorts)
        return np.asarray(positive - negative)

    def objective(w: np.ndarray) -> tuple[float, np.ndarray]:
        logits = s @ w[:courses] + member @ w[courses:free]
        if parts:
            logits += ((s @ adjustments(w)) * member).sum(axis=1)
        residual = (expit(logits) - y) / len(y)
        gradient = [residual @ s, residual @ member]
        if parts:
            slope = (s.T @ (member * residual[:, None])).ravel()
            gradient += [sparsity + slope, sparsity - slope]
        loss = np.mean(np.logaddexp(0, logits) - y * logits) + sparsity * w[free:].sum()
        loss += ANCHOR / 2 * np.sum((w - start) ** 2)
        return float(loss), np.concatenate(gradient) + ANCHOR * (w - start)

    bounds = [(None if n < free else 0, None) for n in range(len(start))]
    best = minimize(objective, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    course_weight.copy_(torch.from_numpy(best[:courses]))
    cohort_weight.copy_(torch.from_numpy(best[courses:free]))
    if interaction is not None:
        interaction.copy_(torch.from_numpy(adjustments(best)))
