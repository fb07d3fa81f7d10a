"""The CPU kernels as PyTorch operations with gradients. layers.py describes their arguments."""

from typing import Any

import torch
from torch import Tensor
from torch.autograd import Function

from protodoctor.models.nn._kernels import attention_kernels, recurrent_kernels


def _launch(kernel: Any, *arguments: Any) -> None:
    kernel(*(a.detach().numpy() if isinstance(a, Tensor) else a for a in arguments))


class Recur(Function):
    @staticmethod
    def forward(context: Any, x: Tensor, starts: list[int], steps: int, *weights: Tensor) -> Tensor:
        inputs = x.contiguous(), torch.tensor(starts), *weights
        context.save_for_backward(*inputs)
        directions, channels, units, _ = weights[1].shape
        out = x.new_empty(len(x), steps, channels, directions, units)
        _launch(recurrent_kernels.forward, *inputs, out)
        return out

    @staticmethod
    def backward(context: Any, d_out: Tensor) -> Any:
        x, starts, *weights = context.saved_tensors
        needs_dx = context.needs_input_grad[0]
        dx = torch.empty_like(x if needs_dx else x[:0])
        gradients = [torch.zeros_like(weight) for weight in weights]
        _launch(recurrent_kernels.backward, x, starts, *weights, d_out.contiguous(), dx, *gradients)
        return dx if needs_dx else None, None, None, *gradients


class Attend(Function):
    @staticmethod
    def forward(context: Any, scale: float, keep: Tensor | None, *inputs: Tensor) -> Tensor:
        query, key, value = (tensor.contiguous() for tensor in inputs)
        keep = query[:0] if keep is None else keep.contiguous()
        context.save_for_backward(keep, query, key, value)
        context.scale = scale
        out = query.new_empty(*query.shape[:3], value.shape[3])
        _launch(attention_kernels.attend_forward, scale, keep, query, key, value, out)
        return out

    @staticmethod
    def backward(context: Any, d_out: Tensor) -> Any:
        keep, *inputs = context.saved_tensors
        gradients = [torch.empty_like(tensor) for tensor in inputs]
        d_out = d_out.contiguous()
        _launch(attention_kernels.attend_backward, context.scale, keep, *inputs, d_out, *gradients)
        return None, None, *gradients


class Pool(Function):
    @staticmethod
    def forward(context: Any, *inputs: Tensor) -> Tensor:
        states, *weights = (tensor.contiguous() for tensor in inputs)
        context.save_for_backward(states, *weights)
        out = states.new_empty(len(states), 1, *states.shape[2:])
        _launch(attention_kernels.pool_forward, states, *weights, out)
        return out.squeeze(1)

    @staticmethod
    def backward(context: Any, d_out: Tensor) -> Any:
        states, *weights = context.saved_tensors
        gradients = torch.empty_like(states), *map(torch.zeros_like, weights)
        d_out = d_out[:, None].contiguous()
        _launch(attention_kernels.pool_backward, states, *weights, d_out, *gradients)
        return gradients
