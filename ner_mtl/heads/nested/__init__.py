"""The span head, for nested entities."""
