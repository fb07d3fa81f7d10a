"""Newton's method for many small logistic regressions at once, with or without an L1 penalty.

Calibration and feature selection both use it. Coefficient 0 is never penalised.
"""

import numpy as np

from protodoctor.core.errors import NotConvergedError

MOST_SWEEPS, MOST_STEPS, MOST_HALVINGS = 100, 100, 30
ROUNDING = 1e-6  # of an objective in single precision
SETTLED = 2e-3  # Newton's next step is about the square of this


def _risks(logits: np.ndarray) -> np.ndarray:
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * logits))


def fit_regressions(
    x: np.ndarray,
    y: np.ndarray,
    start: np.ndarray,
    penalty: float = 0,
    offset: np.ndarray | float = 0,
    settled: float = SETTLED,
    counts: np.ndarray | int = 1,
) -> np.ndarray:
    """Fit (model, column, row) from `start`, (model, column). `offset` adds to the log odds.

    Where a row stands for `counts` samples, `y` is the number of them that have the outcome.
    """

    def evaluate(point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the risks, (model, 1, row), and each model's objective."""
        logits = point[:, None].astype(x.dtype) @ x + offset
        losses = counts * (np.log1p(np.exp(-np.abs(logits))) + logits.clip(min=0)) - y * logits
        total = losses.sum(axis=(1, 2), dtype=float) + penalty * np.abs(point[:, 1:]).sum(axis=1)
        return _risks(logits), total

    point, (risks, objective) = start, evaluate(start)
    for _ in range(MOST_STEPS):
        hessian = (x * (counts * risks * (1 - risks))) @ x.transpose(0, 2, 1)
        gradient = x @ (counts * risks - y).astype(x.dtype).transpose(0, 2, 1)
        if penalty:
            step = _descend(hessian, gradient[..., 0], point, penalty) - point
        else:
            step = -np.linalg.solve(hessian, gradient)[..., 0]
        longest = np.abs(step).max(axis=1, keepdims=True)
        step = step / np.maximum(1, longest)  # a long step would leave the quadratic model
        if longest.max() < settled:
            return np.asarray(point + step)
        # A rare, extreme value can make a step overshoot, and the next one come all the way back.
        for _ in range(MOST_HALVINGS):
            risks, after = evaluate(point + step)
            overshoots = after > objective * (1 + ROUNDING)
            if not overshoots.any():
                break
            step[overshoots] /= 2
        point, objective = point + step, after
    raise NotConvergedError("A logistic regression did not converge.")


def screen_additions(
    x: np.ndarray, candidates: np.ndarray, y: np.ndarray, fit: np.ndarray, penalty: float
) -> np.ndarray:
    """Add each row of `candidates` to the model `fit` of x, (column, row), and take one step."""
    risks = _risks(fit.astype(np.float32) @ x)
    weights, size = risks * (1 - risks), len(x)
    hessian = np.empty((len(candidates), size + 1, size + 1))
    hessian[:, :size, :size] = (x * weights) @ x.T
    hessian[:, size, :size] = hessian[:, :size, size] = candidates @ (x * weights).T
    hessian[:, size, size] = np.einsum("cn,cn,n->c", candidates, candidates, weights)
    gradient = np.column_stack(
        [np.tile(x @ (risks - y), (len(candidates), 1)), candidates @ (risks - y)]
    )
    return _descend(hessian, gradient, np.tile(np.r_[fit, 0], (len(candidates), 1)), penalty)


def _descend(
    hessian: np.ndarray, gradient: np.ndarray, start: np.ndarray, penalty: float
) -> np.ndarray:
    """Minimise each model's quadratic loss + penalty x |coefficients|, a coordinate at a time."""
    hessian = hessian.transpose(1, 2, 0).astype(float, order="C")  # the models last
    slope, point = (array.T.astype(float, order="C") for array in (gradient, start))
    curvature = np.einsum("kkm->km", hessian) + 1e-9
    for _ in range(MOST_SWEEPS):
        before = point.copy()
        for k in range(len(point)):
            pull = point[k] * curvature[k] - slope[k]
            if k:
                pull -= np.minimum(np.maximum(pull, -penalty), penalty)
            moved = pull / curvature[k]
            slope += hessian[k] * (moved - point[k])
            point[k] = moved
        if np.abs(point - before).max() < SETTLED / 10:
            break
    return np.asarray(point.T)
