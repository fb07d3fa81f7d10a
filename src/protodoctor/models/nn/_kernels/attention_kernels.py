"""The layers `attend` and `pool`, forwards and backwards, compiled for the CPU."""

from typing import Any

from protodoctor.models.nn._kernels.blocks import gather, matmul, scatter
from protodoctor.models.nn._kernels.lane_math import (
    add_rows,
    multiply,
    product,
    softmax_rows,
    tanh,
    unwind_softmax,
)
from protodoctor.models.nn._kernels.lanes import LANES, add_to, allocating, flip, get, kernel, put

_T = "f4[:,:,:,::1]"  # (stay, group, token, feature) to attend, (stay, hour, channel, unit) to pool
_POOL_WEIGHTS = "f4[:,:,::1], f4[:,:,::1], f4[:,:,::1], f4[:,:,::1]"


@kernel(f"void(f4, {_T}, {_T}, {_T}, {_T}, {_T})")
def attend_forward(scale: float, keep: Any, query: Any, key: Any, value: Any, out: Any) -> None:
    """`keep` multiplies the attention weights, for dropout, unless it is empty."""
    for first in range(0, len(query), LANES):
        for group in range(query.shape[1]):
            own = slice(first, first + LANES), group
            weights = matmul(gather(query[own]), flip(gather(key[own])))
            softmax_rows(weights, scale)
            if keep.size:
                multiply(weights, gather(keep[own]))
            scatter(out[own], matmul(weights, gather(value[own])))


@kernel(f"void(f4, {_T}, {_T}, {_T}, {_T}, {_T}, {_T}, {_T}, {_T})")
def attend_backward(
    scale: float, keep: Any, query: Any, key: Any, value: Any,
    d_out: Any, d_query: Any, d_key: Any, d_value: Any,
) -> None:  # fmt: skip
    for first in range(0, len(query), LANES):
        for group in range(query.shape[1]):
            own = slice(first, first + LANES), group
            q, k, gradient = gather(query[own]), gather(key[own]), gather(d_out[own])
            weights = matmul(q, flip(k))
            softmax_rows(weights, scale)
            d_scores = matmul(gradient, flip(gather(value[own])))
            if keep.size:
                kept = gather(keep[own])
                multiply(d_scores, kept)
            unwind_softmax(d_scores, weights, scale)
            if keep.size:
                multiply(weights, kept)
            scatter(d_value[own], matmul(flip(weights), gradient))
            scatter(d_query[own], matmul(d_scores, k))
            scatter(d_key[own], matmul(flip(d_scores), q))


@allocating
def _weigh_hours(h: Any, of_own: Any, of_last: Any, offset: Any, query: Any) -> Any:
    """Return the keys (hour, key) and the hours' shares (1, hour)."""
    keys, from_last = matmul(h, of_own), matmul(h[-1:], of_last)
    for t in range(keys.shape[0]):
        for j in range(keys.shape[1]):
            put(keys, t, j, tanh(get(keys, t, j) + get(from_last, 0, j) + get(offset, t, j)))
    shares = matmul(query, flip(keys))
    softmax_rows(shares, 1.0)
    return keys, shares


@kernel(f"void({_T}, {_POOL_WEIGHTS}, {_T})")
def pool_forward(states: Any, of_own: Any, of_last: Any, offset: Any, query: Any, out: Any) -> None:
    for first in range(0, len(states), LANES):
        stays = slice(first, first + LANES)
        for k in range(states.shape[2]):
            h = gather(states[stays, :, k])
            _, shares = _weigh_hours(h, of_own[k], of_last[k], offset[k], query[k])
            scatter(out[stays, :, k], matmul(shares, h))


@kernel(f"void({_T}, {_POOL_WEIGHTS}, {_T}, {_T}, {_POOL_WEIGHTS})")
def pool_backward(
    states: Any, of_own: Any, of_last: Any, offset: Any, query: Any, d_out: Any,
    d_states: Any, d_own: Any, d_last: Any, d_offset: Any, d_query: Any,
) -> None:  # fmt: skip
    for first in range(0, len(states), LANES):
        stays = slice(first, first + LANES)
        for k in range(states.shape[2]):
            h, d_token = gather(states[stays, :, k]), gather(d_out[stays, :, k])
            keys, shares = _weigh_hours(h, of_own[k], of_last[k], offset[k], query[k])
            dh, d_scores = matmul(flip(shares), d_token), matmul(d_token, flip(h))
            unwind_softmax(d_scores, shares, 1.0)
            product(d_query[k], d_scores, keys, True)
            d_keys, d_offsets = matmul(flip(d_scores), query[k]), d_offset[k]
            for t in range(keys.shape[0]):  # back through the tanh
                for j in range(keys.shape[1]):
                    put(d_keys, t, j, get(d_keys, t, j) * (1 - get(keys, t, j) * get(keys, t, j)))
                    add_to(d_offsets, t, j, get(d_keys, t, j))
            product(dh, d_keys, flip(of_own[k]), True)
            product(d_own[k], flip(h), d_keys, True)
            total = d_keys[:1]
            add_rows(total, d_keys[1:])
            product(dh[-1:], total, flip(of_last[k]), True)
            product(d_last[k], flip(h[-1:]), total, True)
            scatter(d_states[stays, :, k], dh)
