"""Random starting weights and dropout."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

# A CPU works on as many stays at once as one of its vector registers holds floats.
STAYS_AT_ONCE = 16 if torch.backends.cpu.get_cpu_capability() == "AVX512" else 8


def uniform(bound: float, *shape: int) -> nn.Parameter:
    """Return weights drawn evenly from -bound to bound."""
    return nn.Parameter(torch.empty(shape).uniform_(-bound, bound))


def _random_bytes(shape: Sequence[int], like: Tensor) -> Tensor:
    """One byte decides an entry, which is several times faster than torch's own dropout."""
    size = math.prod(shape)
    words = torch.empty((size + 7) // 8, dtype=torch.int64, device=like.device)
    return words.random_(-(2**63), None).view(torch.uint8)[:size].view(*shape)


def _mask(draws: Tensor, rate: float, like: Tensor) -> Tensor:
    dropped = round(256 * rate)
    return draws.ge_(dropped).to(like.dtype).mul_(256 / (256 - dropped))


def dropout_mask(shape: Sequence[int], rate: float, like: Tensor) -> Tensor:
    """Return zeros and 1 / (1 - rate), with the rate rounded to 256ths."""
    return _mask(_random_bytes(shape, like), rate, like)


def sequence_mask(shape: Sequence[int], rate: float, like: Tensor) -> Tensor:
    """Return a dropout mask of (stay, ...), whose draws are dealt to a few stays in turn.

    The order of the draws is part of what a seed means: another order trains other weights.
    """
    stays, groups = shape[0], math.ceil(shape[0] / STAYS_AT_ONCE)
    dealt = _random_bytes((groups, math.prod(shape[1:]), STAYS_AT_ONCE), like)
    return _mask(dealt.mT.reshape(-1, *shape[1:])[:stays], rate, like)


class Dropout(nn.Module):
    """Dropout for (stay, feature), or for sequences of (stay, ..., feature)."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate

    @property
    def current(self) -> float:
        """The rate in force: zero outside training."""
        return self.rate if self.training else 0

    def forward(self, x: Tensor) -> Tensor:
        if not self.training:
            return x
        draw = sequence_mask if x.ndim > 2 else dropout_mask
        return x * draw(x.shape, self.rate, x)
