"""Additive attention that pools each channel's hours into one token, compiled for the CPU.

Fused, one channel's states are read from memory once and their gradient is written once.
"""

from typing import Any

from protodoctor.models.nn._kernels.blocks import gather, scatter, scratch
from protodoctor.models.nn._kernels.lane_math import (
    add_rows,
    fill_rows,
    product,
    softmax_rows,
    tanh,
    unwind_softmax,
)
from protodoctor.models.nn._kernels.lanes import LANES, add_to, flip, get, inlined, kernel, put

_STATES = "f4[:,:,:,::1]"  # stay, hour, channel, unit; the pooled tokens have one hour
_WEIGHTS = "f4[:,:,::1], f4[:,:,::1], f4[:,:,::1], f4[:,:,::1]"


@inlined
def _weigh(
    h: Any, of_own: Any, of_last: Any, offset: Any, query: Any, keys: Any, shares: Any
) -> None:
    """Set `keys` (hour, key) and the hours' `shares` (1, hour)."""
    product(keys[:1], h[-1:], of_last, False)
    fill_rows(keys[1:], keys[:1])
    product(keys, h, of_own, True)
    for t in range(keys.shape[0]):
        for j in range(keys.shape[1]):
            put(keys, t, j, tanh(get(keys, t, j) + get(offset, t, j)))
    product(shares, query, flip(keys), False)
    softmax_rows(shares, 1.0)


@inlined
def _unwind_keys(keys: Any, d_scores: Any, query: Any, d_offset: Any) -> None:
    """Replace `keys` by the gradient of what their tanh was taken of."""
    for t in range(keys.shape[0]):
        for j in range(keys.shape[1]):
            slope = 1 - get(keys, t, j) * get(keys, t, j)
            put(keys, t, j, get(d_scores, 0, t) * get(query, 0, j) * slope)
            add_to(d_offset, t, j, get(keys, t, j))


@kernel(f"void({_STATES}, {_WEIGHTS}, {_STATES})")
def forward(states: Any, of_own: Any, of_last: Any, offset: Any, query: Any, out: Any) -> None:
    (count, hours, channels, units), width = states.shape, query.shape[2]
    h, token = scratch(hours, units), scratch(1, units)
    keys, shares = scratch(hours, width), scratch(1, hours)
    for first in range(0, count, LANES):
        stays = slice(first, first + LANES)
        for k in range(channels):
            gather(h, states[stays, :, k])
            _weigh(h, of_own[k], of_last[k], offset[k], query[k], keys, shares)
            product(token, shares, h, False)
            scatter(out[stays, :, k], token)


@kernel(f"void({_STATES}, {_WEIGHTS}, {_STATES}, {_STATES}, {_WEIGHTS})")
def backward(
    states: Any, of_own: Any, of_last: Any, offset: Any, query: Any, d_out: Any,
    d_states: Any, d_own: Any, d_last: Any, d_offset: Any, d_query: Any,
) -> None:  # fmt: skip
    (count, hours, channels, units), width = states.shape, query.shape[2]
    h, dh, d_token = scratch(hours, units), scratch(hours, units), scratch(1, units)
    keys, total = scratch(hours, width), scratch(1, width)
    shares, d_scores = scratch(1, hours), scratch(1, hours)
    for first in range(0, count, LANES):
        stays = slice(first, first + LANES)
        for k in range(channels):
            gather(h, states[stays, :, k])
            gather(d_token, d_out[stays, :, k])
            _weigh(h, of_own[k], of_last[k], offset[k], query[k], keys, shares)
            product(dh, flip(shares), d_token, False)
            product(d_scores, d_token, flip(h), False)
            unwind_softmax(d_scores, shares, 1.0)
            product(d_query[k], d_scores, keys, True)
            _unwind_keys(keys, d_scores, query[k], d_offset[k])
            product(dh, keys, flip(of_own[k]), True)
            product(d_own[k], flip(h), keys, True)
            fill_rows(total, keys[:1])
            add_rows(total, keys[1:])
            product(dh[-1:], total, flip(of_last[k]), True)
            product(d_last[k], flip(h[-1:]), total, True)
            scatter(d_states[stays, :, k], dh)
