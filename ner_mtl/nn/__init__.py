"""Layers, batching and ONNX export that encoders and heads share."""
