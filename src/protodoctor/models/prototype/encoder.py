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
        """Return the variables' states side by side: (block, hour, width, lane)."""
        first = self.first(self.shape.by_variable(grid)).flatten(2, 3)
        return first + self.second(first).flatten(2, 3)

    def forward(self, grid: Tensor, last_only: bool = False) -> Tensor:
        """Return (block, hour, width, lane), for every hour or for the last alone."""
        joined = self.recur(grid).unsqueeze(1)
        query, key = self.hour_maps(joined).chunk(2, dim=3)
        query, asking = (query[:, :, -1:], joined[:, :, -1:]) if last_only else (query, joined)
        mixed = attend(query, key, joined, KEY**-0.5)
        tokens = self.dropout(mixed, onto=asking).squeeze(1).unflatten(2, (-1, TOKEN))
        mixed = attend(self.variable_query(tokens), tokens, tokens, TOKEN**-0.5)
        return self.dropout(mixed, onto=tokens).flatten(2, 3)
