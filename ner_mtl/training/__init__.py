"""Training on Lightning, and export to a model folder."""
