"""Boosted trees that label invented stays for ProtoDoctor+. They see training stays only."""

import numpy as np
import torch
from torch import Tensor

from protodoctor.cohorts.splits import STOPPING_SHARE, patient_ranks
from protodoctor.core.progress import log
from protodoctor.models.nn.network import Stays
from protodoctor.models.tabular.boosted_trees import BoostedTrees
from protodoctor.models.tabular.estimator import Rows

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
        labels, patients = training.labels.cpu().numpy(), training.patients.cpu().numpy()
        rows = Rows(_rows(ranked, training.statics), labels, patients)
        ranks = patient_ranks(labels, patients, seed)
        for n in range(boosters):
            aside = (ranks + n / boosters) % 1 < STOPPING_SHARE
            booster = BoostedTrees(depth=DEPTH, rate=rate, restrained=True, seed=seed + n)
            self.boosters.append(booster.fit(rows.take(~aside), rows.take(aside)))
            log.info(f"fitted teacher {n + 1}/{boosters}")

    def lessons(self) -> tuple[Tensor, Tensor, Tensor]:
        """Invent stays that mix two training stays' variables. Return them and their risks."""
        count, variables = self.ranked.shape[:2]
        first, second = torch.randint(count, (2, count, 1))
        source = torch.where(torch.rand(count, variables) < SWAPPED_SHARE, second, first)
        ranked, statics = self.ranked[source, torch.arange(variables)], self.statics[first[:, 0]]
        rows = _rows(ranked, statics)
        logits = [booster.logits(rows) for booster in self.boosters]
        return (
            ranked,
            statics,
            torch.from_numpy(np.mean(logits, axis=0)).sigmoid().to(ranked.device),
        )
