"""From a trained network to a model folder, and back."""

from ner_mtl.training.export.network import load_network, save_model

__all__ = ["load_network", "save_model"]
