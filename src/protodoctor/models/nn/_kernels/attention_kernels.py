"""Many small attentions over (stay, group, token, feature), compiled for the CPU."""

from typing import Any

from protodoctor.models.nn._kernels.blocks import gather, scatter, scratch
from protodoctor.models.nn._kernels.lane_math import product, softmax_rows, unwind_softmax
from protodoctor.models.nn._kernels.lanes import LANES, flip, get, inlined, kernel, put

_T = "f4[:,:,:,:]"


@inlined
def _multiply(matrix: Any, factors: Any) -> None:
    for i in range(matrix.shape[0]):
        for j in range(matrix.shape[1]):
            put(matrix, i, j, get(matrix, i, j) * get(factors, i, j))


@inlined
def _weigh(scale: float, tensors: Any, stays: slice, group: int, matrices: Any) -> None:
    """Fetch one group's matrices, and set each row of `weights` to its query's softmax."""
    keep, query, key, value = tensors
    kept, q, k, v, weights = matrices
    if keep.size:
        gather(kept, keep[stays, group])
    gather(q, query[stays, group])
    gather(k, key[stays, group])
    gather(v, value[stays, group])
    product(weights, q, flip(k), False)
    softmax_rows(weights, scale)


@kernel(f"void(f4, {_T}, {_T}, {_T}, {_T}, {_T})")
def forward(scale: float, keep: Any, query: Any, key: Any, value: Any, out: Any) -> None:
    """`keep` multiplies the attention weights, for dropout, unless it is empty."""
    (count, groups, queries, width), (keys, features) = query.shape, value.shape[2:]
    q, k, v = scratch(queries, width), scratch(keys, width), scratch(keys, features)
    kept, weights, mixed = (
        scratch(queries, keys),
        scratch(queries, keys),
        scratch(queries, features),
    )
    for first in range(0, count, LANES):
        stays = slice(first, first + LANES)
        for group in range(groups):
            _weigh(scale, (keep, query, key, value), stays, group, (kept, q, k, v, weights))
            if keep.size:
                _multiply(weights, kept)
            product(mixed, weights, v, False)
            scatter(out[stays, group], mixed)


@kernel(f"void(f4, {_T}, {_T}, {_T}, {_T}, {_T}, {_T}, {_T}, {_T})")
def backward(
    scale: float, keep: Any, query: Any, key: Any, value: Any,
    d_out: Any, d_query: Any, d_key: Any, d_value: Any,
) -> None:  # fmt: skip
    (count, groups, queries, width), (keys, features) = query.shape, value.shape[2:]
    q, k, v = scratch(queries, width), scratch(keys, width), scratch(keys, features)
    kept, weights = scratch(queries, keys), scratch(queries, keys)
    d_mixed, d_scores = scratch(queries, features), scratch(queries, keys)
    dq = scratch(queries, width)
    for first in range(0, count, LANES):
        stays = slice(first, first + LANES)
        for group in range(groups):
            _weigh(scale, (keep, query, key, value), stays, group, (kept, q, k, v, weights))
            gather(d_mixed, d_out[stays, group])
            product(d_scores, d_mixed, flip(v), False)
            if keep.size:
                _multiply(d_scores, kept)
            unwind_softmax(d_scores, weights, scale)
            if keep.size:
                _multiply(weights, kept)
            # The keys and values are not needed again, so their gradients take their place.
            product(v, flip(weights), d_mixed, False)
            product(dq, d_scores, k, False)
            product(k, flip(d_scores), q, False)
            scatter(d_query[stays, group], dq)
            scatter(d_key[stays, group], k)
            scatter(d_value[stays, group], v)
