title: MIMIC-IV
credit: Johnson et al., Scientific Data 10:1, 2023
reader: sources.mimic.mimic4
variables: mimic
credentialed: true
facts: [mortality, icu_mortality, death_hours, los_hours, readmission]
default_task: mortality
releases: {73181: MIMIC-IV 2.2, 94458: MIMIC-IV 3.1, 140: MIMIC-IV demo}
tables:
  patients:
    key: subject_id
    columns: {subject_id: id, gender: text, anchor_age: number, anchor_year: id, dod: time}
  admissions:
    key: hadm_id
    columns:
      {subject_id: id, hadm_id: id, admittime: time, dischtime: time, deathtime: time, race: text}
    extras: {hospital_expire_flag: id}
    aliases: {race: ethnicity} # release 1.0
  icustays:
    key: stay_id
    columns:
      {subject_id: id, hadm_id: id, stay_id: id, first_careunit: text, last_careunit: text,
       intime: time, los: number}
  chartevents:
    events: true
    columns:
      {hadm_id: id, stay_id: id, itemid: id, charttime: time, valuenum: text, valueuom: text}
    extras: {value: text, storetime: time}
  labevents:
    events: true
    columns: {hadm_id: id, itemid: id, charttime: time, valuenum: text, valueuom: text}
    extras: {value: text, storetime: time, specimen_id: id}
  outputevents:
    events: true
    only_for: urine_output
    columns:
      {hadm_id: id, stay_id: id, itemid: id, charttime: time, valuenum: text, valueuom: text}
    extras: {value: text}
    aliases: {valuenum: value}
