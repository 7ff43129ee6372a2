# ner-mtl benchmark --plan configs/benchmark.yaml --workers 2
# The word2vec row needs news.bin in the current folder; docs/results.md has the command that makes it.
tasks: ["persons1000,factru,pos"]
seeds: [1, 2, 3]
rows:
  default: {}
  paper: {config: paper.yaml}
  no characters: {bilstm.char_filters: 0, seeds: [1]}
  no vectors: {vectors: none, seeds: [1]}
  word2vec: {vectors: news.bin, seeds: [1]}
  DistilmBERT:
    config: transformer.yaml
    encoder: distilbert/distilbert-base-multilingual-cased
    transformer.frozen_layers: 0
    trainer.max_epochs: 2
    seeds: [1]
  mBERT: {config: transformer.yaml, seeds: [1]}
  slovnet:
