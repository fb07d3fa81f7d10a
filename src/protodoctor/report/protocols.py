"""The table that sets the two protocols side by side."""

import polars as pl

from protodoctor.evaluation.protocols import GAP, NEW, OLD
from protodoctor.models.registry import Registry
from protodoctor.report.blocks import Table
from protodoctor.report.context import ReportContext
from protodoctor.report.disclosure import WITHHELD_SCORES
from protodoctor.report.wording import DIFFERENCE, INTERVALS, SCORE, format_row

PATTERNS = {OLD: SCORE, NEW: SCORE, GAP: DIFFERENCE}


def protocol_table(scores: pl.DataFrame, models: Registry, context: ReportContext) -> Table:
    """Show what `compare_protocols` gave."""
    rows, notes = [], []
    for (hours, model), own in scores.group_by("hours", "model", maintain_order=True):
        if context.disclosure.allows_scores(*own["positive", "stays"].row(0)):
            cells = [format_row(own.filter(protocol=name), text) for name, text in PATTERNS.items()]
            rows.append([models[str(model)].label, str(hours or "every hour"), *cells])
        else:
            notes = [WITHHELD_SCORES]
    if rows:
        notes.append(f"On the stays that both keep and label alike. {INTERVALS}")
    return Table(
        name="protocols",
        title=f"The {OLD} protocol against the {NEW} one",
        topic="The two protocols",
        columns=["Model", "Hours", f"AUROC, {OLD}", f"AUROC, {NEW}", "Corrected less benchmark"],
        rows=rows,
        notes=notes or ["Empty: no model ran under both."],
        on_page=bool(notes),
    )
