"""`ner-mtl serve`: the tagger behind an HTTP API, and a page to try it on."""
