"""Invent patients with planted courses and risks, and their rows in MIMIC-III's small tables."""

from datetime import datetime
from typing import Any

import numpy as np
import polars as pl

MOST_STAYS = 2  # of one patient; ids leave room for that many


def after(start: pl.Expr, hours: pl.Expr | float) -> pl.Expr:
    return start + pl.duration(seconds=(pl.lit(3600.0) * hours).cast(pl.Int64))


def draw_stays(
    patients: range, world: dict[str, Any], interaction: float, rng: np.random.Generator
) -> pl.DataFrame:
    """Return one row per stay, with all that is true of it. A few patients come twice."""
    person = np.repeat(np.arange(len(patients)), 1 + (rng.random(len(patients)) < 0.15))
    count = len(person)
    again = np.r_[False, person[1:] == person[:-1]]
    same_admission = again & (rng.random(count) < 0.15)

    def per_patient(values: np.ndarray) -> np.ndarray:
        return np.asarray(values[person])

    adults = np.clip(rng.normal(64, 16, len(patients)), 18.5, 97)
    age = per_patient(np.where(rng.random(len(patients)) < 0.03, 0.01, adults))
    courses = world["courses"]
    course = rng.choice(list(courses), count, p=[c["share"] for c in courses.values()])
    severity = rng.uniform(0.75, 1.25, count)
    groups = {
        "older": age >= world["older_from"],
        "male": per_patient(rng.random(len(patients)) < 0.55),
    }
    levels = {code: rng.standard_normal(count) for code in world["signals"]}
    logit = np.array([courses[name]["logit"] for name in course]) * severity
    logit += world["intercept"] + world["older_logit"] * groups["older"]
    logit += world["u_shape"]["logit"] * levels[world["u_shape"]["variable"]] ** 2
    for effect in world["interactions"]:
        sign = np.where(groups[effect["group"]], 1, -1)
        logit += interaction * effect["logit"] * sign * (course == effect["course"])
    risk = 1 / (1 + np.exp(-logit))
    subject = patients.start + person
    ethnicities = world["ethnicities"]
    first_hour = per_patient(rng.uniform(0, 80 * 8760, len(patients)))
    stays = pl.DataFrame(
        {
            "subject_id": 1_000_000 + subject,
            "hadm_id": 3_000_000 + MOST_STAYS * subject + (again & ~same_admission),
            "stay_id": 6_000_000 + MOST_STAYS * subject + again,
            "age": age,
            "ethnicity": per_patient(
                rng.choice(list(ethnicities), len(patients), p=list(ethnicities.values()))
            ),
            "course": course,
            "severity": severity,
            "risk": risk,
            # Only a patient's last stay can end in death.
            "died": (rng.random(count) < risk) & ~np.r_[again[1:], False],
            "hours": np.round(rng.lognormal(4.3 + 0.3 * (course != "stable"), 0.6), 2).clip(2, 600),
            "first_hour": first_hour,
            "start_hour": first_hour + again * np.where(same_admission, 700, 2000),
            "system": per_patient(rng.choice(["carevue", "metavision"], len(patients))),
            "unit": rng.choice(world["care_units"], count),
            "transferred": rng.random(count) < 0.05,
            "los_known": rng.random(count) > 0.002,
            "diagnosed": rng.random(count) > 0.002,
            "charted": rng.random(count) > 0.005,
            **groups,
            **{f"level_{code}": level for code, level in levels.items()},
        }
    )
    epoch = pl.lit(datetime(2100, 1, 1))
    years = pl.when(pl.col("age") > 89).then(300).otherwise("age")
    return stays.with_columns(
        intime=after(epoch, pl.col("start_hour")),
        outtime=after(epoch, pl.col("start_hour") + pl.col("hours")),
        dob=after(epoch, pl.col("first_hour") - years * 8760).dt.truncate("1d"),
    )


def small_tables(stays: pl.DataFrame) -> dict[str, pl.DataFrame]:
    """Return the stays' rows of PATIENTS, ADMISSIONS, ICUSTAYS and DIAGNOSES_ICD."""
    died, left = pl.col("died").any(), pl.col("outtime").max()
    dod = pl.when(died).then(left.dt.truncate("1d"))
    patients = stays.group_by("subject_id", maintain_order=True).agg(
        gender=pl.when(pl.col("male").first()).then(pl.lit("M")).otherwise(pl.lit("F")),
        dob=pl.col("dob").first(),
        dod=dod,
        dod_hosp=dod,
        expire_flag=died.cast(int),
    )
    admissions = stays.group_by("subject_id", "hadm_id", maintain_order=True).agg(
        admittime=after(pl.col("intime").min(), -5),
        dischtime=pl.when(died).then(left).otherwise(after(left, 72)),
        deathtime=pl.when(died).then(left),
        ethnicity=pl.col("ethnicity").first(),
        diagnosis=pl.col("course").first().str.to_uppercase() + ", SIMULATED",
        hospital_expire_flag=died.cast(int),
    )
    icustays = stays.select(
        "subject_id",
        "hadm_id",
        icustay_id="stay_id",
        dbsource="system",
        first_careunit="unit",
        last_careunit="unit",
        first_wardid=12,
        last_wardid=12 + pl.col("transferred").cast(int),
        intime="intime",
        outtime=pl.when("los_known").then("outtime"),
        los=pl.when("los_known").then((pl.col("hours") / 24).round(4)),
    )
    code = pl.when("diagnosed").then(pl.lit("0389")).otherwise(pl.lit("V999"))
    diagnoses = stays.select("subject_id", "hadm_id", seq_num=1, icd9_code=code)
    return {
        "PATIENTS": patients,
        "ADMISSIONS": admissions,
        "ICUSTAYS": icustays,
        "DIAGNOSES_ICD": diagnoses,
    }
