# The method of Mikhailov and Shavrina (2020): matches and general labels, all else O, and only sentences with entities.
#   ner-mtl silver --config configs/silver_paper.yaml --vocabulary.glossaries+ terms.csv --texts.paths+ texts/
# They also join WikiNER (--corpus.join wikiner), and their general model is that of silver_general.yaml.
unify:
  consistent: false
  unknown: false
