"""Tokens with offsets, sentences and word spelling."""
