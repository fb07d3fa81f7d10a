"""ProtoDoctor+'s encoder: a small network a variable, and one layer that joins them."""

import torch
from torch import Tensor, nn
from torch.nn.functional import silu

from protodoctor.features.trends import TRENDS
from protodoctor.models.nn.dropout import dropout_mask, uniform
from protodoctor.models.nn.network import Shape

KNOTS = 127  # quantiles of each trend
UNITS, JOINED = 16, 32
DROP_TRENDS, DROP_VARIABLES, DROP_JOINED = 0.4, 0.2, 0.3
AVERAGED_STEPS = 100


class Evidence(nn.Module):
    """Maps ranked trends and static values to a logit. Outside training, weights are averaged."""

    knots: Tensor
    steps: Tensor

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        variables, inputs = len(shape.channels), len(TRENDS) + 1
        self.live = nn.ParameterDict(
            {
                "first": uniform(1.2 * inputs**-0.5, variables, inputs, UNITS),
                "first_bias": uniform(0.9, variables, 1, UNITS),
                "direct": nn.Parameter(torch.zeros(variables, UNITS, 1)),
                "join": uniform((variables * UNITS) ** -0.5, variables, UNITS, JOINED),
                "statics": uniform(0.5 * shape.statics**-0.5, shape.statics, JOINED),
                "join_bias": uniform(0.2, JOINED),
                "output": nn.Parameter(torch.zeros(JOINED)),
                "statics_direct": nn.Parameter(torch.zeros(shape.statics)),
                "bias": nn.Parameter(torch.tensor([-2.0])),
            }
        )
        self.averaged = nn.Module()
        for name, weight in self.live.items():
            self.averaged.register_buffer(name, weight.detach().clone())
        self.register_buffer("knots", torch.zeros(variables * len(TRENDS), KNOTS))
        self.register_buffer("steps", torch.zeros(()))

    def weight(self, name: str) -> Tensor:
        return self.live[name] if self.training else self.averaged.get_buffer(name)

    @torch.no_grad()
    def average(self) -> None:
        self.steps += 1
        share = (4 / (self.steps + 3)).clamp_min(1 / AVERAGED_STEPS)
        for name, weight in self.live.items():
            self.averaged.get_buffer(name).lerp_(weight, share)

    def learn_ranks(self, trends: Tensor) -> None:
        columns = trends.flatten(1).T
        # Devices disagree on where NaN sorts, and infinity is last on all of them.
        ordered = columns.masked_fill(columns.isnan(), torch.inf).sort(dim=1).values
        counts = ordered.isfinite().sum(dim=1, keepdim=True)
        levels = torch.arange(1, KNOTS + 1, device=trends.device) / (KNOTS + 1)
        self.knots.copy_(ordered.gather(1, (levels * counts).long()).nan_to_num(posinf=0))

    def rank(self, trends: Tensor) -> Tensor:
        """Return each trend as a normal score among the training stays, 0 if it is missing."""
        columns = trends.flatten(1).T.contiguous()
        sides = (torch.searchsorted(self.knots, columns, right=side) for side in (False, True))
        levels = (torch.arange(2 * KNOTS + 1, device=trends.device) + 1) / (2 * KNOTS + 2)
        scores = torch.special.ndtri(levels)[next(sides) + next(sides)]
        scores = scores.masked_fill(columns.isnan(), 0).T.reshape(trends.shape)
        return torch.cat([scores, trends[..., :1].isnan()], dim=2)

    def parts(self, ranked: Tensor, drops: bool = False) -> Tensor:
        """Return (variable, stay, 1 + JOINED): what each adds to the logit and the joint layer."""
        x = ranked.transpose(0, 1)
        x = x * dropout_mask(x.shape, DROP_TRENDS, x) if drops else x
        units = silu(torch.baddbmm(self.weight("first_bias"), x, self.weight("first")))
        units = units * dropout_mask((*x.shape[:2], 1), DROP_VARIABLES, x) if drops else units
        return units @ torch.cat([self.weight("direct"), self.weight("join")], dim=2)

    def finish(self, total: Tensor, statics: Tensor, drops: bool = False) -> Tensor:
        """Return the logit for the sum of the variables' parts. Leading axes broadcast."""
        joined = silu(total[..., 1:] + statics @ self.weight("statics") + self.weight("join_bias"))
        joined = joined * dropout_mask(joined.shape, DROP_JOINED, joined) if drops else joined
        direct = total[..., 0] + statics @ self.weight("statics_direct") + self.weight("bias")
        return direct + joined @ self.weight("output")

    def forward(self, ranked: Tensor, statics: Tensor, drops: bool = False) -> Tensor:
        return self.finish(self.parts(ranked, drops).sum(dim=0), statics, drops)
