# What can be predicted. The setting `tasks` adds the user's own, in the same form.
# `label` is a condition on the facts that a source records of a stay, and `eligible` a condition
# on what is known at the prediction time. docs/tasks.md lists the names that each may use.

mortality:
  label: mortality = 1
  words: &deaths
    title: In-hospital mortality
    outcome: death in hospital
    events: Deaths
    positive: died
    negative: survived

icu-mortality:
  label: icu_mortality = 1
  words:
    title: ICU mortality
    outcome: death in the ICU
    events: ICU deaths
    positive: died in the ICU
    negative: left the ICU alive

long-stay-3:
  label: los_hours > 72
  words:
    title: ICU stay over 3 days
    outcome: an ICU stay over 3 days
    events: Long stays
    positive: stayed over 3 days
    negative: stayed 3 days or less

long-stay-7:
  label: los_hours > 168
  words:
    title: ICU stay over 7 days
    outcome: an ICU stay over 7 days
    events: Long stays
    positive: stayed over 7 days
    negative: stayed 7 days or less

# A patient who dies in hospital stays in the cohort, as not readmitted: nobody knows at the
# prediction time who will leave alive.
readmission:
  label: readmission = 1
  words:
    title: Readmission within 30 days
    outcome: readmission to hospital within 30 days
    events: Readmissions
    positive: was readmitted
    negative: was not readmitted

# An hourly task has a sample at each whole hour in the unit, and its conditions may read `hours`.
#   event          the fact that says at which hour the outcome happens
#   warning_hours  an alarm catches the event only this long before it. Models then read the
#                  trends of the last hours, and not those of the whole stay
#   utility        the PhysioNet 2019 utility scores the alarms and chooses their threshold

mortality-hourly:
  hourly: true
  label: mortality = 1
  event: death_hours
  words: {<<: *deaths, title: "In-hospital mortality, hour by hour"}

decompensation:
  hourly: true
  eligible: hours > 4
  label: mortality = 1 AND coalesce(death_hours - hours < 24, false)
  event: death_hours
  warning_hours: 24
  words:
    title: Decompensation
    outcome: death within 24 hours
    events: Deaths
    positive: died within 24 hours
    negative: lived through the next 24 hours

# The challenge's label turns 1 six hours before the onset, and stays 1.
sepsis:
  hourly: true
  label: coalesce(hours >= sepsis_hours - 6, false)
  event: sepsis_hours
  warning_hours: 12
  utility: true
  words:
    title: Sepsis
    outcome: sepsis within 6 hours
    events: Septic stays
    positive: had sepsis within 6 hours
    negative: had no sepsis within 6 hours
