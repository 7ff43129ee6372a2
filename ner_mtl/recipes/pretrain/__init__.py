"""Masked-LM pretraining: vocabularies, the training loop, and the comparison of strategies."""
