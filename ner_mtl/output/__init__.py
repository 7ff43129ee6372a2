"""Tagged texts as JSON, pages and corpora."""
