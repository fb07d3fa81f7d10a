"""Boosted trees that label invented stays for ProtoDoctor+. They see training stays only."""

import numpy as np
import torch
from torch import Tensor

from protodoctor.cohorts.splits import STOPPING_SHARE, patient_ranks
from protodoctor.core.progress import log
from protodoctor.models.nn.network import Stays
from protodoctor.models.tabular.booster import grow

DEPTH = 4
SWAPPED_SHARE = 0.5


def _rows(ranked: Tensor, statics: Tensor) -> np.ndarray:
    return torch.cat([ranked.flatten(1), statics], dim=1).cpu().numpy()


class Teacher:
    """Each booster stops on a different part of the training patients."""

    def __init__(
        self, ranked: Tensor, training: Stays, boosters: int, rate: float, seed: int
    ) -> None:
        self.ranked, self.statics, self.boosters = ranked, training.statics, []
        x, y = _rows(ranked, training.statics), training.labels.cpu().numpy()
        ranks = patient_ranks(y, training.patients.cpu().numpy(), seed)
        for n in range(boosters):
            aside = (ranks + n / boosters) % 1 < STOPPING_SHARE
            booster, loss = grow(
                (x[~aside], y[~aside]), (x[aside], y[aside]), DEPTH, rate, seed + n
            )
            self.boosters.append(booster)
            log.info(f"teacher {n + 1}/{boosters}: loss {loss:.4f} on its stopping patients")

    def lessons(self) -> tuple[Tensor, Tensor, Tensor]:
        """Invent stays that mix two training stays' variables. Return them and their risks."""
        count, variables = self.ranked.shape[:2]
        first, second = torch.randint(count, (2, count, 1))
        source = torch.where(torch.rand(count, variables) < SWAPPED_SHARE, second, first)
        ranked, statics = self.ranked[source, torch.arange(variables)], self.statics[first[:, 0]]
        rows = _rows(ranked, statics)
        logits = [booster.inplace_predict(rows, predict_type="margin") for booster in self.boosters]
        return (
            ranked,
            statics,
            torch.from_numpy(np.mean(logits, axis=0)).sigmoid().to(ranked.device),
        )
