"""ProtoDoctor's encoder of the hourly grid, which ProtoryNet shares."""

from torch import Tensor, nn

from protodoctor.models.nn.dropout import Dropout
from protodoctor.models.nn.layers import ChannelwiseRecurrent, Linear, attend
from protodoctor.models.nn.network import Shape

UNITS = 8  # per variable and direction
TOKEN = 2 * UNITS
KEY = 32


class Encoder(nn.Module):
    """A two-layer bidirectional LSTM per variable, then attention over hours and variables."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape, variables = shape, len(shape.channels)
        self.width = variables * TOKEN
        self.first = ChannelwiseRecurrent("lstm", shape.widths, UNITS, directions=2)
        self.second = ChannelwiseRecurrent("lstm", [TOKEN] * variables, UNITS, directions=2)
        self.hour_maps = Linear(self.width, 2 * KEY, bias=False)  # queries, then keys
        self.variable_query = Linear(TOKEN, TOKEN)  # a map of the keys would fold into this one
        self.dropout = Dropout(0.5)

    def recur(self, grid: Tensor) -> Tensor:
        """Return the variables' states side by side: (stay, hour, width)."""
        first = self.first(self.shape.by_variable(grid))
        return first + self.second(first)

    def forward(self, grid: Tensor, last_only: bool = False) -> Tensor:
        """Return (stay, hour, width), for every hour or for the last alone."""
        states = self.recur(grid)
        query, key = self.hour_maps(states).chunk(2, dim=2)  # stay, hour, KEY
        h, query = (states[:, -1:], query[:, -1:]) if last_only else (states, query)
        h = h + self.dropout(attend(query, key, states, KEY**-0.5))
        h = h.unflatten(2, (-1, TOKEN))  # stay, hour, variable, TOKEN
        h = h + self.dropout(attend(self.variable_query(h), h, h, TOKEN**-0.5))
        return h.flatten(2)
