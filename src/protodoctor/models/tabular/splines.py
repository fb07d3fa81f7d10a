"""GAM-Splines: pyGAM's model and objective, solved by Newton steps with conjugate gradients."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.interpolate import BSpline
from scipy.linalg import cho_factor, cho_solve
from scipy.sparse import csr_array
from scipy.sparse.linalg import LinearOperator, cg
from scipy.special import expit

from protodoctor.models.tabular.estimator import Estimator, Rows, is_numeric

RIDGE = 1.5e-8  # on every coefficient
MOST_STEPS = 200
BLOCK_STEPS = 8  # for which the features' own blocks, which change little, are reused
# Falls in the objective, per row, that a further step would bring. Where a few rows can be told
# apart perfectly, the optimum lies far out, and the steps crawl without changing the other risks.
SETTLED, CRAWLING = 1e-8, 3e-5


@dataclass
class SplineGAM(Estimator):
    """Log loss + smoothing / 2 x the squared second differences of each feature's coefficients."""

    splines: int = 25
    smoothing: float = 0.6

    def fit(self, training: Rows, validation: Rows | None = None) -> Self:
        features, start = training.features, self.arrays.get("coefficients", np.empty(0))
        numeric = is_numeric(features)
        low, span = features.min(axis=0)[numeric], np.ptp(features, axis=0)[numeric]
        self.arrays = {"numeric": numeric, "low": low, "span": span}
        problem = _Problem(*self._columns(features), training.labels, self.splines, self.smoothing)
        start = start if len(start) == problem.size else np.zeros(problem.size)
        coefficients = problem.solve(start)
        if coefficients is None:
            raise self.not_converged()
        self.arrays["coefficients"] = coefficients
        return self

    def _columns(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the positions, (feature, row), with the training minimum at 0 and the maximum
        at 1, and the plain columns, (row, column), which are the intercept and the indicators.
        """
        numeric, low, span = (self.arrays[name] for name in ("numeric", "low", "span"))
        positions = np.array(((features[:, numeric] - low) / span).T, float, order="C")
        return positions, np.column_stack([np.ones(len(features)), features[:, ~numeric]])

    def logits(self, features: np.ndarray) -> np.ndarray:
        positions, plain = self._columns(features)
        straight, curves = np.split(self.arrays["coefficients"], [plain.shape[1]])
        total = plain @ straight
        for position, coefficients in zip(positions, curves.reshape(-1, self.splines), strict=True):
            curve, inside = BSpline(_knots(self.splines), coefficients, 3), position.clip(0, 1)
            # Beyond the training range, a curve goes on as a straight line.
            slope = np.where(position > 1, curve(1, nu=1), curve(0, nu=1))
            total += curve(inside) + (position - inside) * slope
        return np.asarray(total)


def _knots(splines: int) -> np.ndarray:
    return np.arange(-3, splines + 1) / (splines - 3)


def _basis(positions: np.ndarray, splines: int) -> csr_array:
    """Return (row, feature x spline). Four splines of each feature are not zero in a row."""
    features, rows = positions.shape
    values, columns = np.empty((rows, features, 4)), np.empty((rows, features, 4), np.int32)
    for feature, position in enumerate(positions):
        own = BSpline.design_matrix(position.clip(0, 1), _knots(splines), 3)
        values[:, feature] = own.data.reshape(-1, 4)
        columns[:, feature] = own.indices.reshape(-1, 4) + feature * splines
    starts = np.arange(rows + 1, dtype=np.int32) * (4 * features)
    return csr_array((values.ravel(), columns.ravel(), starts), (rows, features * splines))


class _Problem:
    """Coefficients are the intercept's, the indicators', then each feature's splines'.

    The Hessian is never formed. Its straight-line part, which the penalty leaves free and where
    the features are most alike, is inverted exactly, and so is each feature's own block.
    """

    def __init__(
        self, positions: np.ndarray, plain: np.ndarray, y: np.ndarray, splines: int, weight: float
    ) -> None:
        self.plain, self.y, self.first = plain, y.astype(float), plain.shape[1]
        self.basis = _basis(positions, splines)
        self.size, self.shape = self.first + len(positions) * splines, (len(positions), splines)
        differences = np.diff(np.eye(splines), 2, axis=0)
        self.roughness = weight * differences.T @ differences + RIDGE * np.eye(splines)
        self.ridges = np.r_[0, np.full(self.first - 1, weight)] + RIDGE
        # Coefficients that equal their splines' centres draw the line y = x.
        self.lines = (np.arange(splines) - 1) / (splines - 3) - positions.mean(axis=1)[:, None]
        self.straight = np.hstack([plain, (positions - positions.mean(axis=1)[:, None]).T])

    def split(self, vector: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return vector[: self.first], vector[self.first :].reshape(self.shape)

    def forward(self, vector: np.ndarray) -> np.ndarray:
        plain, curves = self.split(vector)
        return np.asarray(self.plain @ plain + self.basis @ curves.ravel())

    def backward(self, rows: np.ndarray) -> np.ndarray:
        return np.concatenate([rows @ self.plain, self.basis.T @ rows])

    def penalise(self, vector: np.ndarray) -> np.ndarray:
        plain, curves = self.split(vector)
        return np.concatenate([self.ridges * plain, (curves @ self.roughness).ravel()])

    def objective(self, vector: np.ndarray, logits: np.ndarray) -> float:
        loss = np.logaddexp(0, logits).sum() - self.y @ logits
        return float(loss + vector @ self.penalise(vector) / 2)

    def block_inverses(self, weights: np.ndarray) -> np.ndarray:
        blocks = np.tile(self.roughness, (self.shape[0], 1, 1))
        start, values = self.basis.indices[::4], self.basis.data.reshape(len(weights), -1, 4)
        cells = np.arange(self.shape[1] - 3)
        for a, b in zip(*np.triu_indices(4), strict=True):
            products = weights[:, None] * values[..., a] * values[..., b]
            sums = np.bincount(start, products.ravel(), self.basis.shape[1]).reshape(self.shape)
            blocks[:, cells + a, cells + b] += sums[:, cells]
            if a != b:
                blocks[:, cells + b, cells + a] += sums[:, cells]
        return np.linalg.inv(blocks + 1e-6 * np.eye(self.shape[1]))

    def preconditioner(self, weights: np.ndarray, inverses: np.ndarray) -> LinearOperator:
        rooted = self.straight * np.sqrt(weights)[:, None]
        gram = rooted.T @ rooted
        damping = np.r_[self.ridges, RIDGE * np.square(self.lines).sum(axis=1)]
        factor = cho_factor(gram + np.diag(damping + 1e-9 * gram.diagonal()))

        def apply(vector: np.ndarray) -> np.ndarray:
            plain, curves = self.split(vector)
            along = np.concatenate([plain, (curves * self.lines).sum(axis=1)])
            line = cho_solve(factor, along, check_finite=False)
            bent = (inverses @ curves[..., None])[..., 0] + line[self.first :, None] * self.lines
            return np.concatenate([line[: self.first], bent.ravel()])

        return LinearOperator((self.size, self.size), apply, dtype=float)

    def solve(self, vector: np.ndarray) -> np.ndarray | None:
        """Return the optimum, from the start `vector`, or None if the steps do not settle."""
        logits, promised = self.forward(vector), np.inf
        for number in range(MOST_STEPS):
            risks = expit(logits)
            weights = risks * (1 - risks)
            if number % BLOCK_STEPS == 0:
                inverses = self.block_inverses(weights)
            gradient = self.backward(risks - self.y) + self.penalise(vector)
            hessian = LinearOperator(
                (self.size, self.size),
                lambda v, w=weights: self.backward(w * self.forward(v)) + self.penalise(v),
                dtype=float,
            )
            step, _ = cg(
                hessian, -gradient, rtol=0.03, maxiter=100, M=self.preconditioner(weights, inverses)
            )
            last, promised, change = promised, -gradient @ step / len(logits), self.forward(step)
            if promised < SETTLED:
                return np.asarray(vector + step)
            if last / 5 < promised < CRAWLING:
                return vector
            before = self.objective(vector, logits)
            for size in 0.5 ** np.arange(40):
                if self.objective(vector + size * step, logits + size * change) < before:
                    break
            vector, logits = vector + size * step, logits + size * change
        return None
