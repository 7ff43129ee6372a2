# Nested entities and relations on NEREL, from one BiLSTM.
# bf16 needs a GPU, or a processor with AVX-512 BF16 or AMX; elsewhere, add --trainer.precision 32-true.
tasks: nerel:nested+relations
bilstm:
  word_size: 190
  hidden_size: 190
  layers: 2
  dropout: 0.25
optimizer:
  learning_rate: 0.005
trainer:
  max_epochs: 14
  precision: bf16-mixed
