# One entry a model, in the order of the tables' rows. `code` is module:name inside protodoctor.
# `settings` go to that code, apart from a network's training settings, and `tuning` can replace
# any of them. `role` says where a model runs unless the setting `models` names it:
#   paper (the default)  under the source's first protocol, which is `benchmark` if it has that
#   ablation             likewise, at the longest window only
#   applied              under every protocol
#   audit                under `corrected`, at the longest window, for the subgroup table

protodoctor:
  label: ProtoDoctor
  code: models.prototype.protodoctor:ProtoDoctor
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
  code: models.prototype.plus:ProtoDoctorPlus
  role: applied
  settings:
    <<: *training
    batch_size: 128
    learning_rate: 0.003
    courses: 32 # at most: those that lead too few explanations are dropped
    cohorts: 32
    teachers: 4
    teacher_rate: 0.02
protodoctor-no-ethnicity:
  label: ProtoDoctor without ethnicity
  code: models.prototype.protodoctor:ProtoDoctor
  role: audit
  settings: {<<: *protodoctor, without: [ethnicity]}
protodoctor-d:
  label: ProtoDoctor-D
  code: models.prototype.protodoctor:ProtoDoctor
  role: ablation
  settings: {<<: *protodoctor, interaction: false}
protodoctor-dp:
  label: ProtoDoctor-DP
  code: models.prototype.protodoctor:ProtoDoctor
  role: ablation
  settings: {<<: *protodoctor, interaction: false, prognostication: false}

concare:
  label: ConCare
  code: models.sequence.concare:ConCare
  settings: &concare
    <<: *training
    batch_size: 256
    decorrelated_tokens: 33 # as in the code behind the published result
concare-authors:
  label: ConCare, its authors' stopping rule
  code: models.sequence.concare:ConCare
  settings: {<<: *concare, epochs: 200, patience: null, monitor: auroc}
aicare:
  label: AICare
  code: models.sequence.aicare:AICare
  settings: {<<: *training, batch_size: 256}
protorynet:
  label: ProtoryNet
  code: models.prototype.protorynet:ProtoryNet
  settings: {<<: *training, prototypes: 50, cohorts: 20, sharpness: 1.0}
pahnet:
  label: PahNet (reconstruction)
  code: models.prototype.pahnet:PahNet
  settings: {<<: *training, prototypes: 50, cohorts: 20}
lstm:
  label: LSTM
  code: models.sequence.lstm:PlainLSTM
  settings: {<<: *training, batch_size: 8}
channelwise-lstm:
  label: Channel-wise LSTM
  code: models.sequence.lstm:ChannelwiseLSTM
  settings: {<<: *training, batch_size: 8}

lr:
  label: Logistic regression
  code: models.tabular.logistic:fit_logistic
  role: applied
  settings: {reads: summaries, penalties: [0.001, 0.003, 0.01, 0.03]} # C; validation chooses
xgboost:
  label: XGBoost
  code: models.tabular.boosting:fit_xgboost
  role: applied
  settings: {reads: trends, depths: [3, 4, 6], learning_rate: 0.02}
ebm:
  label: EBM
  code: models.tabular.ebm:fit_ebm
  role: applied
  settings: {reads: trends, outer_bags: 4, max_bins: 64, learning_rate: 0.01, max_rounds: 2000}
