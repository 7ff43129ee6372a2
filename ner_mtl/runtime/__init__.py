"""Model folders and the tagger, on ONNX Runtime."""
