"""AICare (Ma et al., Patterns 2023): the layers of its released code that take effect."""

import torch
from torch import Tensor, nn

from protodoctor.models.nn.dropout import Dropout
from protodoctor.models.nn.layers import ChannelwiseRecurrent, Linear, attend
from protodoctor.models.nn.network import Network, Shape

WIDTH = 8


class AICare(Network):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.recurrent = ChannelwiseRecurrent("plain", [1] * shape.columns, WIDTH, directions=2)
        self.demographics = nn.Linear(shape.statics, WIDTH)
        self.query, self.value = Linear(WIDTH, WIDTH), Linear(WIDTH, WIDTH)
        self.key = Linear(WIDTH, WIDTH, bias=False)  # a softmax ignores a key's bias
        self.output = nn.Linear(2 * WIDTH, 1)
        self.dropout = Dropout(0.3)

    def forward(self, grid: Tensor, statics: Tensor) -> tuple[Tensor, float]:
        # A column's token is the sum of its two directions' final states.
        f = self.recurrent.last(grid).unflatten(1, (-1, 2, WIDTH)).sum(dim=2)  # stay, column, width
        g = self.demographics(statics).tanh()  # stay, width
        tokens = self.dropout(torch.cat([f, g[:, None]], dim=1))
        # The mean of all tokens asks, and the columns answer.
        query, f = self.query(tokens.mean(dim=1, keepdim=True)), tokens[:, :-1]
        context = attend(query, self.key(f), self.value(f), drop=self.dropout.current).squeeze(1)
        return self.output(self.dropout(torch.cat([context, g], dim=1))).squeeze(1), 0.0
