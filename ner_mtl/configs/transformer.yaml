# The best transformer recipe that has been measured, and the one to distil from. Add --encoder rubert to swap the model.
# bf16 needs a GPU, or a processor with AVX-512 BF16 or AMX; elsewhere, add --trainer.precision 32-true.
tasks: persons1000,factru,pos
encoder: google-bert/bert-base-multilingual-cased
transformer:
  context: 96
  frozen_layers: 3
  freeze_embeddings: true
  dropout: 0.1
  attention_dropout: 0.0
optimizer:
  learning_rate: 0.002
  transformer_learning_rate: 0.0001
  warmup: 0.06
  decay: true
  weight_decay: 0.01
  average: false
data:
  batch_tokens: 800
  smoothing: 0.8
  weights: {}
  lowercase: 0.0
  uppercase: 0.0
  swap_mentions: 0.1
trainer:
  max_epochs: 3
  precision: bf16-mixed
