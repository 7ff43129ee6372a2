"""The tagger inside other systems: HTTP, spaCy and Ray. Each needs its own extra."""
