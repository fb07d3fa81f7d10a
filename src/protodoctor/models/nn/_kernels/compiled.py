"""The CPU kernels as PyTorch operations with gradients. ops.py describes their arguments."""

from typing import Any

import torch
from torch import Tensor
from torch.autograd import Function

from protodoctor.models.nn._kernels import dense_kernels, pooling_kernels, recurrent_kernels
from protodoctor.models.nn._kernels.layout import LANES


def _launch(kernel: Any, *arguments: Any) -> None:
    kernel(*(a.detach().numpy() if isinstance(a, Tensor) else a for a in arguments))


def _whole_lanes(tensor: Tensor) -> Tensor:
    """The kernels take any strides, as long as a vector's lanes lie side by side."""
    return tensor if tensor.stride(-1) == 1 else tensor.contiguous()


def _scratch(cell: int, hours: int, units: int) -> list[Tensor]:
    # A spare column keeps the rows from competing for the same few cache sets.
    gates, hidden = torch.empty(2, hours, cell * units + 1, LANES)[:, :, :-1]
    states = torch.zeros(2, hours + 1, units + 1, LANES)[:, :, :-1]
    return [gates, hidden if cell == recurrent_kernels.GRU else gates, *states]


class Recur(Function):
    @staticmethod
    def forward(context: Any, x: Tensor, starts: Tensor, kept: int, *weights: Tensor) -> Tensor:
        x, (directions, channels, units, width) = x.contiguous(), weights[1].shape
        context.save_for_backward(x, starts, *weights)
        cell = context.cell = width // units
        out = torch.empty(len(x), kept, channels, directions, units, LANES)
        scratch = _scratch(cell, x.shape[1], units)
        _launch(recurrent_kernels.forward, cell, x, starts, *weights, *scratch, out)
        return out

    @staticmethod
    def backward(context: Any, d_out: Tensor) -> Any:
        x, starts, *weights = context.saved_tensors
        cell, units, needs_dx = context.cell, d_out.shape[4], context.needs_input_grad[0]
        dx = torch.empty_like(x if needs_dx else x[:0])
        gradients = [torch.zeros_like(weight) for weight in weights]
        scratch = [*_scratch(cell, x.shape[1], units), torch.empty(2, units, LANES)]
        inputs = [cell, x, starts, *weights, *scratch, d_out.contiguous()]
        _launch(recurrent_kernels.backward, *inputs, dx, *gradients)
        return dx if needs_dx else None, None, None, *gradients


class Linear(Function):
    @staticmethod
    def forward(context: Any, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        x, weight = _whole_lanes(x), weight.contiguous()
        context.save_for_backward(x, weight)
        out = torch.empty(*x.shape[:3], weight.shape[2], LANES)
        _launch(dense_kernels.linear_forward, x, weight, bias.contiguous(), out)
        return out

    @staticmethod
    def backward(context: Any, d_out: Tensor) -> Any:
        x, weight = context.saved_tensors
        gradients = torch.empty_like(x), torch.zeros_like(weight), torch.zeros_like(weight[:, :1])
        _launch(dense_kernels.linear_backward, x, weight, _whole_lanes(d_out), *gradients)
        return gradients


class Attend(Function):
    @staticmethod
    def forward(context: Any, scale: float, keep: Tensor | None, *inputs: Tensor) -> Tensor:
        query, key, value = (_whole_lanes(tensor) for tensor in inputs)
        keep = query[:0] if keep is None else keep
        context.save_for_backward(query, key, value, keep)
        context.scale = scale
        weights = torch.empty(query.shape[2], key.shape[2], LANES)
        out = torch.empty(*query.shape[:3], *value.shape[3:])
        _launch(dense_kernels.attend_forward, query, key, value, keep, scale, weights, out)
        return out

    @staticmethod
    def backward(context: Any, d_out: Tensor) -> Any:
        query, key, value, keep = context.saved_tensors
        scratch = torch.empty(2, query.shape[2], key.shape[2], LANES)
        gradients = [torch.empty_like(tensor) for tensor in (query, key, value)]
        inputs = [query, key, value, keep, context.scale, *scratch, _whole_lanes(d_out)]
        _launch(dense_kernels.attend_backward, *inputs, *gradients)
        return None, None, *gradients


class Pool(Function):
    @staticmethod
    def forward(context: Any, *inputs: Tensor) -> Tensor:
        states, *weights = (tensor.contiguous() for tensor in inputs)
        context.save_for_backward(states, *weights)
        blocks, hours, channels, units, _ = states.shape
        scratch = torch.empty(hours, weights[0].shape[2], LANES), torch.empty(1, hours, LANES)
        out = torch.empty(blocks, channels, 1, units, LANES)
        _launch(pooling_kernels.forward, states, *weights, *scratch, out)
        return out.squeeze(2)

    @staticmethod
    def backward(context: Any, d_out: Tensor) -> Any:
        states, *weights = context.saved_tensors
        hours, width = weights[2].shape[1:]
        shapes = (hours, width), (1, hours), (1, hours), (1, width)
        scratch = [torch.empty(*shape, LANES) for shape in shapes]
        gradients = torch.empty_like(states), *map(torch.zeros_like, weights)
        d_out = d_out.unsqueeze(2).contiguous()
        _launch(pooling_kernels.backward, states, *weights, *scratch, d_out, *gradients)
        return gradients
