"""Encoders, a folder for each kind."""
