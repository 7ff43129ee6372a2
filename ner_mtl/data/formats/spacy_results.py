"""Where the spaCy component's results lie on a `Doc`. It imports nothing, as every spaCy pipeline imports it."""

from typing import Any

KEY = "ner_mtl_results"


def stored_results(doc: Any) -> dict[str, dict[str, Any]]:
    """By component, from the `attrs` of its span group."""
    return {name: stored for name, group in doc.spans.items() if (stored := group.attrs.get(KEY))}
