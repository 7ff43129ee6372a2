"""The relation head. It is no kind of its own: it reads the spans that a head of any kind finds."""

TAKES = "hidden_size", "reach", "pair_structure"
