"""Fit one model of the window summaries on a stored cohort, save it, and predict the test stays."""

from pathlib import Path

from pydantic import validate_call

from protodoctor.core.files import resolve
from protodoctor.features.cohort import StoredCohort
from protodoctor.metrics.ranking import auroc
from protodoctor.models.card import Card, Recipe, write_predictions
from protodoctor.models.tabular.model import Rows, TabularModel, design
from protodoctor.report.stamp import Stamp


def train(
    cohort: Path, recipe: Recipe, stamp: Stamp, facts: Path, folder: Path, predictions: Path
) -> None:
    stored = StoredCohort(cohort.parent)
    card = Card.begin(recipe, stamp.with_release(facts), stored)
    settings, val_rows = dict(recipe.settings), stored.rows("val")
    reads = settings.pop("reads")
    training, validation = (
        Rows(design(stored, reads, rows), stored.labels[rows])
        for rows in (stored.rows("train"), val_rows)
    )
    fit = validate_call(config={"arbitrary_types_allowed": True})(resolve(recipe.code))
    fitted = fit(training, validation, recipe.seed, **settings)
    model = TabularModel(card, fitted.arrays)
    area = auroc(validation.labels, model.risks(stored, val_rows))
    card.fitted = fitted.chosen | {"validation_auroc": area}
    model.save(folder)
    write_predictions(card, stored, predictions, risk=model.risks(stored, stored.rows("test")))
