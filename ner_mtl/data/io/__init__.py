"""Files, archives and tables as lines, JSON values and rows."""
