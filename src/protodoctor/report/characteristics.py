"""Who is in a cohort, as a table that discloses no small count."""

import numpy as np
import polars as pl

from protodoctor.core.schema import Schema
from protodoctor.evaluation.subgroups import subgroups
from protodoctor.report.blocks import Table
from protodoctor.report.stamp import Stamp


def characteristics(
    name: str,
    title: str,
    stays: pl.DataFrame,
    schema: Schema,
    columns: dict[str, np.ndarray],
    stamp: Stamp,
) -> Table:
    """Count each subgroup within each of `columns`, which says what stays it holds."""
    totals = np.array([own.sum() for own in columns.values()])
    secret = stamp.hides(totals[:, None])[:, 0]  # a share would give such a total away
    rows = [["All", "", *np.where(secret, "hidden", [f"{n:,}" for n in totals]).tolist()]]
    for heading, groups in subgroups(stays, schema).items():
        counts = np.array([[(g & own).sum() for own in columns.values()] for g in groups.values()])
        for group, line, hidden in zip(groups, counts, stamp.hides(counts) | secret, strict=True):
            cells = [
                "hidden" if hide else f"{count:,} ({count / max(1, own.sum()):.1%})"
                for count, hide, own in zip(line, hidden, columns.values(), strict=True)
            ]
            rows.append([heading, group, *cells])
    notes = ["Stays, and their share of the column."]
    return Table(name=name, title=title, columns=["", "Group", *columns], rows=rows, notes=notes)
