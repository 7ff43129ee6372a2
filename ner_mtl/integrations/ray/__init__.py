"""Bulk tagging on Ray Data."""
