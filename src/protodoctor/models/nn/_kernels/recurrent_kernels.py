"""Many small recurrent layers over time, forwards and backwards, compiled for the CPU.

One layer's whole sequence fits in the processor's cache. So the backward pass runs the layer
again instead of reading its gates from memory. Gates are in PyTorch's order.
"""

from typing import Any

from protodoctor.models.nn._kernels.blocks import gather, scatter, scratch
from protodoctor.models.nn._kernels.lane_math import (
    add_rows,
    fill_rows,
    product,
    row_product,
    sigmoid,
    tanh,
)
from protodoctor.models.nn._kernels.lanes import LANES, allocating, flip, get, inlined, kernel, put

PLAIN, GRU, LSTM = 1, 3, 4  # a cell is known by its number of gates

_WEIGHTS = "f4[:,:,::1], f4[:,:,:,::1], f4[:,:,:,::1], f4[:,:,:,::1]"
_INPUTS = f"f4[:,:,::1], i8[::1], {_WEIGHTS}"  # (stay, hour, column), each channel's first column
_STATES = "f4[:,:,:,:,::1]"  # stay, hour, channel, direction, unit


@allocating
def _memory(cell: int, hours: int, units: int) -> Any:
    """Return room for the gates, the state's share of them, and the states h and c."""
    gates = scratch(hours, cell * units)
    hidden = scratch(hours, cell * units) if cell == GRU else gates  # only a GRU keeps it apart
    h, c = scratch(hours + 1, units), scratch(hours + 1, units)
    h[0] = c[0] = 0
    return gates, hidden, h, c


@inlined
def _run(cell: int, x: Any, weights: Any, memory: Any) -> None:
    """Run one layer, leaving its gates in `gates` and its states in h[1:] and c[1:]."""
    w_in, w_rec, b_in, b_rec = weights
    gates, hidden, h, c = memory
    n = h.shape[1]
    fill_rows(gates, b_in)
    product(gates, x, w_in, True)
    if cell == GRU:
        fill_rows(hidden, b_rec)
    for t in range(x.shape[0]):
        row_product(hidden[t : t + 1], h[t : t + 1], w_rec, True)
        if cell == LSTM:
            for j in range(n):
                put(gates, t, j, sigmoid(get(gates, t, j)))
                put(gates, t, n + j, sigmoid(get(gates, t, n + j)))
                put(gates, t, 2 * n + j, tanh(get(gates, t, 2 * n + j)))
                put(gates, t, 3 * n + j, sigmoid(get(gates, t, 3 * n + j)))
            for j in range(n):
                fresh = get(gates, t, j) * get(gates, t, 2 * n + j)
                state = get(gates, t, n + j) * get(c, t, j) + fresh
                put(c, t + 1, j, state)
                put(h, t + 1, j, get(gates, t, 3 * n + j) * tanh(state))
        elif cell == GRU:
            for j in range(2 * n):
                put(gates, t, j, sigmoid(get(gates, t, j) + get(hidden, t, j)))
            for j in range(n):
                new = tanh(get(gates, t, 2 * n + j) + get(gates, t, j) * get(hidden, t, 2 * n + j))
                put(gates, t, 2 * n + j, new)
                put(h, t + 1, j, new + get(gates, t, n + j) * (get(h, t, j) - new))
        else:
            for j in range(n):
                put(h, t + 1, j, tanh(get(gates, t, j)))


