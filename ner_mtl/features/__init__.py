"""Numbers that stand for words, characters and subwords, in training and in tagging alike."""
