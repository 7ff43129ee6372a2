"""Less labelling: the texts worth labelling next, and the labels worth a second look."""
