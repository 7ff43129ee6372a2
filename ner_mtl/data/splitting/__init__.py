"""Train, dev and test sets that share no text."""
