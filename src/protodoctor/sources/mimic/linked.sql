-- One row per ICU stay, with what its admission and its patient say under either protocol.
-- A reader supplies the views stays, admissions and patients under these column names.
CREATE MACRO hours_between(start, finish) AS date_diff('second', start, finish) / 3600;

-- A length of stay is rounded, so a death within a minute of its end is a death in the unit.
CREATE MACRO died_in_unit(died, death_hours, los_hours) AS
    (died AND death_hours <= los_hours + 1 / 60)::TINYINT;

CREATE VIEW linked AS
SELECT
    stay_id, subject_id, hadm_id, intime, care_unit, charting_system, transferred,
    sex, ethnicity, dischtime, deathtime, dod, flagged_death,
    coalesce(
        date_diff('second', dob, intime) / (365 * 86400),
        anchor_age + year(intime) - anchor_year
    ) AS age,
    24 * los AS los_hours,
    coalesce(dod BETWEEN admittime AND dischtime, false) AS death_by_date,
    coalesce(deathtime BETWEEN admittime AND dischtime, false) AS death_by_time,
    CASE WHEN dischtime IS NOT NULL THEN EXISTS (
        SELECT 1 FROM admissions AS later
        WHERE later.subject_id = stays.subject_id
            AND later.hadm_id <> stays.hadm_id
            AND later.admittime > admissions.dischtime
            AND later.admittime <= admissions.dischtime + INTERVAL 30 DAY
    ) END AS came_back,
    admissions.hadm_id IS NOT NULL AND patients.subject_id IS NOT NULL AS is_linked,
    coalesce(age >= 18, false) AS is_adult
FROM stays
LEFT JOIN admissions USING (subject_id, hadm_id)
LEFT JOIN patients USING (subject_id);
