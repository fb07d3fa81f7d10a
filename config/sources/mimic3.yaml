# sources/catalog.py describes each key of the files in this folder.
title: MIMIC-III
credit: Johnson et al., Scientific Data 3:160035, 2016
reader: sources.mimic.mimic3
variables: mimic
protocols: [benchmark, corrected]
splits: [official, hash]
split_lists: true
credentialed: true
facts: [mortality, icu_mortality, death_hours, los_hours, readmission]
default_task: mortality
releases: {61532: MIMIC-III 1.4, 136: MIMIC-III demo}
tables:
  PATIENTS:
    key: subject_id
    columns: {subject_id: id, gender: text, dob: time, dod: time}
  ADMISSIONS:
    key: hadm_id
    columns:
      {subject_id: id, hadm_id: id, admittime: time, dischtime: time, deathtime: time,
       ethnicity: text}
    extras: {hospital_expire_flag: id}
  ICUSTAYS:
    key: icustay_id
    columns:
      {subject_id: id, hadm_id: id, icustay_id: id, first_careunit: text, last_careunit: text,
       first_wardid: id, last_wardid: id, intime: time, los: number}
    extras: {dbsource: text}
  DIAGNOSES_ICD:
    optional: true
    columns: {subject_id: id, hadm_id: id, icd9_code: text}
  D_ICD_DIAGNOSES:
    optional: true
    columns: {icd9_code: text}
  CHARTEVENTS:
    events: true
    columns:
      {hadm_id: id, icustay_id: id, itemid: id, charttime: time, value: text, valueuom: text}
    extras: {error: id, storetime: time}
  LABEVENTS:
    events: true
    columns: {hadm_id: id, itemid: id, charttime: time, value: text, valueuom: text}
  OUTPUTEVENTS:
    events: true
    only_for: urine_output
    columns:
      {hadm_id: id, icustay_id: id, itemid: id, charttime: time, value: text, valueuom: text}
    extras: {error: id}
    aliases: {error: iserror}
