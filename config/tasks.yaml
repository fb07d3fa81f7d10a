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
