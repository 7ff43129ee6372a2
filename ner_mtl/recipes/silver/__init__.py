"""Silver annotation: a labelled corpus from a vocabulary and raw text."""
