"""Metrics over gold and predicted documents."""
