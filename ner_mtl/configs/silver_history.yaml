# Russian history, after Mikhailov and Shavrina (2020):
#   ner-mtl silver --config configs/silver_history.yaml --vocabulary.contact you@example.org --texts.paths+ books/
# The articles' summaries are always read, so your own texts are optional. Give --vocabulary.dumps+ FILE in place of
# the contact to read dumps. The category names have not been checked against the live Wikipedia; one that is missing
# stops the run with its name.
output: runs/history
vocabulary:
  categories: [История России, История СССР, История России по периодам, Войны России, Сражения России, Киевская Русь]
  depth: 1
  seed_words: [Россия, Русь, СССР, российский, русский, советский, древнерусский, война, битва, сражение, осада,
               восстание, революция, договор, реформа, культура, политика, история, князь, царь, император,
               полководец, княжество, династия, сословие]
  # Labels and aliases from Wikidata, which needs the network and a contact even with dumps:
  # wikidata_classes: {Q5: PER, Q6256: LOC, Q3024240: LOC, Q486972: LOC, Q198: MISC, Q178561: MISC, Q43229: ORG}
  # wikidata_aliases: ru
