# `reader` is a module of protodoctor.sources; `variables` is a file of variables/.
# `tables` lists the columns that are read, and `key` those that must be unique.
mimic3: &mimic3
  title: MIMIC-III
  credit: Johnson et al., Scientific Data 3:160035, 2016
  reader: mimic3
  variables: mimic
  protocols: [benchmark, corrected]
  splits: [official, hash]
  credentialed: true
  event_tables: [CHARTEVENTS, LABEVENTS]
  releases: {61532: MIMIC-III 1.4, 136: MIMIC-III demo} # by the number of ICU stays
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
      columns:
        {hadm_id: id, icustay_id: id, itemid: id, charttime: time, value: text, valueuom: text}
      extras: {error: id}
    LABEVENTS:
      columns: {hadm_id: id, itemid: id, charttime: time, value: text, valueuom: text}

simulated:
  <<: *mimic3
  title: Simulated patients
  credit: written by protodoctor's simulator
  splits: [hash]
  credentialed: false
  releases: {}

mimic4:
  title: MIMIC-IV
  credit: Johnson et al., Scientific Data 10:1, 2023
  reader: mimic4
  variables: mimic
  protocols: [corrected]
  splits: [hash]
  credentialed: true
  event_tables: [chartevents, labevents]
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
    icustays:
      key: stay_id
      columns:
        {subject_id: id, hadm_id: id, stay_id: id, first_careunit: text, last_careunit: text,
         intime: time, los: number}
    chartevents:
      columns:
        {hadm_id: id, stay_id: id, itemid: id, charttime: time, valuenum: text, valueuom: text}
      extras: {value: text}
    labevents:
      columns: {hadm_id: id, itemid: id, charttime: time, valuenum: text, valueuom: text}
      extras: {value: text}

physionet2012:
  title: PhysioNet 2012
  credit: Silva, Moody, Scott, Celi and Mark, Computing in Cardiology 39:245-248, 2012
  reader: physionet2012
  variables: physionet2012
  protocols: [corrected]
  splits: [official, hash]
  credentialed: false
  longest_window: 48
