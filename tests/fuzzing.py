"""Seeded damage to valid inputs. `NER_MTL_FUZZ=100 pytest -k fuzz` tries a hundred times as many examples."""

import json
import os
import random
import re
from contextlib import contextmanager
from itertools import chain, pairwise

from ner_mtl.errors import NerMtlError
from ner_mtl.text.alignment import align

_SCALE = float(os.environ.get("NER_MTL_FUZZ", "1"))
_pieces = re.compile(rb"[\w\x80-\xff]+|.", re.DOTALL).findall

_NUMBERS = ["0", "1", "-1", "99", "1.0", "1e999", "nan", "4294967296", "9" * 30, "9" * 5000, "²", "٣"]
_ODD_CHARACTERS = "\0\x1b\x1c\x85\xa0\xad\u0301\u200b\u2028\ufeff\U0001f600İßﬁ。"
NOISE = [*" \t\n\r\"'#|,;:.-_=+/\\<>&[]{}()", "", "\r\n", "\n\n", "O", "B-", "Ёж", *_ODD_CHARACTERS, *_NUMBERS]
_RAW_NOISE = [*(each.encode() for each in NOISE), b"\xff", b"\xd0", b"\xff\xff\xff\x7f", b"\\ud83d", b"null", b"[]"]
_VALUES = [None, True, False, 0, 1, -1, 2, 0.5, 10**9, 10**30, float("inf"), float("nan"), "", " ", "0", "x", "\ud83d"]
_VALUES += ["a\nb", "a\0b", "../x", [], [[]], [None], [0], [[0, 0]], ["x", "x"], {}, {"": None}]


def _randoms(examples):
    return map(random.Random, range(max(1, round(examples * _SCALE))))


def _damaged(content, rng):
    pieces = _pieces(content) or [b""]
    place = rng.randrange(len(pieces))
    end = place + rng.choice([1, 1, 2, 8])
    match rng.randrange(10):
        case 0:
            return content[: rng.randrange(len(content) + 1)]
        case 1:
            place = rng.randrange(len(content) + 1)
            return content[:place] + rng.randbytes(1) + content[place + 1 :]
        case 2:
            del pieces[place:end]
        case 3:
            pieces[place:end] *= rng.choice([2, 3, 50])
        case 4 | 5:
            pieces[place] = rng.choice(pieces)
        case 6:
            pieces.insert(place, rng.choice(_RAW_NOISE))
        case _:
            pieces[place] = rng.choice(_RAW_NOISE)
    return b"".join(pieces)


def mutants(valid, examples=100):
    """Copies of some bytes or a string, each with up to three pieces cut, repeated, swapped or replaced."""
    for rng in _randoms(examples):
        content = valid.encode() if isinstance(valid, str) else valid
        for _ in range(rng.choice([1, 1, 2, 3])):
            content = _damaged(content, rng)
        yield content.decode(errors="surrogateescape") if isinstance(valid, str) else content


def _slots(value):
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    return [slot for key in keys for slot in [(value, key), *_slots(value[key])]]


def json_mutants(valid, examples=100):
    """Copies of a list or dict, each with one or two parts dropped or replaced. They are still JSON for Python."""
    for rng in _randoms(examples):
        value = json.loads(json.dumps(valid))
        for _ in range(rng.choice([1, 1, 2])):
            if slots := _slots(value):
                (holder, key), (other, other_key) = rng.choice(slots), rng.choice(slots)
                if rng.random() < 0.2:
                    del holder[key]
                else:
                    holder[key] = json.loads(json.dumps(rng.choice([*_VALUES, *[other[other_key]] * 6])))
        yield value


@contextmanager
def parsed_or_refused(content, naming=""):
    """The block may fail only with a short, one-line `NerMtlError` that has `naming`, such as the file's name."""
    try:
        try:
            yield
        except NerMtlError as error:
            assert naming in str(error) and "\n" not in str(error) and len(str(error)) < 1000, str(error)[:1500]
    except Exception as error:
        error.add_note(f"The input: {content!r:.2000}")
        raise


def check_document(document, kind="entities"):
    """What every reader promises."""
    size = len(document.text)
    for start, end, label, fragments in document.spans:
        assert 0 <= start < end <= size and label.strip() and label.encode()
        assert all(a < b for a, b in pairwise(chain(*fragments)))
        assert not fragments or (fragments[0][0], fragments[-1][1]) == (start, end)
    assert all(head in document.spans and tail in document.spans for head, tail, _ in document.relations)
    assert all(0 <= start < end <= size for start, end in document.unknown)
    assert all(a <= b for a, b in pairwise([0, *chain(*chain(*document.sentences or ())), size]))
    tokens, spans, *_ = align(document, kind)
    assert all(0 <= first < end <= len(tokens.words) for first, end, _ in spans)
    assert all(a < b for a, b in pairwise([0, *tokens.sentence_ends]))
