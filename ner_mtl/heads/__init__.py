"""Heads, a folder for each kind."""
