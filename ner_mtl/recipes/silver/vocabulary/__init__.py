"""A domain's vocabulary, from Wikipedia and from glossaries."""
