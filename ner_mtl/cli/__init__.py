"""The `ner-mtl` commands, one module each."""
