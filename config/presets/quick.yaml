# Every rule, on budgets that are too small for a score to be quoted.
seeds: [0, 1]
epochs: 6
bootstrap: 200
tuning: # a small cohort in batches of 256 would make only a few steps
  concare: {batch_size: 32}
  concare-authors: {batch_size: 32}
  aicare: {batch_size: 32}
  xgboost: {learning_rate: 0.1, depths: [3]}
  ebm: {outer_bags: 1, max_rounds: 40, learning_rate: 0.04}
