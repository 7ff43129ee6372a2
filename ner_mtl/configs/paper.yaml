# The model of Mazitov, Alimova and Tutubalina, "Named entity recognition in Russian using multi-task LSTM-CRF".
# Their vectors are a 100-dimensional word2vec of Lenta.ru: train one with `ner-mtl vectors` and pass it as --vectors.
# Gareev's corpus is sent on request. Without it, the other two train, which is not the paper's experiment;
# add --skip_missing false to stop instead. The paper trains once for each --target.
tasks: gareev,persons1000,factru
grammar: false
bilstm:
  char_size: 25
  case_size: 10
  char_kernels: [3, 4, 5, 7]
  char_filters: 50
  word_width: 24  # the paper does not say
  word_size: 0
  hidden_size: 100
  layers: 1
  dropout: 0.7
  feature_dropout: 0.0
  vector_dropout: 0.0
  context: 0
optimizer:
  learning_rate: 0.002
  target_learning_rate: 0.003
  warmup: 0.0
  decay: false
  weight_decay: 0.0
  average: false
# The paper gives no batch size, task order or number of epochs. It uses no augmentation.
data:
  batch_tokens: 600
  smoothing: 0.7
  lowercase: 0.0
  uppercase: 0.0
  swap_mentions: 0.0
patience: 4
trainer:
  max_epochs: 15
