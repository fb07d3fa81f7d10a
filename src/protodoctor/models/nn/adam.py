"""PyTorch's fused Adam over a network's parameters, with state that is a flat set of tensors.

torch.optim.Adam's class imports torch's compiler, which takes longer than a quick run trains.
"""

import torch
from torch import Tensor, nn
from torch.optim.adam import adam


class Adam:
    def __init__(self, network: nn.Module, learning_rate: float) -> None:
        self.parameters, self.learning_rate = list(network.parameters()), learning_rate
        self.means, self.squares = ([torch.zeros_like(p) for p in self.parameters] for _ in "ab")
        self.steps = [p.new_zeros(()) for p in self.parameters]

    def state(self) -> dict[str, Tensor]:
        return {str(n): tensor for n, tensor in enumerate(self.means + self.squares + self.steps)}

    def descend(self, loss: Tensor) -> None:
        """Take one step. A parameter that the loss does not reach is an error."""
        gradients = [g.contiguous() for g in torch.autograd.grad(loss, self.parameters)]
        with torch.no_grad():
            adam(
                list(self.parameters), gradients, self.means, self.squares, [], self.steps,
                fused=True, amsgrad=False, maximize=False,
                lr=self.learning_rate, beta1=0.9, beta2=0.999, eps=1e-8, weight_decay=0,
            )  # fmt: skip
