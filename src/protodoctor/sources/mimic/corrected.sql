-- Every adult's stay, since a transfer or a second stay is not known on admission.
WITH outcomes AS (
    SELECT
        hadm_id, subject_id,
        -- The hospital's own record decides. The date of death has no time of day, so it cannot
        -- tell a death in hospital from one at home that evening, and counts only without a flag.
        coalesce(
            flagged_death
                OR deathtime <= dischtime
                OR (deathtime IS NOT NULL AND (flagged_death IS NULL OR dischtime IS NULL)),
            false
        ) OR (flagged_death IS NULL AND coalesce(dod BETWEEN admittime AND dischtime, false))
            AS died,
        CASE WHEN died THEN coalesce(deathtime, dischtime) END AS died_at
    FROM admissions
    JOIN patients USING (subject_id)
),

deaths AS (
    SELECT subject_id, min(died_at) AS died_in_hospital_at FROM outcomes GROUP BY subject_id
)

SELECT
    stay_id, subject_id, hadm_id, intime, care_unit, charting_system, sex, ethnicity, age,
    died::TINYINT AS mortality,
    -- A survivor may die later: in this hospital, or on a known day, which counts from its noon.
    hours_between(intime, CASE
        WHEN died THEN died_at
        WHEN died_in_hospital_at > dischtime THEN died_in_hospital_at
        WHEN deathtime > dischtime THEN deathtime
        WHEN dod + INTERVAL 1 DAY > dischtime
            THEN greatest(date_trunc('day', dod) + INTERVAL 12 HOUR, dischtime)
    END) AS death_hours,
    died_in_unit(died, hours_between(intime, died_at), los_hours) AS icu_mortality,
    los_hours,
    (NOT died AND came_back)::TINYINT AS readmission,
    death_by_date, death_by_time,
    is_linked AND intime IS NOT NULL AS keep_linked,
    is_adult AS keep_adult
FROM linked
LEFT JOIN outcomes USING (subject_id, hadm_id)
LEFT JOIN deaths USING (subject_id)
