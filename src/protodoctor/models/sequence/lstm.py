"""The two LSTMs of the benchmark (Harutyunyan et al. 2019). Neither reads static values."""

import torch
from torch import Tensor, nn

from protodoctor.models.nn.dropout import Dropout
from protodoctor.models.nn.layers import ChannelwiseRecurrent
from protodoctor.models.nn.network import Network, Shape


class StackedLSTM(Network):
    """Bidirectional LSTMs over groups of columns, then one LSTM over all their outputs."""

    def __init__(self, shape: Shape, widths: list[int], first: int, second: int) -> None:
        super().__init__()
        self.shape = shape
        self.first = ChannelwiseRecurrent("lstm", widths, first, directions=2)
        self.second = ChannelwiseRecurrent("lstm", [2 * first * len(widths)], second)
        self.output = nn.Linear(second, 1)
        self.dropout = Dropout(0.3)

    def drop_inputs(self, x: Tensor) -> Tensor:
        """Drop the same inputs at every hour, as Keras does."""
        return x * self.dropout(torch.ones_like(x[:, :1]))

    def forward(self, grid: Tensor, statics: Tensor) -> tuple[Tensor, float]:
        states = self.first(self.drop_inputs(self.shape.by_variable(grid)))  # stay, hour, feature
        final = self.second.last(self.drop_inputs(states))  # stay, unit
        return self.output(self.dropout(final)).squeeze(1), 0.0


class PlainLSTM(StackedLSTM):
    def __init__(self, shape: Shape) -> None:
        super().__init__(shape, [shape.columns], first=8, second=16)


class ChannelwiseLSTM(StackedLSTM):
    def __init__(self, shape: Shape) -> None:
        super().__init__(shape, shape.widths, first=4, second=32)
