# The teacher of the shipped model. bf16 needs a GPU, or a processor with AVX-512 BF16 or AMX; elsewhere, add --trainer.precision 32-true.
tasks: factru,persons1000,nerel
encoder: FacebookAI/xlm-roberta-base
transformer:
  context: 96
  frozen_layers: 3
optimizer:
  learning_rate: 0.002
  transformer_learning_rate: 0.00008
  warmup: 0.06
  weight_decay: 0.01
  average: false
data:
  weights: {factru: 1.5}
  lowercase: 0.04
  swap_mentions: 0.1
trainer:
  max_epochs: 2
  precision: bf16-mixed
