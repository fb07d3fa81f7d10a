# The terms that a page explains, below the first table or figure whose text matches `pattern`.

AUROC:
  pattern: AUROC
  means: >-
    The chance that a stay with the outcome gets a higher risk than a stay without it. Guessing
    gives 0.5, and a perfect ranking gives 1.
Average precision, AUPRC:
  pattern: '[Aa]verage precision|AUPRC'
  means: >-
    The area under the curve of precision against sensitivity. Guessing gives the share of stays
    that have the outcome.
Calibration slope and intercept:
  pattern: '[Cc]alibration slope'
  means: >-
    Whether risks can be taken at face value. A slope of 1 and an intercept of 0 are ideal. A slope
    under 1 means that risks are too extreme, and an intercept over 0 that they are too low.
Brier score:
  pattern: Brier
  means: The mean squared gap between risk and outcome. Lower is better.
Net benefit:
  pattern: '[Nn]et benefit'
  means: >-
    True alerts less false ones, per stay, where a false alert counts as much as the odds of the
    risk threshold. A model is useful at thresholds where it beats flagging everyone and nobody.
benchmark:
  pattern: '\bbenchmark\b'
  means: >-
    The protocol that extracts the data exactly as the MIMIC-III benchmark of Harutyunyan et al.
    does, faults included, so that scores can be set beside published ones.
corrected:
  pattern: '\bcorrected\b'
  means: >-
    The protocol for new work. It converts units, drops implausible values, and uses nothing that
    is unknown at the time of the prediction, either as an input or to choose the stays.
Seed:
  pattern: '\b[Ss]eeds?\b'
  means: One training of a model, from its own random start.
Preset:
  pattern: '\b[Pp]resets?\b'
  means: The training budget. The preset paper is the full one, and quick is for trying things out.
Prototype:
  pattern: '\b[Pp]rototypes?\b'
  means: A real training stay with which a model compares each patient.
Course:
  pattern: '\b[Cc]ourses?\b'
  means: A prototype of how measurements develop over the hours.
Cohort prototype:
  pattern: Cohorts of|each cohort changes
  means: A prototype of what does not change in a stay, such as age and sex.
Projection:
  pattern: '[Pp]rojection|[Uu]nprojected'
  means: The step after training that replaces each learnt prototype by the nearest real stay.
dW:
  pattern: '\bdW\b'
  means: How much more or less ProtoDoctor weighs a course for the patients of one cohort prototype.
GAM:
  pattern: '\bGAMs?\b'
  means: >-
    A generalised additive model. It adds up one curve, or shape, for each feature, so each
    feature's effect can be read on its own.
EBM:
  pattern: '\bEBM\b'
  means: An explainable boosting machine, which is a GAM whose shapes are steps learnt by boosting.
Feature sets, such as D14-Man-Sens:
  pattern: '\bD\d+-(Man|Auto|None|Published)'
  means: >-
    D14 says that the set has 14 features. Man were picked by hand, Auto by a search inside each
    fold, and Published by the GAM paper's search; None means no selection. Sens adds the sensitive
    features, which are age, sex and ethnicity.
TRIPOD+AI:
  pattern: TRIPOD
  means: The checklist that journals ask of studies of clinical prediction models.
Utility:
  pattern: '\b[Uu]tility\b'
  means: >-
    The score of the PhysioNet 2019 challenge. It rewards alarms from 12 hours before the onset
    until 3 after, and fines false and missed ones. Never alarming gives 0, and the best gives 1.
