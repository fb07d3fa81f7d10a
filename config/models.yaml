# One entry a model, in the order of the tables' rows. `code` is module:name inside protodoctor.
# `settings` go to that code, apart from a network's training settings, and `tuning` can replace
# any of them. Under `corrected`, a source that also has `benchmark` runs by default only the
# models marked `applied`.

protodoctor:
  label: ProtoDoctor
  code: networks.protodoctor:ProtoDoctor
  applied: true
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
protodoctor-d:
  label: ProtoDoctor-D
  code: networks.protodoctor:ProtoDoctor
  settings: {<<: *protodoctor, interaction: false}
protodoctor-dp:
  label: ProtoDoctor-DP
  code: networks.protodoctor:ProtoDoctor
  settings: {<<: *protodoctor, interaction: false, prognostication: false}

concare:
  label: ConCare
  code: networks.concare:ConCare
  settings: &concare
    <<: *training
    batch_size: 256
    decorrelated_tokens: 33 # as in the code behind the published result
concare-authors:
  label: ConCare, its authors' stopping rule
  code: networks.concare:ConCare
  settings: {<<: *concare, epochs: 200, patience: null, monitor: auroc}
aicare:
  label: AICare
  code: networks.aicare:AICare
  settings: {<<: *training, batch_size: 256}
protorynet:
  label: ProtoryNet
  code: networks.protorynet:ProtoryNet
  settings: {<<: *training, prototypes: 50, cohorts: 20, sharpness: 1.0}
pahnet:
  label: PahNet (reconstruction)
  code: networks.pahnet:PahNet
  settings: {<<: *training, prototypes: 50, cohorts: 20}
lstm:
  label: LSTM
  code: networks.lstm:PlainLSTM
  settings: {<<: *training, batch_size: 8}
channelwise-lstm:
  label: Channel-wise LSTM
  code: networks.lstm:ChannelwiseLSTM
  settings: {<<: *training, batch_size: 8}

lr:
  label: Logistic regression
  code: tabular.logistic:fit_logistic
  applied: true
  settings: {penalties: [0.001, 0.003, 0.01, 0.03]} # C; the validation stays choose one
xgboost:
  label: XGBoost
  code: tabular.boosting:fit_xgboost
  applied: true
  settings: {depths: [3, 5], learning_rate: 0.03, max_rounds: 2000, patience: 50}
ebm:
  label: EBM
  code: tabular.ebm:fit_ebm
  applied: true
  settings: {outer_bags: 4, max_bins: 64, learning_rate: 0.01, max_rounds: 2000}
