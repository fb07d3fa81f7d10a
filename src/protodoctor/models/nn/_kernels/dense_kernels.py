"""Linear maps and attention over (block, group, row, column, lane), compiled for the CPU."""

from typing import Any

from protodoctor.models.nn._kernels.lane_math import (
    add_rows,
    fill_rows,
    product,
    softmax_rows,
    unwind_softmax,
)
from protodoctor.models.nn._kernels.lanes import flip, get, inlined, kernel, put

_T = "f4[:,:,:,:,:]"
_M = "f4[:,:,::1]"
ROWS = 48  # at a time, so that they stay in the first-level cache


@kernel(f"void({_T}, {_M}, {_M}, {_T})")
def linear_forward(x: Any, weight: Any, bias: Any, out: Any) -> None:
    for block in range(x.shape[0]):
        for group in range(x.shape[1]):
            for start in range(0, x.shape[2], ROWS):
                rows = slice(start, start + ROWS)
                fill_rows(out[block, group, rows], bias[group])
                product(out[block, group, rows], x[block, group, rows], weight[group], True)


@kernel(f"void({_T}, {_M}, {_T}, {_T}, {_M}, {_M})")
def linear_backward(x: Any, weight: Any, d_out: Any, dx: Any, d_weight: Any, d_bias: Any) -> None:
    for block in range(x.shape[0]):
        for group in range(x.shape[1]):
            for start in range(0, x.shape[2], ROWS):
                rows = slice(start, start + ROWS)
                gradient = d_out[block, group, rows]
                product(dx[block, group, rows], gradient, flip(weight[group]), False)
                product(d_weight[group], flip(x[block, group, rows]), gradient, True)
                add_rows(d_bias[group], gradient)


@inlined
def _attention(weights: Any, query: Any, key: Any, scale: float) -> None:
    """Set each row of `weights` to the softmax of its query's scaled scores."""
    product(weights, query, flip(key), False)
    softmax_rows(weights, scale)


@inlined
def _multiply(out: Any, a: Any, b: Any) -> None:
    for i in range(out.shape[0]):
        for j in range(out.shape[1]):
            put(out, i, j, get(a, i, j) * get(b, i, j))


@kernel(f"void({_T}, {_T}, {_T}, {_T}, f4, {_M}, {_T})")
def attend_forward(
    query: Any, key: Any, value: Any, keep: Any, scale: float, weights: Any, out: Any
) -> None:
    """`keep` multiplies the attention weights, for dropout, unless it is empty."""
    for block in range(query.shape[0]):
        for group in range(query.shape[1]):
            _attention(weights, query[block, group], key[block, group], scale)
            if keep.size:
                _multiply(weights, weights, keep[block, group])
            product(out[block, group], weights, value[block, group], False)


@kernel(f"void({_T}, {_T}, {_T}, {_T}, f4, {_M}, {_M}, {_T}, {_T}, {_T}, {_T})")
def attend_backward(
    query: Any, key: Any, value: Any, keep: Any, scale: float, weights: Any, d_scores: Any,
    d_out: Any, d_query: Any, d_key: Any, d_value: Any,
) -> None:  # fmt: skip
    for block in range(query.shape[0]):
        for group in range(query.shape[1]):
            gradient = d_out[block, group]
            _attention(weights, query[block, group], key[block, group], scale)
            product(d_scores, gradient, flip(value[block, group]), False)
            if keep.size:
                _multiply(d_scores, d_scores, keep[block, group])
            unwind_softmax(d_scores, weights, scale)
            if keep.size:
                _multiply(weights, weights, keep[block, group])
            product(d_value[block, group], flip(weights), gradient, False)
            product(d_query[block, group], d_scores, key[block, group], False)
            product(d_key[block, group], flip(d_scores), query[block, group], False)
