"""The layers that all networks are built from. Tensors are (block, ..., lane): see layout.py."""

from collections.abc import Sequence
from itertools import accumulate

import torch
from torch import Tensor, nn

from protodoctor.core.progress import log
from protodoctor.models.nn._kernels import compiled, portable
from protodoctor.models.nn.dropout import dropout_mask, uniform

GATES = {"plain": 1, "gru": 3, "lstm": 4}


def is_compiled(tensor: Tensor) -> bool:
    return tensor.device.type == "cpu" and tensor.dtype == torch.float32


def compile_kernels() -> None:
    """Importing this module has compiled the kernels, or has found them in the cache."""
    log.info("the CPU kernels are ready")


class ChannelwiseRecurrent(nn.Module):
    """One recurrent layer for each channel; channel k reads the next `widths[k]` columns.

    It computes, and is initialised like, a torch.nn.LSTM, GRU or RNN per channel.
    """

    def __init__(self, cell: str, widths: Sequence[int], units: int, directions: int = 1) -> None:
        super().__init__()
        self.cell, self.starts = cell, torch.tensor([0, *accumulate(widths)])
        bound, gates = units**-0.5, GATES[cell] * units
        self.input_weight = uniform(bound, directions, sum(widths), gates)
        self.state_weight = uniform(bound, directions, len(widths), units, gates)
        self.input_bias = uniform(bound, directions, len(widths), 1, gates)
        self.state_bias = uniform(bound, directions, len(widths), 1, gates)

    def forward(self, x: Tensor, last_only: bool = False) -> Tensor:
        """Map (block, hour, column, lane) to (block, hour, channel, direction x unit, lane).

        With `last_only`, the one hour that is returned holds each direction's final state.
        """
        # Only in a GRU do the two biases act apart.
        bias = self.input_bias if self.cell == "gru" else self.input_bias + self.state_bias
        weights = self.input_weight, self.state_weight, bias, self.state_bias
        recur = compiled.Recur.apply if is_compiled(x) else portable.recur
        return recur(x, self.starts, 1 if last_only else x.shape[1], *weights).flatten(3, 4)


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """Map the features of (block, ..., feature, lane) by a weight of (feature, out).

    With a weight of (group, feature, out), x is (block, group, row, feature, lane).
    """
    if weight.ndim == 2:
        rows = x.reshape(len(x), 1, -1, *x.shape[-2:])
        return linear(rows, weight[None], bias).reshape(*x.shape[:-2], -1, x.shape[-1])
    bias = torch.zeros_like(weight[:, :1]) if bias is None else bias.view(len(weight), 1, -1)
    return (compiled.Linear.apply if is_compiled(x) else portable.linear)(x, weight, bias)


class Linear(nn.Module):
    """torch.nn.Linear for (block, ..., feature, lane)."""

    def __init__(self, inputs: int, outputs: int, bias: bool = True) -> None:
        super().__init__()
        self.weight = uniform(inputs**-0.5, inputs, outputs)
        self.bias = uniform(inputs**-0.5, outputs) if bias else None

    def forward(self, x: Tensor) -> Tensor:
        return linear(x, self.weight, self.bias)


def attend(query: Tensor, key: Tensor, value: Tensor, scale: float = 1, drop: float = 0) -> Tensor:
    """Return softmax(scale * query . key) @ value; each is (block, group, token, feature, lane)."""
    shape = (*query.shape[:3], key.shape[2], query.shape[4])
    keep = dropout_mask(shape, drop, query) if drop else None
    run = compiled.Attend.apply if is_compiled(query) else portable.attend
    return run(scale, keep, query, key, value)


def pool(states: Tensor, of_own: Tensor, of_last: Tensor, offset: Tensor, query: Tensor) -> Tensor:
    """Average (block, hour, channel, unit, lane) over its hours, to (block, channel, unit, lane).

    Hour t's share is the softmax of query . tanh(h_t @ of_own + h_last @ of_last + offset_t).
    Each weight has the channel as its first axis.
    """
    run = compiled.Pool.apply if is_compiled(states) else portable.pool
    return run(states, of_own, of_last, offset, query)
