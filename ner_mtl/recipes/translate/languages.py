"""How each family of models is told the languages. A model that lacks the pair is refused, as it would still answer."""

import logging
import re
from collections.abc import Collection
from difflib import get_close_matches
from typing import Any, NamedTuple

from ner_mtl.errors import NerMtlError

log = logging.getLogger(__name__)

_is_nllb_code = re.compile("[a-z]{3}_[A-Z][a-z]{3}").fullmatch


class Steering(NamedTuple):
    # Text before each sentence.
    prefix: str = ""
    # The token that each translation is made to start with.
    first_token: int | None = None


def _find_code(language: str, codes: Collection[str]) -> str:
    """In any letter case, and without its script or country if that leaves no doubt: rus for rus_Cyrl."""
    wanted = language.lower().replace("-", "_")
    related = [code for code in codes if f"{code.lower()}_".startswith(f"{wanted}_")]
    found = [code for code in related if code.lower() == wanted] or related
    if len(found) == 1:
        return found[0]
    alike = [code for code in codes if code.startswith(wanted)] or get_close_matches(language, codes, 8, cutoff=0)
    raise NerMtlError(f"the model has no language code {language!r}; its codes include {', '.join(sorted(alike))}")


def _by_codes(tokenizer: Any, source: str, target: str) -> Steering:
    codes = getattr(tokenizer, "lang_code_to_id", None)
    codes = codes or {token: number for token, number in tokenizer.get_added_vocab().items() if _is_nllb_code(token)}
    tokenizer.src_lang = _find_code(source, codes)
    return Steering(first_token=codes[_find_code(target, codes)])


def _marian(tokenizer: Any, source: str, target: str) -> Steering:
    codes = [token.strip("<>") for token in tokenizer.supported_language_codes]
    sides = [("from", source, tokenizer.source_lang)] + ([] if codes else [("into", target, tokenizer.target_lang)])
    for side, given, own in sides:
        if own and own.lower() != given.lower():
            if len(own) == len(given) == 2:
                raise NerMtlError(f"the model translates {side} {own}, not {given}")
            # A group of languages, or a code of another standard.
            log.warning("the model translates %s %r; check that this covers %r", side, own, given)
    return Steering(f">>{_find_code(target, codes)}<< " if codes else "")


def _by_task(config: Any, source: str, target: str) -> Steering:
    tasks = getattr(config, "task_specific_params", None) or {}
    if prefix := tasks.get(f"translation_{source}_to_{target}".lower(), {}).get("prefix"):
        return Steering(prefix)
    pairs = [task.removeprefix("translation_").replace("_", " ") for task in tasks if task.startswith("translation_")]
    raise NerMtlError(
        f"the model does not list {source} to {target} among its translations ({', '.join(pairs) or 'none'}); "
        "if it was trained for them, give its --prefix, which may be empty"
    )


def steer(config: Any, tokenizer: Any, source: str, target: str, prefix: str | None) -> Steering:
    """A tokenizer with language codes is also set to the source language."""
    if hasattr(tokenizer, "src_lang"):
        return _by_codes(tokenizer, source, target)._replace(prefix=prefix or "")
    if prefix is not None:
        return Steering(f"{prefix.rstrip()} ".lstrip())
    if hasattr(tokenizer, "supported_language_codes"):
        return _marian(tokenizer, source, target)
    return _by_task(config, source, target)
