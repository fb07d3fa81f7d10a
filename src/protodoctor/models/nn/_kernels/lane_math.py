"""The activations and matrix products that the kernels are built from."""

from typing import Any

from protodoctor.models.nn._kernels.lanes import (
    LANES,
    add_to,
    at_least,
    at_most,
    get,
    inlined,
    put,
    spread,
    tile,
    times_two_to,
)

LOG2_E = 1.4426950408889634
_ROUNDER = 1.5 * 2**23  # adding it leaves a float32 no bits for a fraction
# AVX-512 has 32 vector registers, and AVX2 has 16.
_ROWS, _COLUMNS = (4, 4) if LANES == 16 else (2, 4)
_block, _column, _row, _entry = tile(_ROWS, _COLUMNS), tile(_ROWS, 1), tile(1, 8), tile(1, 1)


@inlined
def power_of_two(x: Any) -> Any:
    """Return 2**x within a relative 3e-7, with x held to [-80, 80]."""
    x = at_most(at_least(x, -80.0), 80.0)
    shifted = x + _ROUNDER
    f = x - (shifted - _ROUNDER)
    tail = 0.0555089306 + f * (0.00967170722 + f * 0.00132186773)  # least squares over [-1/2, 1/2]
    return times_two_to(1 + f * (0.693146856 + f * (0.240222379 + f * tail)), shifted)


@inlined
def tanh(x: Any) -> Any:
    return 1 - 2 / (power_of_two(x * (2 * LOG2_E)) + 1)


@inlined
def sigmoid(x: Any) -> Any:
    return 1 / (power_of_two(x * -LOG2_E) + 1)


@inlined
def row_product(c: Any, a: Any, b: Any, add: bool, first: int = 0) -> None:
    """Like `product`, one row at a time from the `first`: the way for a single row."""
    whole = c.shape[1] - c.shape[1] % 8
    for i in range(first, c.shape[0]):
        for j in range(0, whole, 8):
            _row(c, a, b, i, j, add)
        for j in range(whole, c.shape[1]):
            _entry(c, a, b, i, j, add)


@inlined
def product(c: Any, a: Any, b: Any, add: bool) -> None:
    """Set c to a @ b in every lane, or `add` that to it."""
    rows, columns = c.shape[0] - c.shape[0] % _ROWS, c.shape[1] - c.shape[1] % _COLUMNS
    for i in range(0, rows, _ROWS):
        for j in range(0, columns, _COLUMNS):
            _block(c, a, b, i, j, add)
        for j in range(columns, c.shape[1]):
            _column(c, a, b, i, j, add)
    row_product(c, a, b, add, rows)


@inlined
def fill_rows(matrix: Any, row: Any) -> None:
    """Set every row of `matrix` to the one row of `row`."""
    for j in range(matrix.shape[1]):
        entry = get(row, 0, j)
        for i in range(matrix.shape[0]):
            put(matrix, i, j, entry)


@inlined
def add_rows(row: Any, matrix: Any) -> None:
    """Add the sum of the rows of `matrix` to the one row of `row`."""
    for j in range(matrix.shape[1]):
        total = spread(0.0)
        for i in range(matrix.shape[0]):
            total += get(matrix, i, j)
        add_to(row, 0, j, total)


@inlined
def multiply(matrix: Any, factors: Any) -> None:
    """Multiply each entry of `matrix` by that of `factors`."""
    for i in range(matrix.shape[0]):
        for j in range(matrix.shape[1]):
            put(matrix, i, j, get(matrix, i, j) * get(factors, i, j))


@inlined
def softmax_rows(weights: Any, scale: float) -> None:
    """Replace each row of scores by the softmax of `scale` times it."""
    for i in range(weights.shape[0]):
        top, total = get(weights, i, 0), spread(0.0)
        for j in range(weights.shape[1]):
            top = at_least(top, get(weights, i, j))
        for j in range(weights.shape[1]):
            share = power_of_two((get(weights, i, j) - top) * (scale * LOG2_E))
            put(weights, i, j, share)
            total += share
        inverse = 1 / total
        for j in range(weights.shape[1]):
            put(weights, i, j, get(weights, i, j) * inverse)


@inlined
def unwind_softmax(gradient: Any, weights: Any, scale: float) -> None:
    """Replace the gradient of a softmax's `weights` by that of its scores."""
    for i in range(weights.shape[0]):
        mean = spread(0.0)
        for j in range(weights.shape[1]):
            mean += get(weights, i, j) * get(gradient, i, j)
        for j in range(weights.shape[1]):
            put(gradient, i, j, get(weights, i, j) * (get(gradient, i, j) - mean) * scale)
