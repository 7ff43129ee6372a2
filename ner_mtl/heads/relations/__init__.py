"""The relation head."""
