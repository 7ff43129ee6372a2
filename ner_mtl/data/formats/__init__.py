"""One module a file format. `catalog` finds the reader for a path."""
