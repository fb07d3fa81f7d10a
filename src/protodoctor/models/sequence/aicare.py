"""AICare (Ma et al., Patterns 2023): the layers of its released code that take effect."""

import torch
from torch import Tensor, nn

from protodoctor.models.nn._kernels.layout import from_lanes, to_lanes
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
        final = self.recurrent(to_lanes(grid), last_only=True)  # block, 1, column, 2 x width, lane
        columns = final.unflatten(3, (2, WIDTH)).sum(dim=3)
        demographics = self.demographics(statics).tanh()
        tokens = self.dropout(torch.cat([columns, to_lanes(demographics[:, None, None])], dim=2))
        query, columns = self.query(tokens.mean(dim=2, keepdim=True)), tokens[:, :, :-1]
        context = attend(query, self.key(columns), self.value(columns), drop=self.dropout.current)
        joined = torch.cat([from_lanes(context.flatten(1, 3), len(grid)), demographics], dim=1)
        return self.output(self.dropout(joined)).squeeze(1), 0.0
