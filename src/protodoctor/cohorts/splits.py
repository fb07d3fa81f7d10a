"""Assign patients, never single stays, to training, validation and test."""

import hashlib
from pathlib import Path

import numpy as np
import polars as pl

from protodoctor.core.errors import InputError
from protodoctor.core.schema import Record

PARTS = ("train", "val", "test")
INNER_FOLDS = 5
STOPPING_SHARE = 0.15  # of the training patients, where a fit sets some aside to stop on
_OR_HASH = "or pass split=hash for a split that differs from the papers'"


class Split(Record):
    method: str
    seed: int


def assign(stays: pl.DataFrame, split: Split, lists: list[Path]) -> pl.Series:
    """Return each stay's part. A patient's part never depends on the other patients."""
    patients = stays["subject_id"]
    if split.method == "official" and lists:
        return _from_lists(patients, lists)
    draw = pl.lit(pl.Series([uniform(patient, split.seed) for patient in patients]))
    if split.method == "official":  # the source holds out its own test set
        is_test, is_val = pl.col("held_out"), draw >= 0.8
    else:
        is_test, is_val = draw >= 0.85, draw >= 0.7
    return stays.select(_part(is_test, is_val)).to_series()


def uniform(patient: int, seed: int) -> float:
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


def _from_lists(patients: pl.Series, lists: list[Path]) -> pl.Series:
    test, val = (patients.replace_strict(read_list(path), default=None) for path in lists)
    unlisted = patients.filter(test.is_null() | ((test == 0) & val.is_null())).n_unique()
    if unlisted:
        raise InputError(
            f"{unlisted:,} patients of the cohort are missing from the split lists in "
            f"{lists[0].parent}. Pass split_lists=FOLDER with lists that hold them, {_OR_HASH}."
        )
    return pl.select(_part(pl.lit(test) == 1, pl.lit(val) == 1)).to_series()


def read_list(path: Path) -> dict[int, int]:
    """Read lines of `subject_id,flag`."""
    flags: dict[int, int] = {}
    lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    for number, line in enumerate(lines, start=1):
        fields = [field.strip(' \t"').removesuffix(".0") for field in line.rstrip(", ").split(",")]
        if not any(fields):
            continue
        sound = len(fields) == 2 and fields[0].isdecimal() and fields[1] in ("0", "1")
        if not sound or flags.setdefault(int(fields[0]), int(fields[1])) != int(fields[1]):
            raise InputError(
                f"Line {number} of {path} is not a new patient id, a comma and 0 or 1. "
                f"Use the benchmark's own list, which has no header, {_OR_HASH}."
            )
    return flags


def require_both_outcomes(stays: pl.DataFrame, cohort: str) -> None:
    """Refuse a split on which a model cannot be fitted, stopped or scored."""
    for part in PARTS:
        outcomes = stays.filter(split=part)["mortality"]
        if outcomes.n_unique() < 2:
            held = "no stays" if outcomes.is_empty() else "only one class, deaths or survivors"
            raise InputError(
                f"The {part} split of {cohort} has {held}, so no model can be judged. "
                "Use more patients, or split=hash with another split_seed."
            )
