"""The CRF head."""
