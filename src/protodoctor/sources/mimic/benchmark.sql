-- The stays of Harutyunyan et al. (2019), with a `keep_` column for each of their filters.
SELECT
    stay_id, subject_id, hadm_id, intime, care_unit, charting_system, sex, ethnicity, age,
    (death_by_date OR death_by_time)::TINYINT AS mortality,
    hours_between(intime, deathtime) AS death_hours,
    died_in_unit(mortality = 1, hours_between(intime, coalesce(deathtime, dischtime)), los_hours)
        AS icu_mortality,
    los_hours,
    (mortality = 0 AND came_back)::TINYINT AS readmission,
    coalesce(NOT transferred, false) AS keep_no_transfer,
    is_linked AND intime IS NOT NULL AS keep_linked,
    -- Only the stays that are left count: a transferred stay does not spoil its admission.
    count(*) FILTER (keep_no_transfer AND is_linked) OVER (PARTITION BY hadm_id) = 1
        AS keep_single_stay,
    is_adult AS keep_adult
FROM linked
