"""MIMIC-III's tables under the names that linked.sql and the event scan use."""

import polars as pl

VIEWS = """
CREATE VIEW stays AS SELECT
    icustay_id AS stay_id, subject_id, hadm_id, intime, los,
    first_careunit AS care_unit, lower(dbsource) AS charting_system,
    first_wardid <> last_wardid OR first_careunit <> last_careunit AS transferred
FROM raw_icustays;
CREATE VIEW admissions AS SELECT *, hospital_expire_flag = 1 AS flagged_death FROM raw_admissions;
CREATE VIEW patients AS SELECT
    subject_id, gender AS sex, dob, dod, NULL::DOUBLE AS anchor_age, NULL::BIGINT AS anchor_year
FROM raw_patients;
"""
STAY_COLUMN = "icustay_id"
VALUE = pl.col("value")