@inlined
def _unwind(cell: int, d_out: Any, w_rec: Any, memory: Any, carry: Any) -> None:
    """Replace the gates that `_run` left by the gradients of their inputs."""
    gates, hidden, h, c = memory
    hours, n = gates.shape[0], h.shape[1]
    skipped = hours - d_out.shape[0]
    carry[:] = 0  # row 0 carries the gradient of h, row 1 that of c
    for t in range(hours - 1, -1, -1):
        for j in range(n):
            dh = get(carry, 0, j)
            if t >= skipped:
                dh += get(d_out, t - skipped, j)
            if cell == LSTM:
                i, f = get(gates, t, j), get(gates, t, n + j)
                g, o = get(gates, t, 2 * n + j), get(gates, t, 3 * n + j)
                squashed = tanh(get(c, t + 1, j))
                dc = get(carry, 1, j) + dh * o * (1 - squashed * squashed)
                put(gates, t, j, dc * g * i * (1 - i))
                put(gates, t, n + j, dc * get(c, t, j) * f * (1 - f))
                put(gates, t, 2 * n + j, dc * i * (1 - g * g))
                put(gates, t, 3 * n + j, dh * squashed * o * (1 - o))
                put(carry, 1, j, dc * f)
            elif cell == GRU:
                r, z, new = get(gates, t, j), get(gates, t, n + j), get(gates, t, 2 * n + j)
                d_new = dh * (1 - z) * (1 - new * new)
                dr = d_new * get(hidden, t, 2 * n + j) * r * (1 - r)
                dz = dh * (get(h, t, j) - new) * z * (1 - z)
                for share in (gates, hidden):
                    put(share, t, j, dr)
                    put(share, t, n + j, dz)
                put(gates, t, 2 * n + j, d_new)
                put(hidden, t, 2 * n + j, d_new * r)
                put(carry, 0, j, dh * z)
            else:
                put(gates, t, j, dh * (1 - get(h, t + 1, j) * get(h, t + 1, j)))
        row_product(carry[:1], hidden[t : t + 1], flip(w_rec), cell == GRU)


@kernel(f"void({_INPUTS}, {_STATES})")
def forward(x: Any, starts: Any, w_in: Any, w_rec: Any, b_in: Any, b_rec: Any, out: Any) -> None:
    """Write each layer's last states to `out`, as many as it has room for."""
    (count, steps, channels, directions, units), hours = out.shape, x.shape[1]
    cell = w_rec.shape[3] // units
    memory = _memory(cell, hours, units)
    h = memory[2]
    for first in range(0, count, LANES):
        stays = slice(first, first + LANES)
        for k in range(channels):
            own = slice(starts[k], starts[k + 1])
            inputs = gather(x[stays, :, own])
            for d in range(directions):
                step = 1 - 2 * d  # through the hours
                weights = w_in[d, own], w_rec[d, k], b_in[d, k], b_rec[d, k]
                _run(cell, inputs[::step], weights, memory)
                scatter(out[stays, ::step, k, d], h[-steps:])


@kernel(f"void({_INPUTS}, {_STATES}, f4[:,:,::1], {_WEIGHTS})")
def backward(
    x: Any, starts: Any, w_in: Any, w_rec: Any, b_in: Any, b_rec: Any, d_out: Any,
    dx: Any, dw_in: Any, dw_rec: Any, db_in: Any, db_rec: Any,
) -> None:  # fmt: skip
    """Add the weights' gradients to theirs, and set `dx` unless it is empty."""
    (count, _, channels, directions, units), hours = d_out.shape, x.shape[1]
    cell = w_rec.shape[3] // units
    memory, carry = _memory(cell, hours, units), scratch(2, units)
    gates, hidden, h, _ = memory
    for first in range(0, count, LANES):
        stays = slice(first, first + LANES)
        for k in range(channels):
            own = slice(starts[k], starts[k + 1])
            inputs = gather(x[stays, :, own])
            d_inputs = scratch(hours, inputs.shape[1])
            for d in range(directions):
                step = 1 - 2 * d
                weights = w_in[d, own], w_rec[d, k], b_in[d, k], b_rec[d, k]
                _run(cell, inputs[::step], weights, memory)
                _unwind(cell, gather(d_out[stays, ::step, k, d]), w_rec[d, k], memory, carry)
                product(dw_in[d, own], flip(inputs[::step]), gates, True)
                product(dw_rec[d, k], flip(h[:-1]), hidden, True)
                add_rows(db_in[d, k], gates)
                if cell == GRU:
                    add_rows(db_rec[d, k], hidden)
                if dx.size:
                    product(d_inputs[::step], gates, flip(w_in[d, own]), d > 0)
            if dx.size:
                scatter(dx[stays, :, own], d_inputs)
