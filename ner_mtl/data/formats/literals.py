"""Lists and objects that were saved as text by Python, NumPy or a JSON encoder. Nothing in them is run."""

import ast
import json
import re
import warnings
from contextlib import suppress
from typing import Any

_ITEM = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|-?\d+""")
# NumPy puts no commas between items, so Python would read its strings as one.
_ARRAY = re.compile(rf"\[\s*(?:(?>{_ITEM.pattern})\s+)+(?>{_ITEM.pattern})\s*\]")
_SCALAR = re.compile(r"np\.(?:float|int)\d+\(([\d.e+-]+)\)")


def literal(text: str) -> Any:
    """The value as JSON would give it, or None."""
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    if _ARRAY.fullmatch(text := text.strip()):
        text = f"[{','.join(_ITEM.findall(text))}]"
    with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about backslashes
        return json.loads(json.dumps(ast.literal_eval(_SCALAR.sub(r"\1", text))))
    return None
