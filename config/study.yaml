# The GAM study (Bohlen et al. 2025), with the paper's grids. The setting `study` overrides any key.
hours: 24 # the window, and the shortest stay
folds: 5
# Each value is a task's name, or the hours of ICU stay that make a label 1; mortality needs none.
# A run whose `task` is not the first studies that task in place of all three.
tasks: {mortality: null, los3: 72, los7: 168}
job_per_model: true # else one job fits all the models of a fold

# By file of variables/: the codes of the variables that are summarised, in the order drawn.
# A source without a list uses all its variables.
variables:
  mimic: [HR, SBP, DBP, MBP, RR, OS, Temp, GLU, pH, Weight, GCST]
  physionet2012:
    [HR, SBP, DBP, MBP, RR, OS, Temp, GLU, pH, Weight, GCST, BUN, Urine, ALP, ALT, AST, Albumin,
     Bilirubin, Cholesterol, Creatinine, DiasABP, FiO2, HCO3, HCT, K, Lactate, MechVent, Mg, NIMAP,
     Na, PaCO2, PaO2, Platelets, SysABP, TroponinI, TroponinT, WBC]
sensitive: [age, sex, ethnicity] # where the source has them

selection:
  keep: 11
  furthest: 30 # the last size in Figure 2
  published:
    mortality:
      [MBP+100%min, OS-10%mean, RR+50%mean, pH+100%std, GCST-10%mean, Temp+100%mean, DBP-50%mean,
       GCST+50%std, HR-25%max, GLU-50%min, Weight-10%min]
    los3: &los3
      [pH+50%std, GCST+100%std, DBP-10%min, GCST-25%len, RR+100%mean, GCST-50%mean, OS+100%min,
       GCST-10%mean, pH-25%len, SBP+100%min, HR-10%mean]
    los7: &los7
      [GCST-25%len, MBP+100%min, OS-50%skew, GCST+100%std, HR-25%max, pH-25%len, GCST-25%mean,
       pH+50%std, OS+50%mean, RR+100%mean, RR+100%min]
    long-stay-3: *los3
    long-stay-7: *los7

# The last two candidates of a grid are compared on inner folds until they have seen this many.
deciding_stays: 2500

# Each name is a model of models.yaml, or is `like` one. A variant is set against that model.
# `preset` is the setting that the appendices use, and `grid` replaces parts of it. The values of
# `path` are fitted in order, each from the last, and run from the stiffest model to the freest.
# `early` takes the path's place in the rounds before the last, where the path only averages fits.
models:
  rf:
    label: RF
    colour: "#9467bd"
    family: black box
    preset: {trees: 100, depth: 10, class_weight: balanced}
    path: trees
    grid: {trees: [50, 100, 200, 500, 1000], depth: [5, 10, 20, 40, null], class_weight: [null, balanced]}
  xgboost:
    label: XGB
    colour: "#d55e00"
    family: black box
    preset: {trees: 100, depth: 6, rate: 0.3}
    path: trees
    grid: {trees: [50, 100, 200, 500, 1000, 2000], depth: [3, 6, 9, 12], rate: [0.3, 0.1, 0.01]}
  lr:
    label: LR
    colour: "#000000"
    family: linear
    preset: {C: 1, penalty: l2}
    path: C
    grid: {C: [0.001, 0.01, 0.1, 1, 10, 100, 1000], penalty: [l2, l1], class_weight: [null, balanced]}
  dt:
    label: DT
    colour: "#cc79a7"
    family: tree
    preset: {depth: 10, leaves: 10, class_weight: balanced}
    path: leaves
    grid:
      leaves: [5, 10, 20, 40, null]
      depth: [5, 10, 20, 40, null]
      class_weight: [null, balanced]
      splitter: [best, random]
  ebm:
    label: EBM
    colour: "#009e73"
    family: GAM
    preset: {bins: 256, outer_bags: 8}
    path: outer_bags
    early: {outer_bags: 2}
    grid: {outer_bags: [8, 16], bins: [256, 512], inner_bags: [0, 4]}
  gam-splines:
    label: GAM-Splines
    colour: "#e69f00"
    family: GAM
    preset: {splines: 25, smoothing: 0.6}
    path: smoothing
    grid: {smoothing: [10000, 1000, 100, 10, 1, 0.1, 0.01, 0.001], splines: [5, 10, 15, 20, 25]}
  igann:
    label: IGANN
    colour: "#56b4e9"
    family: GAM
    preset: {scale: 1, rate: 0.1}
    grid: {scale: [1, 2, 5], rate: [0.1, 0.025]}
  ebm-smooth:
    label: EBM, smooth
    colour: "#00624a"
    like: ebm
    family: variant
    sets: [Man-Sens]
    falling: [GCST+100%mean]
    preset: {bins: 64, smoothing_rounds: 1000, outer_bags: 25}

appendix:
  folds: 5 # the first this many
  imputations: [median, mean with flags, nearest neighbours, iterative linear, iterative forest]
  forest_trees: 100
  ratios: [0.2, 0.4, 0.6, 0.8, 1.0] # minority over majority, after balancing
