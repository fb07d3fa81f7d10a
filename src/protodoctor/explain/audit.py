"""How far a prototype network's explanations can be trusted, measured on its test stays."""

from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score

from protodoctor.explain.decomposition import array, decompose, merge_twins, nearest_course
from protodoctor.features.cohort import StoredCohort
from protodoctor.models.interface import Model
from protodoctor.models.nn.model import NetworkModel
from protodoctor.models.prototype.courses import CourseNetwork
from protodoctor.models.prototype.pahnet import PahNet
from protodoctor.models.storage import load_model

TOPS = (1, 3, 5)
CONTEXTS = {"charting_system": "charting system", "care_unit": "care unit"}
Measures = dict[str, float]


@dataclass(frozen=True)
class _Seed:
    measures: Measures
    nearest: np.ndarray
    adjustment: np.ndarray  # what dW adds to each stay, beyond its cohort's average patient


def audit(folders: list[Path], cohort: StoredCohort) -> Measures:
    """Return means over the seeds of one model. A measure that does not apply is left out."""
    seeds = [_look(load_model(folder), cohort) for folder in folders]
    measures = {
        name: float(np.mean([s.measures[name] for s in seeds])) for name in seeds[0].measures
    }
    if pairs := list(combinations(seeds, 2)):
        together = [adjusted_rand_score(a.nearest, b.nearest) for a, b in pairs]
        measures["Seeds agree on who belongs together"] = float(np.mean(together))
        signs = [
            np.mean(both[both != 0] > 0)
            for a, b in pairs
            if (both := a.adjustment * b.adjustment).any()
        ]
        measures |= (
            {"Seeds agree on the sign of dW's effect": float(np.mean(signs))} if signs else {}
        )
    return measures


def _look(model: Model, cohort: StoredCohort) -> _Seed:
    assert isinstance(model, NetworkModel)
    network, rows = model.network, cohort.rows("test")
    stays, fitted = model.stays(cohort.take(rows)), model.card.fitted
    nearest, shares, adjustment = nearest_course(network, stays), None, np.zeros(len(rows))
    measures = {"Prototypes": fitted["prototypes"], "Different stays": fitted["different_stays"]}
    if isinstance(network, CourseNetwork):
        parts = decompose(network, stays)
        shares, adjustment = parts.course_shares, parts.adjustment
    elif isinstance(network, PahNet):
        mean = array(network.likeness(model.stays(cohort.part("train")))).mean(axis=0)
        each = (array(network.likeness(stays)) - mean) * array(network.output.weight)
        shares = each @ merge_twins(network.stays)[1]
    if shares is not None:
        measures |= {f"Share of the top {top}": top_share(shares, top) for top in TOPS}
        leads = np.bincount(np.abs(shares).argmax(axis=1), minlength=shares.shape[1])
        measures["Percent of stays led by the rarest course"] = 100 * leads.min() / len(shares)
    for column, words in CONTEXTS.items():
        context = cohort.stays[rows][column].cast(pl.String).fill_null("")
        if context.n_unique() > 1:
            measures[f"Tracks the {words}"] = adjusted_mutual_info_score(
                context.to_numpy(), nearest
            )
    return _Seed(measures, nearest, adjustment)


def top_share(contributions: np.ndarray, top: int) -> float:
    """Return the median, over stays, of the largest contributions' share of their absolute sum.

    >>> top_share(np.array([[1.0, -6.0, 3.0]]), 2)
    0.9
    """
    sizes = -np.sort(-np.abs(contributions), axis=1)
    return float(np.median(sizes[:, :top].sum(axis=1) / np.maximum(sizes.sum(axis=1), 1e-12)))
