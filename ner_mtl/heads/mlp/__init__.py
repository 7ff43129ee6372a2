"""The MLP head."""
