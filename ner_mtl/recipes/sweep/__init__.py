"""Searching training options."""
