"""The forms in which `ner-mtl tag` writes its results."""
