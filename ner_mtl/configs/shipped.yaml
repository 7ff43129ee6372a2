# Rebuilds the shipped model: ner-mtl distill --plan configs/shipped.yaml --output runs/shipped
teachers: [teacher.yaml]
# FactRuEval's dev set has only 232 entities.
calibrate_on: wikiner
gold_repeats: 4
student:
  tasks: factru,persons1000,nerel,pos
  bilstm.hidden_size: 62
  bilstm.dropout: 0.05
  bilstm.feature_dropout: 0.03
  bilstm.vector_dropout: 0.07
  data.batch_tokens: 3000
  data.context: 48
  data.smoothing: 0
  data.weights: {factru: 60, persons1000: 20, nerel: 17, pos: 3}
  data.lowercase: 0.12
  data.uppercase: 0.05
  data.unpunctuated: 0.05
  data.swap_mentions: 0.12
  optimizer.learning_rate: 0.008
  optimizer.weight_decay: 0.015
  trainer.max_epochs: 10
  trainer.precision: bf16-mixed
finish:
  data.surname_first: 0.2
  optimizer.learning_rate: 0.0015
  seed_everything: 2
  trainer.max_epochs: 1
texts:
  # News
  - path: https://raw.githubusercontent.com/natasha/natasha-examples/e4d5e0c51b4fc2c8a15bddb918bee0c0faff8053/01_lenta/news.txt
    sha256: be4e07405373234f77123d1aaaebfc95304ead0df142a8ab1afd49c7423e92c5
  - path: https://raw.githubusercontent.com/mannefedov/compling_nlp_hse_course/a21cf13ad25cffff7dbdc549412e381224610bd4/notebooks/transfer_learning_hg/lenta_sample.csv
    sha256: 5b302666c7dc402964c87e40c86fd5b12183473689e3ea4cb950846264d0d8ee
  - path: https://raw.githubusercontent.com/mannefedov/compling_nlp_hse_course/a21cf13ad25cffff7dbdc549412e381224610bd4/data/corpus_500.txt
    sha256: 6975d38d86501d0ee7c10e6c3406efe853126c2449568e078cee5f86f4285447
  - path: https://raw.githubusercontent.com/mannefedov/ru_kw_eval_datasets/f0492949945f669d8fc064d703eb6f02c2e9f553/data/ng_0.jsonlines.zip
    sha256: 15bf2d5649874a40695610de39bbd3a25a67fd555596af3f339456f1417dae1e
    tokens: 190000
  - path: https://raw.githubusercontent.com/mannefedov/ru_kw_eval_datasets/f0492949945f669d8fc064d703eb6f02c2e9f553/data/ng_1.jsonlines.zip
    sha256: 71156e0ac44f7f6cf643454c5b3a9f4a9de4fe03491aa4ca22515f635d316759
    tokens: 190000
  - path: https://raw.githubusercontent.com/mannefedov/ru_kw_eval_datasets/f0492949945f669d8fc064d703eb6f02c2e9f553/data/russia_today_0.jsonlines.zip
    sha256: 8b462fde7872176ddbd9fdce7d680d6f3968c1ad401f3ebac862443cc79f9af0
    tokens: 100000
  - path: https://raw.githubusercontent.com/mannefedov/ru_kw_eval_datasets/f0492949945f669d8fc064d703eb6f02c2e9f553/data/russia_today_2.jsonlines.zip
    sha256: 2c7ae5e5b87c627e540d0c5f1714ab6d20a6860d1ee36629409be36e17d215bb
    tokens: 100000
  - path: https://raw.githubusercontent.com/mannefedov/ru_kw_eval_datasets/f0492949945f669d8fc064d703eb6f02c2e9f553/data/russia_today_4.jsonlines.zip
    sha256: 388927109e8c52948ce2617dc663c2368b73263131326c5d7483dfff68b03f7b
    tokens: 100000
  - path: https://raw.githubusercontent.com/mannefedov/ru_kw_eval_datasets/f0492949945f669d8fc064d703eb6f02c2e9f553/data/russia_today_7.jsonlines.zip
    sha256: 7b2b8ec6f5f7966d1232642d85c6cdba99669c9bc045caee06acc63a4440d638
    tokens: 50000
  # Wikipedia. The English part teaches names in Latin letters.
  - path: https://raw.githubusercontent.com/Babelscape/wikineural/d2e28c770cba2b285e742529ae18ed849e336c65/data/wikineural/ru/val.conllu
    sha256: a398e8b0477457581c060a767d3423c3d18df30aab7de073de20fd918527ffc7
    name: wikipedia-ru-val.conll
    labelled: true
  - path: https://raw.githubusercontent.com/Babelscape/wikineural/d2e28c770cba2b285e742529ae18ed849e336c65/data/wikineural/ru/test.conllu
    sha256: a71ae42533c536ec9eeeb8085a39d454a7502d3ad48b54e6b53e7057e8572745
    name: wikipedia-ru-test.conll
    labelled: true
  - path: https://raw.githubusercontent.com/Babelscape/wikineural/d2e28c770cba2b285e742529ae18ed849e336c65/data/wikineural/en/val.conllu
    sha256: d5c2bbcbfd7092ab46057befabe071ee8c68b5b3a0623ca319874c019b6d560d
    name: wikipedia-en-val.conll
    labelled: true
    tokens: 50000
  # Comments and small ads
  - path: https://raw.githubusercontent.com/mannefedov/compling_nlp_hse_course/a21cf13ad25cffff7dbdc549412e381224610bd4/notebooks/bow/labeled.csv.zip
    sha256: 6aa6251f419ec553a8f2c6f0daad260ad55675f07de0acef32465e89af3def1a
    field: comment
    tokens: 110000
  - path: https://raw.githubusercontent.com/mannefedov/compling_nlp_hse_course/a21cf13ad25cffff7dbdc549412e381224610bd4/data/dataset_ok.csv.zip
    sha256: ba59777de24d1d1cd611120c1f14b9eeace13324f3658eca8e1f57448d37cad0
    tokens: 40000
  - path: https://raw.githubusercontent.com/mannefedov/compling_nlp_hse_course/a21cf13ad25cffff7dbdc549412e381224610bd4/notebooks/topic_modelling/avito_category_classification.csv
    sha256: 505f884a0d460783ce8102a4c5bb98a18732673f77c47649000eeedfde2d0933
    field: description
    tokens: 30000
  # Research papers, history and fiction
  - path: https://raw.githubusercontent.com/mannefedov/ru_kw_eval_datasets/f0492949945f669d8fc064d703eb6f02c2e9f553/data/cyberleninka_4.jsonlines.zip
    sha256: 509d914a9d4e1a6ea4c0d7eedb80ca5241293b8fc5ffaf7eaa97a7d995edaefb
    tokens: 50000
  - path: https://raw.githubusercontent.com/d0rj/RusLit/4509680428729da225a73a22008133660f92bb7e/prose/Tolstoy/%D0%92%D0%BE%D0%B9%D0%BD%D0%B0%20%D0%B8%20%D0%BC%D0%B8%D1%80.%20%D0%A2%D0%BE%D0%BC%203.txt
    sha256: 68b4a379abdbef7e897dcf0484f65c0164b97672ec9e76ce9630bb02c3ed6f23
    tokens: 25000
  - path: https://raw.githubusercontent.com/d0rj/RusLit/4509680428729da225a73a22008133660f92bb7e/prose/Turgenev/%D0%9E%D1%82%D1%86%D1%8B%20%D0%B8%20%D0%B4%D0%B5%D1%82%D0%B8.txt
    sha256: 9989f845c3742ed9183340cc54a5eae4ff68463375b4122b59ef9998ca47c8dc
    tokens: 20000
