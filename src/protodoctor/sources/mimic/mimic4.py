"""MIMIC-IV's tables under the names that linked.sql and the event scan use."""

import polars as pl

VIEWS = """
CREATE VIEW stays AS SELECT
    stay_id, subject_id, hadm_id, intime, los,
    first_careunit AS care_unit, 'metavision' AS charting_system,
    first_careunit <> last_careunit AS transferred
FROM raw_icustays;
CREATE VIEW admissions AS SELECT
    *, race AS ethnicity, hospital_expire_flag = 1 AS flagged_death
FROM raw_admissions;
CREATE VIEW patients AS SELECT *, gender AS sex, NULL::TIMESTAMP AS dob FROM raw_patients;
"""
STAY_COLUMN = "stay_id"
# A lab's text can be "___" beside a good number. Capillary refill has only text.
VALUE = pl.coalesce("valuenum", "value")
