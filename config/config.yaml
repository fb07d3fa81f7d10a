# Defaults. A preset overrides them, and --config or --configfile overrides both.
# docs/settings.md describes every key.
source: null # mimic3 if data is given, else simulated
data: null
dataset: null # dataset.yaml in `data`, for source=tables or meds
add_variables: [] # concepts beyond the source's default set
out: null # results/<source>, and -<task> for any but the source's default task
task: null # the source's default: a name from tasks.yaml or from `tasks`
where: null # a condition on what is known at the prediction time, such as age >= 65
preset: null # quick for simulated, else paper
split: null # official where the source has one, else hash
split_seed: 0 # changing this retrains every model
split_lists: null # a folder with testset.csv and valset.csv; else they are downloaded
protocols: null # all that the source has
hours: [48, 24] # of each stay that a model may see
models: null # all
device: cpu

simulation:
  patients: 2000
  seed: 0
  interaction: 1 # scales the planted course-by-cohort effects; 0 plants none
  filler: 2 # unmapped rows per stay and hour; 50 gives MIMIC-III's share

tasks: {} # the user's own, in the form of tasks.yaml
own_models: {} # the user's own: see docs/extending.md
tuning: {} # by model name, values that replace those in models.yaml; validation chooses from a list
# study: values that replace those in study.yaml
