"""ConCare (Ma et al., AAAI 2020), as its laboratory's first public version computes it."""

import torch
from torch import Tensor, nn

from protodoctor.models.nn.distinct import for_distinct_courses
from protodoctor.models.nn.dropout import Dropout, uniform
from protodoctor.models.nn.layers import (
    ChannelwiseRecurrent,
    Linear,
    attend,
    has_kernels,
    pool,
    split_for_cache,
)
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

    def summarise_columns(self, grid: Tensor) -> Tensor:
        """Run a GRU over each column, and attend over its hours: (stay, column, width)."""
        if has_kernels(grid):
            return for_distinct_courses(grid, self._summarise_blocks)
        return self._pool(self.recurrent(grid), self.hour_key, self.hour_query)

    def _summarise_blocks(self, blocks: Tensor, columns: Tensor) -> Tensor:
        key, query = (own.index_select(0, columns) for own in (self.hour_key, self.hour_query))
        return self._pool(self.recurrent.of_channels(blocks, columns), key, query)

    @staticmethod
    def _pool(states: Tensor, key: Tensor, query: Tensor) -> Tensor:
        h = states.unflatten(2, (-1, WIDTH))  # stay, hour, column, width
        of_last, of_own, of_age = key.split([WIDTH, WIDTH, 1], dim=1)
        hours_ago = torch.arange(h.shape[1], device=h.device).flip(0)
        return pool(h, of_own, of_last, hours_ago[:, None] * of_age, query)

    def contextualise(self, columns: Tensor, statics: Tensor) -> tuple[Tensor, Tensor]:
        """Return the summary (stay, width) and the heads' joined outputs (stay, token, width)."""
        demographics = self.demographics(statics).tanh()[:, None]  # the last token
        f = self.dropout(torch.cat([columns, demographics], dim=1))
        query, key, value = (
            layer(f).unflatten(2, (HEADS, -1)).transpose(1, 2)  # stay, head, token, feature
            for layer in (self.query, self.key, self.value)
        )
        drop = self.dropout.current
        u = attend(query, key, value, (WIDTH // HEADS) ** -0.5, drop).transpose(1, 2).flatten(2)
        g = f + self.dropout(self.merge(u))
        z = g + self.dropout(self.feed_forward(g))
        # The demographic token asks, and all tokens answer.
        query = self.final_query(z[:, -1:])
        return attend(query, self.final_key(z), self.final_value(z), drop=drop).squeeze(1), u

    def forward(self, grid: Tensor, statics: Tensor) -> tuple[Tensor, Tensor | float]:
        columns = self.summarise_columns(grid)
        pieces = list(map(self.contextualise, split_for_cache(columns), split_for_cache(statics)))
        logits = self.output(torch.cat([summary for summary, _ in pieces])).squeeze(1)
        if not self.training or len(grid) == 1:
            return logits, 0.0
        # The penalty is on the covariance, over the batch, of each token's units.
        u = torch.cat([heads[:, : self.decorrelated_tokens] for _, heads in pieces])
        centred = (u - u.mean(dim=0)).transpose(0, 1)  # token, stay, width
        covariance = centred.mT @ centred / (len(grid) - 1)
        return logits, DECORRELATION_WEIGHT * covariance.triu(1).square().sum()
