# One entry a model, in the order of the tables' rows. The setting `own_models` adds the user's.
#   code       module:name inside protodoctor: a Network, an Estimator or a Model, as `kind` says
#   hourly_code  a Model that runs instead where the task is hourly
#   settings   go to that code, apart from a network's training settings. `tuning` replaces any
#   hourly_settings  replace some of those where the task is hourly
#   can        explain a stay, run hourly, or train on a gpu
#   offers     what a model that cannot explain a stay gives instead
#   role       where it runs, unless the setting `models` names it:
#     paper (the default)  under the source's first protocol, which is `benchmark` if it has that
#     ablation             likewise, at the longest window only
#     applied              under every protocol
#     audit                under `corrected`, at the longest window, for the subgroup table
#     floor                with every hourly task, named or not. Such a task runs all that can
#     study                only in the GAM study, whose grids are in study.yaml

protodoctor:
  label: ProtoDoctor
  kind: network
  code: models.prototype.protodoctor:ProtoDoctor
  can: [explain, gpu]
  role: applied
  settings: &protodoctor
    <<: &training
      epochs: 100
      patience: 10 # epochs without a better validation score; null never stops early
      monitor: loss # plain cross-entropy, or auroc
      batch_size: 32
      learning_rate: 0.001
    courses: 50
    cohorts: 20
    interaction: true
    prognostication: true
protodoctor-plus:
  label: ProtoDoctor+ (ours)
  kind: network
  code: models.prototype.plus:ProtoDoctorPlus
  can: [explain, gpu]
  role: applied
  settings:
    <<: *training
    batch_size: 128
    learning_rate: 0.003
    courses: 32 # at most: those that lead too few explanations are dropped
    cohorts: 32
    teachers: 4
    teacher_rate: 0.02
protodoctor-organs:
  label: ProtoDoctor by organ (ours)
  kind: model
  code: models.prototype.organs:OrganModel
  can: [explain, hourly]
  role: applied
  settings:
    networks: 8 # that are averaged
    passes: 10 # of each network over the training samples
    epochs: 100 # caps the passes
    batch_size: 128
    noise: 0.5 # added to the networks' inputs in training, in standard deviations
    bags: 4 # runs of boosting that are averaged
    depth: 2
    rate: 0.07
    rounds: 300 # at most: the validation stays choose
    leaf_weight: 5 # the least in a leaf of a tree
    bins: 32
    courses: 256 # of each organ
    cohorts: 32
  hourly_settings:
    {networks: 3, passes: 4, batch_size: 512, noise: 0.15,
     bags: 1, depth: 3, rate: 0.08, rounds: 150, leaf_weight: 40, bins: 128}
protodoctor-no-ethnicity:
  label: ProtoDoctor without ethnicity
  kind: network
  code: models.prototype.protodoctor:ProtoDoctor
  can: [explain, gpu]
  role: audit
  settings: {<<: *protodoctor, without: [ethnicity]}
protodoctor-d:
  label: ProtoDoctor-D
  kind: network
  code: models.prototype.protodoctor:ProtoDoctor
  can: [explain, gpu]
  role: ablation
  settings: {<<: *protodoctor, interaction: false}
protodoctor-dp:
  label: ProtoDoctor-DP
  kind: network
  code: models.prototype.protodoctor:ProtoDoctor
  can: [explain, gpu]
  role: ablation
  settings: {<<: *protodoctor, interaction: false, prognostication: false}

concare:
  label: ConCare
  kind: network
  code: models.sequence.concare:ConCare
  can: [gpu]
  settings: &concare
    <<: *training
    batch_size: 256
    decorrelated_tokens: 33 # as in the code behind the published result
concare-authors:
  label: ConCare, its authors' stopping rule
  kind: network
  code: models.sequence.concare:ConCare
  can: [gpu]
  settings: {<<: *concare, epochs: 200, patience: null, monitor: auroc}
aicare:
  label: AICare
  kind: network
  code: models.sequence.aicare:AICare
  can: [gpu]
  settings: {<<: *training, batch_size: 256}
protorynet:
  label: ProtoryNet
  kind: network
  code: models.prototype.protorynet:ProtoryNet
  can: [gpu]
  offers: a run draws its hourly prototypes in Figure B2 and audits them in the report
  settings: {<<: *training, prototypes: 50, cohorts: 20, sharpness: 1.0}
pahnet:
  label: PahNet (reconstruction)
  kind: network
  code: models.prototype.pahnet:PahNet
  can: [gpu]
  offers: prototypes.parquet in its folder holds its prototype stays, which the report audits
  settings: {<<: *training, prototypes: 50, cohorts: 20}
lstm:
  label: LSTM
  kind: network
  code: models.sequence.lstm:PlainLSTM
  hourly_code: models.sequence.hourly_lstm:HourlyLSTM
  can: [gpu, hourly]
  settings: {<<: *training, batch_size: 8}
  hourly_settings: {batch_size: 256, patience: 2}
channelwise-lstm:
  label: Channel-wise LSTM
  kind: network
  code: models.sequence.lstm:ChannelwiseLSTM
  can: [gpu]
  settings: {<<: *training, batch_size: 8}

lr:
  label: Logistic regression
  kind: estimator
  code: models.tabular.logistic:Logistic
  can: [hourly]
  offers: its weights file holds one coefficient for each window summary
  role: applied
  settings: {reads: summaries, penalties: [0.001, 0.003, 0.01, 0.03]} # C; validation chooses
  hourly_settings: {reads: trends, penalties: [0.0003, 0.001, 0.003]}
xgboost:
  label: XGBoost
  kind: estimator
  code: models.tabular.boosted_trees:BoostedTrees
  can: [hourly]
  role: applied
  settings: {reads: trends, depths: [3, 4, 6], learning_rate: 0.02, restrained: true}
  hourly_settings: {depths: [3], learning_rate: 0.05}
ebm:
  label: EBM
  kind: estimator
  code: models.tabular.ebm:EBM
  can: [hourly]
  offers: its weights file holds one step function for each trend
  role: applied
  settings:
    {reads: trends, outer_bags: 4, max_bins: 64, learning_rate: 0.01, max_rounds: 2000,
     smoothing_rounds: 25, patience: 10, tolerance: 0.00001}
  hourly_settings: {outer_bags: 1, learning_rate: 0.02, max_rounds: 100}
rf:
  label: Random forest
  kind: estimator
  code: models.tabular.forest:Forest
  role: study
  settings: {reads: trends, trees: 300, depth: 20}
dt:
  label: Decision tree
  kind: estimator
  code: models.tabular.tree:Tree
  role: study
  settings: {reads: trends, depth: 10, leaves: 10}
gam-splines:
  label: GAM-Splines
  kind: estimator
  code: models.tabular.splines:SplineGAM
  role: study
  settings: {reads: trends, splines: 10, smoothing: 1000.0}
igann:
  label: IGANN
  kind: estimator
  code: models.tabular.igann:IGANN
  role: study
  settings: {reads: trends, scale: 1.0, rate: 0.025, rounds: 1000, patience: 10}
clock:
  label: Hour since admission alone
  kind: model
  code: models.clock:Clock
  can: [hourly]
  offers: its weights file holds one risk for each span of hours
  role: floor
  settings: {spans: 12}
