"""What each organ adds to the log odds, for the models that can say so."""

import numpy as np

from protodoctor.features.cohort import Cohort
from protodoctor.models.interface import Arrays, Model

ORGAN_MEANS = "organ_means"  # their key in a card's `fitted`, where they are of the training stays


def organ_effects(model: Model, cohort: Cohort) -> Arrays:
    """Return each organ's contribution to each sample before the card's calibration, or nothing."""
    if not hasattr(model, "organ_contributions"):
        return {}
    batches = [model.organ_contributions(batch) for batch in cohort.batches()]
    slope = model.card.calibration.slope
    return {organ: np.concatenate([own[organ] for own in batches]) / slope for organ in batches[0]}
