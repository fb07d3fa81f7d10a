"""IGANN's hidden layer, and the Newton step that gives each round's output weights."""

import numpy as np
from scipy.linalg import cho_factor, cho_solve, inv
from scipy.sparse import block_diag, eye_array
from scipy.sparse.linalg import LinearOperator, cg

from protodoctor.core.errors import NotConvergedError

UNITS = 10  # a feature, in each round
BLOCK = 2**16  # hidden values that are computed at a time, so that they stay in the cache
SLOPES = np.array([1, -0.4, -1.6], np.float32)  # of the fixed curves, over the scale
CURVES = 2 * len(SLOPES)
FEWEST_FEATURES = 100  # for which conjugate gradients pay
TOLERANCE, STEPS_WHILE_FRESH, MOST_STEPS = 1e-3, 25, 500


def elu(values: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
    return np.asarray(np.maximum(values, np.exp(np.minimum(values, 0)) - 1, out=out))


class HiddenLayer:
    """Each numeric feature's ELU units, then the indicators as they are."""

    def __init__(self, features: np.ndarray, numeric: np.ndarray) -> None:
        self.numbers, self.indicators = features.compress(numeric, axis=1), features[:, ~numeric]
        units = np.empty((len(features), self.numbers.shape[1] * UNITS), np.float32)
        self._values = np.hstack([units, self.indicators])

    def values(self, weights: np.ndarray) -> np.ndarray:
        """Return (row, column) for weights of (unit, feature). The next call overwrites it."""
        units = self._values[:, : weights.size].reshape(len(self._values), *weights.shape)
        rows = BLOCK // self._values.shape[1] + 1
        for start in range(0, len(units), rows):
            elu(self.numbers[start : start + rows, None] * weights, units[start : start + rows])
        return self._values


class NewtonSteps:
    """Solves (H'WH + penalty) u = H'(labels - risks), for hidden values H and W = p (1 - p).

    With many features, forming H'WH anew in each round is nearly all of IGANN's cost. But any
    unit is nearly a mix of six fixed curves of its feature, and W changes slowly. So those
    curves' one Gram matrix gives every round's nearly, and a few conjugate gradient steps on the
    true H remove what error is left.
    """

    def __init__(self, layer: HiddenLayer, scale: float, penalty: float) -> None:
        self.layer, self.scale, self.penalty = layer, scale, penalty
        self.inverse_gram: np.ndarray | None = None

    def solve(
        self, hidden: np.ndarray, weights: np.ndarray, labels: np.ndarray, risks: np.ndarray
    ) -> np.ndarray:
        spread = np.maximum(risks * (1 - risks), 1e-10)
        if not FEWEST_FEATURES <= weights.shape[1] <= len(hidden) / CURVES:
            from sklearn.linear_model import ridge_regression

            weighted = hidden * np.sqrt(spread, dtype=np.float32)[:, None]
            targets = ((labels - risks) / np.sqrt(spread)).astype(np.float32)
            options = {"solver": "cholesky", "check_input": False}
            return np.asarray(ridge_regression(weighted, targets, self.penalty, **options))

        def multiply(vector: np.ndarray) -> np.ndarray:
            rows = spread * (hidden @ vector.astype(np.float32))
            return np.asarray(rows.astype(np.float32) @ hidden + self.penalty * vector)

        hessian = LinearOperator((hidden.shape[1],) * 2, multiply, dtype=float)
        slope = ((labels - risks).astype(np.float32) @ hidden).astype(float)
        output = np.zeros_like(slope)
        for limit in (STEPS_WHILE_FRESH, MOST_STEPS):
            near_inverse = self._near_inverse(weights, spread)
            output, failed = cg(
                hessian, slope, output, rtol=TOLERANCE, maxiter=limit, M=near_inverse
            )
            if not failed:
                return np.asarray(output, np.float32)
            self.inverse_gram = None  # W has moved too far from the one that it was made with
        raise NotConvergedError("A round of IGANN did not converge. Lower its scale or its rate.")

    def _curves(self, numbers: np.ndarray) -> np.ndarray:
        """Return (..., curve): a line and two decays, on each side of zero."""
        sides = np.stack([numbers.clip(min=0), -numbers.clip(max=0)], axis=-1)
        return elu(sides[..., None] * (self.scale * SLOPES)).reshape(*numbers.shape, CURVES)

    def _near_inverse(self, weights: np.ndarray, spread: np.ndarray) -> LinearOperator:
        """Return the inverse of T'GT + penalty, where H is nearly the fixed curves times T."""
        numbers, indicators = self.layer.numbers, self.layer.indicators
        if self.inverse_gram is None:
            gram = self.penalty / 100 * np.eye(CURVES * numbers.shape[1] + indicators.shape[1])
            for rows in np.array_split(np.arange(len(numbers)), len(numbers) // 2000 + 1):
                curves = self._curves(numbers[rows]).reshape(len(rows), -1)
                rooted = np.hstack([curves, indicators[rows]])
                rooted *= np.sqrt(spread[rows, None])
                gram += rooted.T @ rooted
            self.inverse_gram = inv(gram, overwrite_a=True, check_finite=False)
        points = np.sinh(np.linspace(-3.5, 3.5, 71))
        mixes = np.linalg.pinv(self._curves(points)) @ elu(points[:, None] * weights.T[:, None])
        mix = block_diag([*mixes, eye_array(indicators.shape[1])], "csr")
        # H lists its columns unit by unit, and not feature by feature.
        order = np.arange(weights.size).reshape(weights.shape[::-1]).T.ravel()
        mix = mix[:, np.r_[order, weights.size : mix.shape[1]]]
        factor = cho_factor(
            self.penalty * self.inverse_gram + mix @ mix.T, overwrite_a=True, check_finite=False
        )

        def apply(vector: np.ndarray) -> np.ndarray:  # by Woodbury's identity
            inner = cho_solve(factor, mix @ vector, check_finite=False)
            return np.asarray((vector - mix.T @ inner) / self.penalty)

        return LinearOperator((mix.shape[1],) * 2, apply, dtype=float)
