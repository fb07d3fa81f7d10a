"""The same operations as compiled.py in plain tensor algebra, for a GPU."""

import torch
from torch import Tensor


def recur(
    x: Tensor, starts: Tensor, kept: int, w_in: Tensor, w_rec: Tensor, b_in: Tensor, b_rec: Tensor
) -> Tensor:
    """Step all channels and directions through time together, one batched product an hour."""
    blocks, hours, columns, lanes = x.shape
    directions, channels, units, width = w_rec.shape
    # Pad the channels to one width; a padded column has zero weight.
    column = starts[:-1, None] + torch.arange(int(starts.diff().max()))
    real = (column < starts[1:, None]).to(x.device)
    column = column.clamp(max=columns - 1).to(x.device)
    driven = torch.einsum("btcil,dcig->tdcblg", x[:, :, column], w_in[:, column] * real[..., None])
    driven = driven.flatten(3, 4) + b_in  # hour, direction, channel, stay, gate
    h = c = x.new_zeros(directions, channels, blocks * lanes, units)
    states = []
    for z in _reverse_second_direction(driven):
        hidden = h @ w_rec
        if width == 4 * units:
            i, f, g, o = (z + hidden).chunk(4, dim=-1)
            c = f.sigmoid() * c + i.sigmoid() * g.tanh()
            h = o.sigmoid() * c.tanh()
        elif width == 3 * units:
            hidden = hidden + b_rec
            reset, update = (z + hidden)[..., : 2 * units].sigmoid().chunk(2, dim=-1)
            new = (z[..., 2 * units :] + reset * hidden[..., 2 * units :]).tanh()
            h = new + update * (h - new)
        else:
            h = (z + hidden).tanh()
        states.append(h)
    out = _reverse_second_direction(torch.stack(states[hours - kept :]))
    return out.unflatten(3, (blocks, lanes)).permute(3, 0, 2, 1, 5, 4)


def _reverse_second_direction(sequence: Tensor) -> Tensor:
    return torch.cat([sequence[:, :1], sequence[:, 1:].flip(0)], dim=1)


def linear(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    return torch.einsum("bgril,gio->bgrol", x, weight) + bias[..., None]


def attend(scale: float, keep: Tensor | None, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    weights = (torch.einsum("bgqil,bgkil->bgqkl", query, key) * scale).softmax(dim=3)
    return torch.einsum("bgqkl,bgkil->bgqil", weights if keep is None else weights * keep, value)


def pool(states: Tensor, of_own: Tensor, of_last: Tensor, offset: Tensor, query: Tensor) -> Tensor:
    h = states.transpose(1, 2)
    keys = linear(h, of_own, offset) + linear(h[:, :, -1:], of_last, offset.new_zeros(()))
    asking = query[..., None].expand(len(h), -1, -1, -1, h.shape[-1])
    return attend(1, None, asking, keys.tanh(), h).squeeze(2)
