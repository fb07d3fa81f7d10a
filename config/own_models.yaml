# By `kind`, what a user's own model can do, and the settings that protodoctor itself reads.
# Any other setting is passed to the model's code.
pytorch:
  can: [gpu]
  settings: {epochs: 100, patience: 10, monitor: loss, batch_size: 32, learning_rate: 0.001}
scikit-learn:
  can: [hourly]
  settings: {reads: trends}
model:
  can: [hourly]
  settings: {}
