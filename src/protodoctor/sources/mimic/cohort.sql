-- One row per ICU stay, with a `keep_` column for each filter that needs no events.
-- A reader supplies the views stays, admissions and patients under these column names.
WITH linked AS (
    SELECT
        stays.*,
        admissions.hadm_id IS NOT NULL AND patients.subject_id IS NOT NULL AS is_linked,
        patients.sex,
        admissions.ethnicity,
        admissions.flagged_death,
        coalesce(
            date_diff('second', patients.dob, stays.intime) / (365 * 86400),
            patients.anchor_age + year(stays.intime) - patients.anchor_year
        ) AS age,
        coalesce(dod BETWEEN admittime AND dischtime, false) AS death_by_date,
        coalesce(deathtime BETWEEN admittime AND dischtime, false) AS death_by_time,
        date_diff('second', stays.intime, deathtime) / 3600 AS death_hours
    FROM stays
    LEFT JOIN admissions USING (subject_id, hadm_id)
    LEFT JOIN patients USING (subject_id)
)
SELECT
    stay_id, subject_id, hadm_id, intime, care_unit, charting_system, sex, ethnicity, age,
    (death_by_date OR death_by_time)::TINYINT AS mortality,
    death_by_date, death_by_time, flagged_death, death_hours,
    24 * los AS los_hours,
    coalesce(NOT transferred, false) AS keep_no_transfer,
    is_linked AND intime IS NOT NULL AS keep_linked,
    -- Only the stays that are left count: a transferred stay does not spoil its admission.
    count(*) FILTER (keep_no_transfer AND is_linked) OVER (PARTITION BY hadm_id) = 1
        AS keep_single_stay,
    coalesce(age >= 18, false) AS keep_adult
FROM linked
ORDER BY stay_id
