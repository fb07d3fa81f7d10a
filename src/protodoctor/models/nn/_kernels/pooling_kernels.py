"""Additive attention that pools each channel's hours into one token, compiled for the CPU.

Fused, one channel's states are read from memory once and their gradient is written once.
"""

from typing import Any

from protodoctor.models.nn._kernels.lane_math import (
    add_rows,
    fill_rows,
    product,
    softmax_rows,
    tanh,
    unwind_softmax,
)
from protodoctor.models.nn._kernels.lanes import add_to, flip, get, inlined, kernel, put

_STATES = "f4[:,:,:,:,::1]"  # block, hour, channel, unit, lane
_TOKENS = "f4[:,:,:,:,::1]"  # block, channel, 1, unit, lane
_M = "f4[:,:,::1]"
_WEIGHTS = f"{_M}, {_M}, {_M}, {_M}"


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


@kernel(f"void({_STATES}, {_WEIGHTS}, {_M}, {_M}, {_TOKENS})")
def forward(
    states: Any,
    of_own: Any,
    of_last: Any,
    offset: Any,
    query: Any,
    keys: Any,
    shares: Any,
    out: Any,
) -> None:
    for block in range(states.shape[0]):
        for k in range(states.shape[2]):
            h = states[block, :, k]
            _weigh(h, of_own[k], of_last[k], offset[k], query[k], keys, shares)
            product(out[block, k], shares, h, False)


@kernel(f"void({_STATES}, {_WEIGHTS}, {_M}, {_M}, {_M}, {_M}, {_TOKENS}, {_STATES}, {_WEIGHTS})")
def backward(
    states: Any, of_own: Any, of_last: Any, offset: Any, query: Any,
    keys: Any, shares: Any, d_scores: Any, total: Any, d_out: Any,
    d_states: Any, d_own: Any, d_last: Any, d_offset: Any, d_query: Any,
) -> None:  # fmt: skip
    for block in range(states.shape[0]):
        for k in range(states.shape[2]):
            h, dh = states[block, :, k], d_states[block, :, k]
            _weigh(h, of_own[k], of_last[k], offset[k], query[k], keys, shares)
            product(dh, flip(shares), d_out[block, k], False)
            product(d_scores, d_out[block, k], flip(h), False)
            unwind_softmax(d_scores, shares, 1.0)
            product(d_query[k], d_scores, keys, True)
            for t in range(keys.shape[0]):  # from here on, `keys` holds its inputs' gradient
                for j in range(keys.shape[1]):
                    slope = 1 - get(keys, t, j) * get(keys, t, j)
                    put(keys, t, j, get(d_scores, 0, t) * get(query[k], 0, j) * slope)
                    add_to(d_offset[k], t, j, get(keys, t, j))
            product(dh, keys, flip(of_own[k]), True)
            product(d_own[k], flip(h), keys, True)
            fill_rows(total, keys[:1])
            add_rows(total, keys[1:])
            product(dh[-1:], total, flip(of_last[k]), True)
            product(d_last[k], flip(h[-1:]), total, True)
