# The ten models with a BERT of two layers and 64 units: about a quarter of an hour on one core.
# docs/pretraining.md has the command and its results.
task: ranis_ja:mlp+relations
seeds: [1, 2, 3]
pretraining:
  model: scratch
  layers: 2
  hidden_size: 64
  local_start: true
  vocabulary_size: 4000
  buckets: [64, 128]
  batch_tokens: 1024
  epochs: 2
  mask_rate: 0.25
  learning_rate: 0.003
  dropout: 0.0
  accelerator: cpu
  threads: 1
training:
  select: macro
  transformer.context: 0
  transformer.freeze_embeddings: false
  transformer.dropout: 0.0
  heads.hidden_size: 64
  heads.reach: 6
  heads.pair_structure: true  # unlike the paper; without it, so small an encoder finds almost no relations
  data.swap_mentions: 0.0
  data.batch_tokens: 300
  optimizer.learning_rate: 0.008
  optimizer.transformer_learning_rate: 0.002
  optimizer.average: false
  trainer.max_epochs: 2
  trainer.accelerator: cpu
  trainer.logger: false
  trainer.enable_checkpointing: false
  threads: 1
