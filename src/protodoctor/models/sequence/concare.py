"""ConCare (Ma et al., AAAI 2020), as its laboratory's first public version computes it."""

import torch
from torch import Tensor, nn

from protodoctor.models.nn._kernels.layout import from_lanes, to_lanes
from protodoctor.models.nn.dropout import Dropout, uniform
from protodoctor.models.nn.layers import ChannelwiseRecurrent, Linear, attend, is_compiled, pool
from protodoctor.models.nn.network import Network, Shape

WIDTH, HEADS, KEY, FEED_FORWARD = 32, 4, 8, 256
DECORRELATION_WEIGHT = 1000


class ConCare(Network):
    """Biases that a softmax cancels are left out, as they could never get a gradient."""

    def __init__(self, shape: Shape, decorrelated_tokens: int) -> None:
        super().__init__()
        columns, self.decorrelated_tokens = shape.columns, decorrelated_tokens
        self.recurrent = ChannelwiseRecurrent("gru", [1] * columns, WIDTH)
        self.hour_key = uniform(KEY**-0.5, columns, 2 * WIDTH + 1, KEY)  # last, own, hours ago
        self.hour_query = uniform(1, columns, 1, KEY)
        with torch.no_grad():  # every column starts from the same draw
            for weight in self.recurrent.parameters():
                weight[:, 1:] = weight[:, :1]
            for weight in (self.hour_key, self.hour_query):
                weight[1:] = weight[:1]
        self.demographics = nn.Linear(shape.statics, WIDTH)
        self.query, self.value, self.merge = (Linear(WIDTH, WIDTH) for _ in range(3))
        self.key = Linear(WIDTH, WIDTH, bias=False)
        self.feed_forward = nn.Sequential(
            Linear(WIDTH, FEED_FORWARD), nn.ReLU(), Dropout(0.1), Linear(FEED_FORWARD, WIDTH)
        )
        self.final_query, self.final_value = Linear(WIDTH, WIDTH), Linear(WIDTH, WIDTH)
        self.final_key = Linear(WIDTH, WIDTH, bias=False)
        self.output = nn.Linear(WIDTH, 1)
        self.dropout = Dropout(0.5)

    def summarise_columns(self, x: Tensor) -> Tensor:
        """Map (block, hour, column, lane) to a token per column: (block, column, width, lane)."""
        of_last, of_own, of_age = self.hour_key.split([WIDTH, WIDTH, 1], dim=1)
        hours_ago = torch.arange(x.shape[1] - 1, -1, -1, dtype=x.dtype, device=x.device)
        offset = hours_ago[:, None] * of_age
        return pool(self.recurrent(x), of_own, of_last, offset, self.hour_query)

    def contextualise(self, x: Tensor, demographics: Tensor) -> tuple[Tensor, Tensor]:
        """Return each stay's summary (block, width, lane) and the heads' joined outputs."""
        tokens = self.dropout(torch.cat([self.summarise_columns(x), demographics], dim=1))
        query, key, value = (
            layer(tokens).unflatten(2, (HEADS, -1)).transpose(1, 2)
            for layer in (self.query, self.key, self.value)
        )
        heads = attend(query, key, value, (WIDTH // HEADS) ** -0.5, self.dropout.current)
        heads = heads.transpose(1, 2).flatten(2, 3)
        tokens = self.dropout(self.merge(heads), onto=tokens)
        tokens = self.dropout(self.feed_forward(tokens), onto=tokens).unsqueeze(1)
        asked = (
            self.final_query(tokens[:, :, -1:]),
            self.final_key(tokens),
            self.final_value(tokens),
        )
        return attend(*asked, drop=self.dropout.current).flatten(1, 3), heads

    def forward(self, grid: Tensor, statics: Tensor) -> tuple[Tensor, Tensor | float]:
        x, demographics = to_lanes(grid), to_lanes(self.demographics(statics).tanh()[:, None])
        # One block's states fit in a CPU's cache; a whole batch's do not.
        blocks = 1 if is_compiled(x) else len(x)
        pieces = map(self.contextualise, x.split(blocks), demographics.split(blocks))
        summary, heads = (torch.cat(piece) for piece in zip(*pieces, strict=True))
        logits = self.output(from_lanes(summary, len(grid))).squeeze(1)
        if not self.training or len(grid) == 1:
            return logits, 0.0
        heads = from_lanes(heads[:, : self.decorrelated_tokens], len(grid)).transpose(0, 1)
        centred = heads - heads.mean(dim=1, keepdim=True)  # token, stay, width
        covariance = centred.transpose(1, 2) @ centred / (len(grid) - 1)
        return logits, DECORRELATION_WEIGHT * covariance.triu(1).square().sum()
