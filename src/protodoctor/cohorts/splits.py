"""Assign patients, never single stays, to training, validation and test."""

import hashlib
from pathlib import Path

import numpy as np
import polars as pl

from protodoctor.cohorts.tasks import Identity
from protodoctor.core.errors import InputError
from protodoctor.core.schema import Record
from protodoctor.sources.split_lists import OR_HASH, read_list

PARTS = ("train", "val", "test")
INNER_FOLDS = 5
STOPPING_SHARE = 0.15  # of the training patients, where a fit sets some aside to stop on


class Split(Record):
    method: str
    seed: int

    @property
    def name(self) -> str:
        """As an `Origin` has it."""
        return f"hash, seed {self.seed}" if self.method == "hash" else self.method


def assign(stays: pl.DataFrame, split: Split, lists: list[Path]) -> pl.Series:
    """Return each stay's part. A patient's part never depends on the other patients."""
    patients = stays["subject_id"]
    draw = pl.lit(pl.Series([uniform(patient, split.seed) for patient in patients]))
    is_test, is_val = draw >= 0.85, draw >= 0.7
    if split.method == "official" and lists:
        test, val = _flags_in_lists(stays, lists)
        is_test, is_val = (
            (pl.lit(test) == 1).fill_null(is_test),
            (pl.lit(val) == 1).fill_null(is_val),
        )
    elif split.method == "official":  # stays that the source leaves open train or validate
        is_test = pl.col("official").eq_missing("test")
        is_val = (pl.col("official") == "val").fill_null(draw >= 0.8)
    return stays.select(_part(is_test, is_val)).to_series()


def uniform(patient: int | str, seed: int) -> float:
    """Return a number in [0, 1) that is the same on every machine and in every release."""
    digest = hashlib.sha256(f"{seed}:{patient}".encode()).digest()
    return int.from_bytes(digest[:6], "big") / 2**48


def patient_ranks(labels: np.ndarray, patients: np.ndarray, seed: int) -> np.ndarray:
    """Return a number in (0, 1) for each stay: one a patient, evenly spread within each outcome.

    Any cut of these numbers is a split by patient that is stratified by outcome.
    """
    patient = np.unique(patients, return_inverse=True)[1]
    positive = np.bincount(patient, labels) > 0
    ranks, rng = np.empty(len(positive)), np.random.default_rng(seed)
    for members in (positive, ~positive):
        ranks[members] = (rng.permutation(members.sum()) + 0.5) / max(1, members.sum())
    return ranks[patient]


def patient_folds(labels: np.ndarray, patients: np.ndarray, seed: int, folds: int) -> np.ndarray:
    """Return each stay's fold: by patient, and stratified by outcome."""
    return (patient_ranks(labels, patients, seed) * folds).astype(int)


def _part(is_test: pl.Expr, is_val: pl.Expr) -> pl.Expr:
    train, val, test = (pl.lit(part) for part in PARTS)
    return pl.when(is_test).then(test).when(is_val).then(val).otherwise(train).alias("split")


def _flags_in_lists(stays: pl.DataFrame, lists: list[Path]) -> tuple[pl.Series, pl.Series]:
    """Return each stay's flags in the lists. Only a patient `beyond_lists` may have none."""
    patients = stays["subject_id"]
    test, val = (patients.replace_strict(read_list(path), default=None) for path in lists)
    missing = test.is_null() | ((test == 0) & val.is_null())
    if "beyond_lists" in stays:
        missing &= ~stays["beyond_lists"]
    unlisted = patients.filter(missing).n_unique()
    if unlisted:
        raise InputError(
            f"{unlisted:,} patients of the cohort are missing from the split lists in "
            f"{lists[0].parent}. Pass split_lists=FOLDER with lists that hold them, {OR_HASH}."
        )
    return test, val


def require_both_outcomes(stays: pl.DataFrame, samples: pl.DataFrame, identity: Identity) -> None:
    """Refuse a split on which a model cannot be fitted, stopped or scored."""
    labelled, words = samples.join(stays, on="stay_id"), identity.task.words
    for part in PARTS:
        labels = labelled.filter(split=part)["label"]
        if labels.n_unique() < 2:
            held = "no stays"
            if len(labels):
                fate = words.positive if labels[0] else words.negative
                held = f"only one class, patients who {fate}"
            raise InputError(
                f"The {part} split of the cohort {identity.cohort_name} has {held}, so no model "
                "can be judged. Use more patients, or split=hash with another split_seed."
            )
