"""Lists of names, and finding them in text in any inflection."""
