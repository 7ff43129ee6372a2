"""Training a fast student on what a teacher says of unlabelled text."""
