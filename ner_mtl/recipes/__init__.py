"""Whole jobs built on training and tagging, each one call."""
