-- One row an ICU stay, from `marks`: the events that describe stays, each with its `kind`.
-- Ids of stays and admissions decide where both rows have them, and otherwise the times do.
WITH starts AS (
    SELECT
        subject_id, time AS admitted, min(code) AS code, stay_id, min(admission_id) AS admission_id,
        lead(time) OVER (PARTITION BY subject_id ORDER BY time) AS next_admitted
    FROM marks
    WHERE kind = 'admitted' AND time IS NOT NULL
    GROUP BY subject_id, time, stay_id
),

people AS (
    SELECT
        subject_id,
        min(time) FILTER (kind = 'born') AS born,
        min(time) FILTER (kind = 'died') AS death,
        CASE WHEN bool_or(kind = 'female') THEN 'F' WHEN bool_or(kind = 'male') THEN 'M' END AS sex
    FROM marks
    GROUP BY subject_id
),

spans AS (
    SELECT
        s.*,
        min(m.time) FILTER (m.kind = 'discharged' AND coalesce(
            m.stay_id = s.stay_id,
            m.time > s.admitted AND m.time <= coalesce(s.next_admitted, m.time)
        )) AS discharged,
        min(m.time) FILTER (
            m.kind IN ('left_hospital', 'died_in_hospital')
            AND coalesce(m.admission_id = s.admission_id, m.time > s.admitted)
        ) AS left_hospital,
        arg_max(m.ethnicity, m.time) FILTER (
            m.kind = 'entered_hospital'
            AND coalesce(m.admission_id = s.admission_id, m.time <= s.admitted)
        ) AS ethnicity
    FROM starts AS s
    JOIN marks AS m USING (subject_id)
    GROUP BY ALL
),

endings AS (
    SELECT
        s.*,
        bool_or(m.kind = 'died_in_hospital' AND m.time = s.left_hospital) AS has_death_code,
        bool_or(
            m.kind = 'entered_hospital' AND m.time > s.left_hospital
            AND m.time <= s.left_hospital + INTERVAL 30 DAY
            AND coalesce(m.admission_id <> s.admission_id, true)
        ) AS came_back
    FROM spans AS s
    JOIN marks AS m USING (subject_id)
    GROUP BY ALL
),

outcomes AS (
    SELECT
        *,
        death = date_trunc('day', death) AS is_date_alone,
        -- A date alone cannot tell a death in hospital from one at home that evening, so it
        -- counts only in data that have no code for a death in hospital.
        CASE WHEN left_hospital IS NOT NULL THEN coalesce(has_death_code, false) OR coalesce(
            death <= left_hospital
            AND NOT (is_date_alone AND codes_deaths),
            false
        ) END AS died,
        CASE
            WHEN NOT is_date_alone THEN death
            WHEN died THEN left_hospital
            WHEN died IS NULL AND death = date_trunc('day', discharged) THEN discharged
            WHEN death IS NOT NULL THEN greatest(death + INTERVAL 12 HOUR, left_hospital)
        END AS died_at
    FROM endings
    JOIN people USING (subject_id)
    CROSS JOIN (SELECT bool_or(kind = 'died_in_hospital') AS codes_deaths FROM marks)
)

SELECT
    coalesce(stay_id, subject_id || '-' || row_number() OVER of_subject) AS stay_id,
    subject_id, admission_id, admitted, sex, ethnicity,
    nullif(regexp_extract(code, '//(.*)', 1), '') AS care_unit,
    date_sub('year', born, admitted) AS age,
    date_diff('second', admitted, discharged) / 3600 AS los_hours,
    date_diff('second', admitted, lag(discharged) OVER of_subject) / 3600 AS last_stay_ended,
    died::TINYINT AS mortality,
    date_diff('second', admitted, died_at) / 3600 AS death_hours,
    CASE WHEN discharged IS NOT NULL THEN coalesce(
        died IS NOT false AND died_at <= discharged + INTERVAL 1 MINUTE, false
    ) END::TINYINT AS icu_mortality,
    CASE WHEN died IS NOT NULL THEN NOT died AND coalesce(came_back, false) END::TINYINT
        AS readmission
FROM outcomes
WINDOW of_subject AS (PARTITION BY subject_id ORDER BY admitted)
