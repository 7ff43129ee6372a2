"""The one analyser of Russian words."""
