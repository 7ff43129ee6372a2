"""Translating a corpus, to pretrain on a domain that has little text in the target language."""
