"""Word vectors: Navec, word2vec and fastText."""
