# The papers' budgets.
seeds: [0, 1, 2, 3, 4] # adding a seed trains only the new runs
epochs: null # each network's own limit, from models.yaml
bootstrap: 2000 # resamples of the test patients
