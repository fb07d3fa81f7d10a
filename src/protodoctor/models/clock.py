"""A model that knows only the hour since admission: the score that any other has to beat."""

import numpy as np

from protodoctor.features.cohort import Cohort
from protodoctor.models.interface import Arrays, Model, Workspace


class Clock(Model):
    """A tree cuts the stay into spans of hours, and each span has its training samples' rate."""

    arrays: Arrays

    def fit(self, training: Cohort, validation: Cohort, workspace: Workspace) -> None:
        from sklearn.tree import DecisionTreeClassifier  # predicting does without scikit-learn

        hours, labels = training.samples["hours"].to_numpy(), training.labels
        tree = DecisionTreeClassifier(
            criterion="log_loss", max_leaf_nodes=self.settings["spans"], min_samples_leaf=0.005
        ).fit(hours[:, None], labels)
        cuts = np.sort(tree.tree_.threshold[tree.tree_.feature == 0])
        span = np.searchsorted(cuts, hours)
        # Half a sample of each outcome keeps the odds of a span finite.
        odds = (np.bincount(span, labels) + 0.5) / (np.bincount(span, 1 - labels) + 0.5)
        self.arrays = {"cuts": cuts, "logits": np.log(odds)}

    def logits(self, cohort: Cohort) -> np.ndarray:
        span = np.searchsorted(self.arrays["cuts"], cohort.samples["hours"].to_numpy())
        return np.asarray(self.arrays["logits"][span])

    def weights(self) -> Arrays:
        return self.arrays

    def restore(self, weights: Arrays) -> None:
        self.arrays = weights
