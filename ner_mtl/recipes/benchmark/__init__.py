"""Comparing encoders and settings over task sets and seeds."""
