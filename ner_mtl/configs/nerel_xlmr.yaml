# Nested entities and relations on NEREL, from a BiLSTM over the frozen lower layers of XLM-R, which read each sentence once.
# bf16 needs a GPU, or a processor with AVX-512 BF16 or AMX; elsewhere, add --trainer.precision 32-true.
tasks: nerel:nested+relations
encoder: FacebookAI/xlm-roberta-base
transformer:
  layers: 8
  frozen: true
  subword: last
  lstm_size: 192
  context: 0
  dropout: 0.2
heads:
  relation_weight: 2
data:
  batch_tokens: 1100
  swap_mentions: 0
optimizer:
  learning_rate: 0.003
trainer:
  max_epochs: 10
  precision: bf16-mixed
