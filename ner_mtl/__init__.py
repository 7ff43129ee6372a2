"""Multi-task named-entity recognition for Russian."""
