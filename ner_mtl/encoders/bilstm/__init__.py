"""A character CNN and word vectors under a BiLSTM."""
