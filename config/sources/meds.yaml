# The folder's own files replace the title, the splits and the tasks: see docs/own-data.md.
title: Own data in MEDS
credit: the user's own copy, in the Medical Event Data Standard
reader: sources.meds.reader
describe: sources.meds.reader:describe
credentialed: true
facts: [mortality, icu_mortality, death_hours, los_hours, readmission]
default_task: mortality
