"""What the training loop gives a network, and what it expects of one."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import torch
from torch import Tensor, nn

SCORING_BATCH = 64


@dataclass(frozen=True)
class Shape:
    channels: list[list[int]]  # per variable, its columns of the grid, mask included
    statics: int
    training_stays: int

    @property
    def widths(self) -> list[int]:
        return [len(columns) for columns in self.channels]

    @property
    def columns(self) -> int:
        return sum(self.widths)

    def by_variable(self, grid: Tensor) -> Tensor:
        """Return (stay, hour, column) with each variable's columns side by side."""
        order = torch.tensor([c for columns in self.channels for c in columns], device=grid.device)
        return grid.gather(2, order.expand_as(grid))


@dataclass(frozen=True)
class Stays:
    grid: Tensor  # standardised (stay, hour, column), or the trends of a network that reads them
    statics: Tensor  # stay, column; standardised
    labels: Tensor  # NaN where the outcome is not known
    ids: Tensor
    patients: Tensor

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, rows: Tensor | slice) -> "Stays":
        return Stays(*(tensor[rows] for tensor in vars(self).values()))

    def batches(self) -> Iterator["Stays"]:
        return (self[n : n + SCORING_BATCH] for n in range(0, len(self), SCORING_BATCH))


class Network(nn.Module):
    """`forward(grid, statics)` returns the logits, and a penalty that is zero outside training."""

    reads = "grid"

    def prepare(self, training: Stays) -> None:
        """Set whatever starts from the data, before the first epoch."""

    def before_epoch(self, training: Stays) -> None:
        """Act before an epoch's first step."""

    def after_epoch(self, epoch: int, training: Stays) -> None:
        """Act between an epoch's last step and its validation."""

    def project(self, training: Stays) -> None:
        """Replace the prototypes, if there are any, by training stays."""

    def calibrate(self, training: Stays, validation: Stays) -> None:
        """Correct the risks of the projected network."""

    def prototype_stays(self) -> Tensor:
        """Return the ids of the stays that stand for courses."""
        return torch.empty(0, dtype=torch.int64)

    def likeness(self, stays: Stays) -> Tensor:
        """Return how much each stay, at its last hour, resembles each of those prototypes."""
        raise NotImplementedError

    @torch.no_grad()
    def scan(self, stays: Stays, function: Callable[[Stays], Tensor]) -> Tensor:
        """Apply `function` batch by batch, without dropout, and join its results."""
        self.eval()
        return torch.cat([function(batch) for batch in stays.batches()])

    def logits(self, stays: Stays) -> Tensor:
        return self.scan(stays, lambda batch: self(batch.grid, batch.statics)[0])
