# ner-mtl sweep --plan configs/sweep.yaml --workers 2
train:
  tasks: persons1000,factru,pos
  trainer.max_epochs: 14
sampler: tpe
trials: 10
space:
  optimizer.learning_rate: {low: 0.003, high: 0.009, log: true}
  optimizer.weight_decay: {low: 0.03, high: 0.3, log: true}
  bilstm.dropout: {low: 0.1, high: 0.3}
  bilstm.hidden_size: [94, 110]
  data.swap_mentions: {low: 0.1, high: 0.4}
  data.lowercase: [0.0, 0.06]
