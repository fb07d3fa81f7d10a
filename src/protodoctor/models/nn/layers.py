"""The layers that all networks are built from. Every tensor has the stay as its first axis.

The tensor algebra here defines each layer, and is what a GPU runs. On a CPU, three layers hand
their work to compiled kernels that give the same results.
"""

from collections.abc import Sequence
from itertools import accumulate
from types import ModuleType

import torch
from torch import Tensor, nn
from torch.nn.functional import linear, pad

from protodoctor.core.progress import log
from protodoctor.models.nn.dropout import STAYS_AT_ONCE, sequence_mask, uniform

GATES = {"plain": 1, "gru": 3, "lstm": 4}


def has_kernels(x: Tensor) -> bool:
    return x.device.type == "cpu" and x.dtype == torch.float32


def _kernels() -> ModuleType:
    """Import the kernels, which compiles them or finds them in numba's cache."""
    from protodoctor.models.nn._kernels import compiled

    return compiled


def compile_kernels() -> None:
    _kernels()
    log.info("the CPU kernels are ready")


def split_for_cache(batch: Tensor) -> Sequence[Tensor]:
    """Cut a batch into pieces whose hourly states fit in a CPU's cache. A GPU takes it whole."""
    return batch.split(STAYS_AT_ONCE) if batch.device.type == "cpu" else [batch]


class Linear(nn.Module):
    """torch.nn.Linear, with its weight stored as (input, output)."""

    def __init__(self, inputs: int, outputs: int, bias: bool = True) -> None:
        super().__init__()
        self.weight = uniform(inputs**-0.5, inputs, outputs)
        self.bias = uniform(inputs**-0.5, outputs) if bias else None

    def forward(self, x: Tensor) -> Tensor:
        return linear(x, self.weight.T, self.bias)


class ChannelwiseRecurrent(nn.Module):
    """One recurrent layer for each channel; channel k reads the next `widths[k]` columns.

    It computes, and is initialised like, a torch.nn.LSTM, GRU or RNN per channel.
    """

    columns: Tensor  # channel, widest: the columns of each channel, padded with one past the last

    def __init__(self, cell: str, widths: Sequence[int], units: int, directions: int = 1) -> None:
        super().__init__()
        self.cell, self.starts = cell, [0, *accumulate(widths)]
        bound, gates = units**-0.5, GATES[cell] * units
        self.input_weight = uniform(bound, directions, sum(widths), gates)
        self.state_weight = uniform(bound, directions, len(widths), units, gates)
        self.input_bias = uniform(bound, directions, len(widths), 1, gates)
        self.state_bias = uniform(bound, directions, len(widths), 1, gates)
        own = list(torch.arange(sum(widths)).split(list(widths)))
        columns = nn.utils.rnn.pad_sequence(own, batch_first=True, padding_value=sum(widths))
        self.register_buffer("columns", columns, persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        """Map (stay, hour, column) to the states: (stay, hour, channel x direction x unit)."""
        return self._last_states(x, x.shape[1]).flatten(2)

    def last(self, x: Tensor) -> Tensor:
        """Return each direction's final state: (stay, channel x direction x unit)."""
        return self._last_states(x, 1).flatten(1)

    def of_channels(self, x: Tensor, channels: Tensor) -> Tensor:
        """Like `forward` on a CPU, but the one-column channel `channels[k]` reads column k."""
        weights = [weight.index_select(1, channels) for weight in self._kernel_weights()]
        starts = list(range(len(channels) + 1))
        return _kernels().Recur.apply(x, starts, x.shape[1], *weights).flatten(2)

    def _kernel_weights(self) -> tuple[Tensor, ...]:
        # Only in a GRU do the two biases act apart.
        bias = self.input_bias if self.cell == "gru" else self.input_bias + self.state_bias
        return self.input_weight, self.state_weight, bias, self.state_bias

    def _last_states(self, x: Tensor, steps: int) -> Tensor:
        """Return the last `steps` states of each pass: (stay, step, channel, direction, unit)."""
        if has_kernels(x):
            return _kernels().Recur.apply(x, self.starts, steps, *self._kernel_weights())
        inputs = pad(x, (0, 1))[:, :, self.columns]  # stay, hour, channel, column
        weight = pad(self.input_weight, (0, 0, 0, 1))[:, self.columns]
        driven = torch.einsum("stci,dcig->tdcsg", inputs, weight) + self.input_bias
        h = c = x.new_zeros(*driven.shape[1:4], self.state_weight.shape[2])
        states = []  # each is (direction, channel, stay, unit)
        for from_input in _reverse_second_direction(driven):
            h, c = self._step(from_input, h, c)
            states.append(h)
        return _reverse_second_direction(torch.stack(states[-steps:])).permute(3, 0, 2, 1, 4)

    def _step(self, from_input: Tensor, h: Tensor, c: Tensor) -> tuple[Tensor, Tensor]:
        from_state = h @ self.state_weight + self.state_bias
        if self.cell == "lstm":
            i, f, g, o = (from_input + from_state).chunk(4, dim=-1)
            c = f.sigmoid() * c + i.sigmoid() * g.tanh()
            return o.sigmoid() * c.tanh(), c
        if self.cell == "gru":
            reset, update, _ = (from_input + from_state).sigmoid().chunk(3, dim=-1)
            new = from_input.chunk(3, dim=-1)[2] + reset * from_state.chunk(3, dim=-1)[2]
            return update * h + (1 - update) * new.tanh(), c
        return (from_input + from_state).tanh(), c


def _reverse_second_direction(sequence: Tensor) -> Tensor:
    """Turn time round in the backward direction of (hour, direction, ...), if there is one."""
    return torch.cat([sequence[:, :1], sequence[:, 1:].flip(0)], dim=1)


def attend(query: Tensor, key: Tensor, value: Tensor, scale: float = 1, drop: float = 0) -> Tensor:
    """Return softmax(scale * query . key) @ value, with a share `drop` of the weights dropped.

    Each is (stay, token, feature), or (stay, group, token, feature) for one attention a group.
    """
    keep = sequence_mask((*query.shape[:-1], key.shape[-2]), drop, query) if drop else None
    if query.ndim == 4 and has_kernels(query):  # torch is slow on many small matrices
        return _kernels().Attend.apply(scale, keep, query, key, value)
    weights = (scale * query @ key.mT).softmax(dim=-1)
    return (weights if keep is None else weights * keep) @ value


def pool(states: Tensor, of_own: Tensor, of_last: Tensor, offset: Tensor, query: Tensor) -> Tensor:
    """Average (stay, hour, channel, unit) over its hours, to (stay, channel, unit).

    Hour t's share is the softmax of query . tanh(h_t @ of_own + h_last @ of_last + offset_t).
    Each weight has the channel as its first axis.
    """
    if has_kernels(states):
        return _kernels().Pool.apply(states, of_own, of_last, offset, query)
    h = states.transpose(1, 2)  # stay, channel, hour, unit
    keys = (h @ of_own + h[:, :, -1:] @ of_last + offset).tanh()
    return ((query @ keys.mT).softmax(dim=-1) @ h).squeeze(2)
