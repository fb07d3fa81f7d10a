"""An LSTM for hourly tasks. It reads forwards only, through the day before each prediction."""

from dataclasses import dataclass
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn

from protodoctor.features.cohort import Cohort
from protodoctor.features.hourly import CLOCK_HOURS, HourlyCohort
from protodoctor.features.scaling import Scaler, numeric_statics
from protodoctor.models.card import Card
from protodoctor.models.nn.model import NetworkModel
from protodoctor.models.nn.network import Network, Shape

HOURS_READ = 24
UNITS, JOINED = 32, 64
DROPOUT = 0.3
MOST_DEVIATIONS = 5  # standard deviations; a value further out is cut to this


class ForwardLSTM(Network):
    """The last state joins the static values, the clock and each variable's latest value."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        variables = len(shape.channels)
        context = shape.statics + len(CLOCK_HOURS) - 1 + variables
        self.dropout = nn.Dropout(DROPOUT)
        self.lstm = nn.LSTM(2 * variables, UNITS, batch_first=True)
        self.output = nn.Sequential(
            nn.Linear(UNITS + context, JOINED), nn.SiLU(), self.dropout, nn.Linear(JOINED, 1)
        )

    def forward(self, grid: Tensor, statics: Tensor) -> tuple[Tensor, float]:
        same_every_hour = self.dropout(torch.ones_like(grid[:, :1]))
        states, _ = self.lstm(grid * same_every_hour)  # sample, hour, unit
        return self.output(torch.cat([states[:, -1], statics], dim=1)).squeeze(1), 0.0


@dataclass(frozen=True)
class RecentHours:
    """Stands for a tensor (sample, hour, values then masks) that is too big to hold."""

    charted: np.ndarray
    starts: np.ndarray
    hours: np.ndarray
    scaler: Scaler
    device: str

    def __getitem__(self, rows: Tensor | slice) -> Tensor:
        own = rows.numpy() if isinstance(rows, Tensor) else rows
        hour = self.hours[own, None] + np.arange(-HOURS_READ, 0)
        values = self.charted[self.starts[own, None] + hour.clip(0)]
        values[hour < 0] = np.nan  # before admission
        both = np.concatenate([_scaled(values, self.scaler), ~np.isnan(values)], axis=2)
        return torch.from_numpy(both).to(self.device)


class HourlyLSTM(NetworkModel):
    def __init__(self, card: Card) -> None:
        super().__init__(card, ForwardLSTM)

    def fit_scaling(self, training: Cohort) -> dict[str, Scaler]:
        numeric = np.r_[numeric_statics(training.schema), [False] * (len(CLOCK_HOURS) - 1)]
        return {
            "levels": Scaler.fit(_latest_values(training)),
            "statics": Scaler.fit(training.statics, numeric),
        }

    def inputs(self, cohort: Cohort) -> tuple[Tensor, Tensor]:
        assert isinstance(cohort, HourlyCohort)
        levels, timeline = self.card.scaling["levels"], cohort.timeline
        starts = timeline.starts[cohort.stay_rows]
        recent = RecentHours(timeline.charted, starts, cohort.sample_hours, levels, self.device)
        statics = _scaled(cohort.statics, self.card.scaling["statics"])
        context = np.hstack([statics, _scaled(_latest_values(cohort), levels)])
        return cast(Tensor, recent), torch.from_numpy(context).to(self.device)


def _latest_values(cohort: Cohort) -> np.ndarray:
    return cohort.trends[..., cohort.trend_names.index("last")]


def _scaled(values: np.ndarray, scaler: Scaler) -> np.ndarray:
    return scaler.apply(values).clip(-MOST_DEVIATIONS, MOST_DEVIATIONS)
