"""Reading, writing, splitting and downloading corpora."""
