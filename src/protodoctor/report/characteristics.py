"""Who is in a cohort, as a table that discloses no small count."""

import numpy as np
import polars as pl

from protodoctor.core.schema import Schema
from protodoctor.evaluation.subgroups import Groups, subgroups
from protodoctor.report.blocks import Table
from protodoctor.report.context import ReportContext


def characteristics(
    name: str,
    title: str,
    stays: pl.DataFrame,
    schema: Schema,
    columns: dict[str, np.ndarray],
    context: ReportContext,
    more: dict[str, Groups] | None = None,
) -> Table:
    """Count each subgroup, and `more` groups, among the stays of each of `columns`."""
    disclosure = context.disclosure
    rows = [["All", "", *(disclosure.count(own.sum()) for own in columns.values())]]
    for heading, groups in (subgroups(stays, schema) | (more or {})).items():
        for group, members in groups.items():
            cells = [
                disclosure.count_and_share((members & own).sum(), own.sum())
                for own in columns.values()
            ]
            rows.append([heading, group, *cells])
    notes = ["Stays, and their share of the column.", *disclosure.notes]
    return Table(name=name, title=title, columns=["", "Group", *columns], rows=rows, notes=notes)
