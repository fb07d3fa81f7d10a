"""The layout of the networks' large tensors: (block, ..., lane), a batch cut into blocks."""

import torch
from torch import Tensor

# As many stays as one vector register holds floats. No result depends on it beyond rounding.
LANES = 16 if torch.backends.cpu.get_cpu_capability() == "AVX512" else 8


def to_lanes(batch: Tensor) -> Tensor:
    """Turn (stay, ...) into (block, ..., lane). Zeros fill the last block."""
    if spare := -len(batch) % LANES:
        batch = torch.cat([batch, batch.new_zeros(spare, *batch.shape[1:])])
    return batch.unflatten(0, (-1, LANES)).movedim(1, -1).contiguous()


def from_lanes(blocks: Tensor, stays: int) -> Tensor:
    """Turn (block, ..., lane) back into (stay, ...)."""
    return blocks.movedim(-1, 1).flatten(0, 1)[:stays]
