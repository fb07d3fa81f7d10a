"""Random starting weights and dropout."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn


def uniform(bound: float, *shape: int) -> nn.Parameter:
    return nn.Parameter(torch.empty(shape).uniform_(-bound, bound))


def dropout_mask(shape: Sequence[int], rate: float, like: Tensor) -> Tensor:
    """Return zeros and 1 / (1 - rate), with the rate rounded to 256ths.

    One random byte decides an entry, which is several times faster than torch's own dropout.
    """
    size, dropped = torch.Size(shape).numel(), round(256 * rate)
    words = torch.empty((size + 7) // 8, dtype=torch.int64, device=like.device)
    octets = words.random_(-(2**63), None).view(torch.uint8)[:size].view(*shape)
    return octets.ge_(dropped).to(like.dtype).mul_(256 / (256 - dropped))


class Dropout(nn.Module):
    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate

    @property
    def current(self) -> float:
        """The rate in force: zero outside training."""
        return self.rate if self.training else 0

    def forward(self, x: Tensor, onto: Tensor | None = None) -> Tensor:
        """Drop entries of x and, for a skip connection, add the result `onto` another tensor."""
        if not self.training:
            return x if onto is None else onto + x
        mask = dropout_mask(x.shape, self.rate, x)
        return x * mask if onto is None else torch.addcmul(onto, x, mask)
