# Where a paper is silent, or cannot be taken as printed, this is what protodoctor does.
# A run of both papers shows the list in its report.

ProtoDoctor:
- gap: The attention layers have no sizes.
  choice: One head over hours, with keys of width 32, then one over each hour's variables. Each
    is added to its input.
- gap: Summed over the courses, the sparsity loss gives every stay the same state.
  choice: Average it over the courses.
- gap: A softmax at temperature 1e-6 passes no gradient to the cohorts.
  choice: Choose one cohort, and take the gradient of a soft choice at 0.02.
- gap: The prototypes' start is not given.
  choice: Start at clusters of the training stays. Random starts end on a few kinds of stay.
- gap: It is not said whether the projected model is scored.
  choice: Project, refit the last layer on the training stays, and score that model. The unprojected
    score is an extra column.
- gap: The refit is ours.
  choice: Ridge 0.001 and L1 0.0003 on states stretched to sd 0.25, chosen on validation stays.
- gap: Several prototypes can land on one stay.
  choice: Keep them, report the count, and merge them when explaining.
- gap: The encoder reads both ways, so an early state sees later hours.
  choice: Train as printed, and give a risk only for the window's end.
- gap: Cross-entropy is printed as a sum with no sign.
  choice: The usual mean. Early stopping watches it alone.
- gap: The risk without dW depends on how dW is centred.
  choice: Drop only what dW adds beyond its effect on an average stay of the cohort.
- gap: The cohort of the 24 h table is not given.
  choice: The first 24 hours of the 48 h cohort.
- gap: The t-test is not named.
  choice: Welch's, two-sided, over seeds.
- gap: The example patients are not chosen by a rule.
  choice: The test stay at the 75% point of risk among deaths, and at the 25% point among survivors.
- gap: Clinicians rated the statements of Table B1.
  choice: Generate the statements, and rate none.

Baselines:
- gap: PahNet has no public code.
  choice: A reconstruction, labelled so.
- gap: ProtoryNet is a text model.
  choice: Its prototypes are hours of training stays, as unit vectors with sharpness 1. It and
    PahNet are refitted after projection too.
- gap: The paper's stopping rule may undertrain ConCare.
  choice: An extra row follows its authors' rule.
- gap: Some biases cancel in a softmax.
  choice: Leave them out. Dropout rates are rounded to 256ths.

Any network:
- gap: A cohort can have fewer stays than prototypes.
  choice: Cap the prototypes at the training stays, and log it.

GAM study:
- gap: Its splits are by row, and it tunes and selects on test rows.
  choice: One set of five folds by patient. Scaling, imputation, tuning and selection happen inside
    each.
- gap: Its text gives clock windows, and its code shares of each variable's own span.
  choice: Follow the code. An unmeasured variable has a count of 0, and equal values have no skew.
- gap: It sums the coma scale by list position, and drops sparse rows.
  choice: Sum parts charted at one time, and drop no row. Stays that end in death inside the window
    are left out.
- gap: Text and code differ on two selected features.
  choice: Follow the text.
- gap: Its AUPRC may come from 0/1 predictions.
  choice: Average precision of the risks.
- gap: The winning settings are not published.
  choice: 'Search its grids inside each fold, dropping hopeless settings early. Duplicates are
    tried once: LR''s two solvers, and XGBoost''s depths none and 6.'
- gap: The selector's C = 0.01 zeroes every coefficient on a small cohort.
  choice: Keep its penalty per row below the paper's 22,500 rows.
- gap: Its EBM is an old release of interpret.
  choice: Today's greedy boosting, with the old limits of 5,000 rounds, patience 50 and tolerance
    1e-4.
- gap: Its shapes come from one fit on all rows.
  choice: The mean of the five folds' shapes, which also gives the bands.
- gap: SMOTE makes fractional categories.
  choice: An invented row takes the categories of its nearest real row. Only the rows being fitted
    are resampled.
