# The GAM study on budgets between the two presets'. docs/results.md reports this on PhysioNet 2012.
study:
  deciding_stays: 1
  models:
    rf: {grid: null, preset: {trees: 300, class_weight: null}}
    xgboost: {grid: {trees: [100, 200, 500, 1000], depth: [3, 6], rate: [0.03]}}
    lr: {grid: {C: [0.001, 0.01, 0.1], class_weight: [null]}}
    dt: {grid: {depth: [10], class_weight: [null]}}
    ebm: {grid: null, preset: {outer_bags: 4}}
    gam-splines: {grid: null, preset: {splines: 10, smoothing: 100}}
    igann: {grid: null, preset: {patience: 1}}
    ebm-smooth: {preset: {outer_bags: 4}}
  appendix: {folds: 1, forest_trees: 2, ratios: [0.4, 1.0]}
