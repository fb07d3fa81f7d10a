# Every rule, on budgets that are too small for a score to be quoted.
seeds: [0, 1]
epochs: 5
bootstrap: 200
tuning: # a few epochs of a small cohort need more steps, and longer ones
  protodoctor: &brisk {learning_rate: 0.012}
  protodoctor-d: *brisk
  protodoctor-dp: *brisk
  protodoctor-no-ethnicity: *brisk
  protodoctor-plus: {batch_size: 32, teachers: 1, teacher_rate: 0.1}
  protodoctor-organs: {networks: 1, bags: 1, rate: 0.2, rounds: 20, courses: 32, cohorts: 8}
  concare: &concare {batch_size: 64, learning_rate: 0.006}
  concare-authors: *concare
  aicare: {batch_size: 32, learning_rate: 0.008}
  protorynet: {learning_rate: 0.004}
  pahnet: {learning_rate: 0.003}
  lstm: &lstm {batch_size: 16, learning_rate: 0.004}
  channelwise-lstm: *lstm
  xgboost: {learning_rate: 0.1, depths: [3]}
  ebm: {outer_bags: 1, max_rounds: 40, smoothing_rounds: 10, learning_rate: 0.04}
study: # one setting a model, apart from a short path for lr
  job_per_model: false
  deciding_stays: 1
  selection: {furthest: 14}
  models:
    rf: {grid: null, preset: {trees: 25, depth: 6}}
    xgboost: {grid: null, preset: {trees: 20, depth: 3}}
    lr: {grid: {C: [0.01, 0.1], penalty: [l2], class_weight: [null]}}
    dt: {grid: null}
    ebm: {grid: null, preset: {bins: 32, outer_bags: 1, rounds: 30, smoothing_rounds: 10, rate: 0.04}}
    gam-splines: {grid: null, preset: {splines: 6, smoothing: 10}}
    igann: {grid: null, preset: {rounds: 4, rate: 0.2}}
    ebm-smooth: {preset: {bins: 32, outer_bags: 2, rounds: 200, smoothing_rounds: 100}}
  appendix: {folds: 1, forest_trees: 2, ratios: [0.7, 1.0]}
