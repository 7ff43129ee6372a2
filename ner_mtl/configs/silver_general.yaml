# The general model of Mikhailov and Shavrina (2020): RuBERT on WikiNER for 5 epochs. They used Hugging Face's default
# settings, which these follow; the head here is a CRF. It has not been run at full size.
#   python -m ner_mtl.train --config configs/silver_general.yaml --output runs/general
# `wikiner` is an 8% sample. For the whole corpus, add --tasks wikiner=aij-wikiner-ru-wp3.bz2.
tasks: wikiner
encoder: rubert
transformer:
  context: 0
  frozen_layers: 0
  freeze_embeddings: false
optimizer:
  learning_rate: 0.001
  transformer_learning_rate: 0.00005
  warmup: 0.0
  weight_decay: 0.0
  average: false
data:
  swap_mentions: 0.0
trainer:
  max_epochs: 5
