"""How well a model travels: fit it without a site, and score it on all of that site's stays."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from protodoctor.core.progress import log
from protodoctor.evaluation.hourly import COLUMNS, hourly_scores
from protodoctor.features.cohort import Cohort
from protodoctor.features.hourly import open_cohort
from protodoctor.models.card import Recipe
from protodoctor.models.fitting import fit_model
from protodoctor.models.interface import Workspace
from protodoctor.models.registry import Entry
from protodoctor.prediction.held_out import prediction_rows

MOST_FITS = 5  # more sites than this are held out in this many groups


def site_groups(stays: pl.DataFrame) -> dict[str, list[str]]:
    """Return the sites that are held out together, by the name of their group."""
    sizes = stays.drop_nulls("site").group_by("site").len()
    sites = sizes.sort("len", "site", descending=[True, False])["site"].to_list()
    if len(sites) <= MOST_FITS:
        return {str(site): [site] for site in sorted(sites)} if len(sites) > 1 else {}
    return {f"group {n + 1} of {MOST_FITS}": sites[n::MOST_FITS] for n in range(MOST_FITS)}


def site_parts(cohort: Cohort) -> Iterator[tuple[str, Cohort, Cohort, Cohort]]:
    """Yield a site's name, the other sites' training and validation samples, and its own.

    A patient who has a stay at the site is not learned from elsewhere.
    """
    stays = cohort.stays
    for name, sites in site_groups(stays).items():
        is_there = pl.col("site").is_in(sites).fill_null(False)
        is_elsewhere = ~is_there.any().over("subject_id")
        conditions = [is_elsewhere & (pl.col("split") == part) for part in ("train", "val")]
        chosen = [stays.select(own).to_series().to_numpy() for own in [*conditions, is_there]]
        training, validation, held_out = (
            cohort.take(np.flatnonzero(own[cohort.stay_rows])) for own in chosen
        )
        if all(len(np.unique(own.labels)) == 2 for own in (training, validation, held_out)):
            yield name, training, validation, held_out
        else:
            log.info("a site is not held out, since it or the others lack one of the outcomes")


def held_out_scores(
    cohort: Cohort, entry: Entry, recipe: Recipe, draws: int, scratch: Path
) -> pl.DataFrame:
    """Return the scores at each site of a model whose weights and threshold come from others."""
    frames = [pl.DataFrame(schema=COLUMNS | {"site": pl.String})]
    for name, training, validation, held_out in site_parts(cohort):
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
            model = fit_model(entry, recipe, training, validation, Workspace(Path(folder)))
        rows = prediction_rows(model, held_out, earlier_stages=False)
        scores = hourly_scores(rows, held_out.stays, cohort.identity.task, draws, by_span=False)
        frames.append(scores.with_columns(site=pl.lit(name)))
    return pl.concat(frames)


def hold_out_sites(cohort: Path, entry: Entry, recipe: Recipe, draws: int, scores: Path) -> None:
    stored = open_cohort(cohort.parent)
    held_out_scores(stored, entry, recipe, draws, scores.parent).write_parquet(scores)
