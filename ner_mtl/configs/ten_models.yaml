# The ten models at the size of Ishigaki et al., for four GPUs. It has not been run.
#
#   ner-mtl strategies --plan configs/ten_models.yaml --general WIKIPEDIA --texts TRANSLATED --task mine:mlp+relations=PATH
#
# The paper gives no batch sizes, and uses Adam and RAdam where we use AdamW without weight decay.
task: ranis_ja:mlp+relations
seeds: [1]
pretraining:
  model: scratch
  layers: 12
  hidden_size: 768
  vocabulary_size: 32104
  buckets: [128, 256, 384, 512]
  batch_tokens: 16384  # on each GPU
  epochs: 30
  learning_rate: 0.0001
  warmup: 0.01
  weight_decay: 0.0
  attention_dropout: 0.1
  precision: bf16-mixed
  accelerator: gpu
  devices: 4
training:
  folds: 5
  select: macro
  patience: 160
  transformer.context: 0
  transformer.freeze_embeddings: false
  transformer.attention_dropout: 0.1
  heads.pair_structure: false
  data.swap_mentions: 0.0
  optimizer.learning_rate: 0.00001
  optimizer.transformer_learning_rate: 0.00001
  optimizer.decay: false
  optimizer.weight_decay: 0.0
  optimizer.average: false
  trainer.max_epochs: 160
  trainer.precision: bf16-mixed
