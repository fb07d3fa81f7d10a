# Defaults. A preset overrides them, and --config or --configfile overrides both.
# docs/settings.md describes every key.
source: null # mimic3 if data is given, else simulated
data: null
out: null # results/<source>
preset: null # quick for simulated, else paper
split: null # official where the source has one, else hash
split_seed: 0 # changing this retrains every model
split_lists: null # a folder with testset.csv and valset.csv; else they are downloaded
protocols: null # all that the source has
hours: [48, 24] # of each stay that a model may see
models: null # all
device: auto

simulation:
  patients: 2000
  seed: 0
  interaction: 1 # scales the planted course-by-cohort effects; 0 plants none
  filler: 2 # unmapped rows per stay and hour; 50 gives MIMIC-III's share

tuning: {} # by model name, values that replace those in models.yaml
# study: values that replace those in study.yaml
