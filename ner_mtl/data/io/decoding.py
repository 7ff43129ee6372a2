"""Bytes as text in the encoding that the user names, with errors that say what a file is instead."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePath
from typing import Any

from ner_mtl.errors import InputError, NerMtlError

# Each with its number and its line end.
Lines = Iterator[tuple[int, str]]
BLOCK = 1 << 16

_SIGNATURES = {
    b"%PDF-": "a PDF file; extract its text first",
    b"{\\rtf": "an RTF document; save it as plain text",
    b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1": "a Microsoft Office file (Word or Excel); save it as plain text or CSV",
    b"PK\x03\x04": "a zip archive or an Office document; unpack it, or save it as plain text or CSV",
    b"\x1f\x8b\x08": "compressed with gzip; unpack it, or give it a name that ends in .gz",
}
# These are zip archives inside.
_OFFICE = {
    ".docx": "a Word document (Microsoft Office); save it as plain text",
    ".xlsx": "an Excel workbook (Microsoft Office); save it as CSV",
    ".odt": "an OpenDocument text (LibreOffice); save it as plain text",
    ".ods": "an OpenDocument spreadsheet (LibreOffice); save it as CSV",
}
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    **dict.fromkeys((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE), "utf-32"),
    **dict.fromkeys((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE), "utf-16"),
}
# Stands for bytes that do not decode, so that the lines before them are still read. No sound text decodes to it.
_UNDECODED, _MARK_UNDECODED = "\udfff", "ner_mtl.mark_undecoded"
codecs.register_error(_MARK_UNDECODED, lambda error: (_UNDECODED, error.end))


class BlockFile(io.RawIOBase):
    """Blocks of bytes, none of them empty, as a file."""

    def __init__(self, blocks: Iterable[bytes]) -> None:
        self._blocks, self._rest = iter(blocks), memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        rest = self._rest or memoryview(next(self._blocks, b""))
        count = min(len(rest), len(buffer))
        buffer[:count], self._rest = rest[:count], rest[count:]
        return count


def codec_name(encoding: str) -> str:
    """Python's own name for a text encoding, such as utf-8 for UTF8."""
    try:
        "".encode(encoding)  # refuses codecs that are not for text, such as zip
        return codecs.lookup(encoding).name.removesuffix("-sig")
    except LookupError, ValueError:
        problem = f"unknown encoding {encoding!r:.60}; --encoding takes a name such as utf-8, cp1251, koi8-r or utf-16"
        raise NerMtlError(problem) from None


# Any bytes pass for cp1251, but no Russian text in it has these.
_is_russian_utf8 = re.compile(rb"(?:\xd0[\x90-\xbf]|\xd1[\x80-\x8f]){4}").search


def check_is_text(name: str | Path, head: bytes, encoding: str = "utf-8") -> None:
    """Refuse a file whose first bytes show that it is something else."""
    for signature, kind in _SIGNATURES.items():
        if head.startswith(signature):
            raise InputError(name, f"this is {_OFFICE.get(PurePath(name).suffix.lower(), kind)}")
    marked = next((codec for mark, codec in _BYTE_ORDER_MARKS.items() if head.startswith(mark)), "")
    if not encoding.startswith(marked):
        problem = f"this is not {encoding.upper()} text but {marked.upper()}; give --encoding {marked}"
        raise InputError(name, problem, 1)
    if encoding.startswith(("cp125", "cp866", "koi8", "iso8859")) and _is_russian_utf8(head):
        raise InputError(name, f"this is not {encoding.upper()} text but UTF-8; give --encoding utf-8", 1)
    # In UTF-16, every other byte is 0 for Latin letters and 4 for Cyrillic ones. Both are valid UTF-8.
    text = head[:1024].decode(encoding, "ignore")
    if text.count("\0") + text.count("\4") > max(3, 0.3 * len(text)):
        problem = "is full of NUL or control bytes, as UTF-16 text is; if so, give --encoding utf-16-le (or -be)"
        raise InputError(name, problem)


def _undecodable(name: str | Path, encoding: str, line: int) -> InputError:
    advice = "name its encoding with --encoding" + " (Russian Excel saves cp1251)" * (encoding == "utf-8")
    return InputError(name, f"this is not {encoding.upper()} text; {advice}", line)


def decode(name: str | Path, content: bytes, encoding: str = "utf-8") -> str:
    """A whole file, without its byte order mark. Line ends stay as they are, since offsets count them."""
    check_is_text(name, content, encoding := codec_name(encoding))
    text = content.decode(encoding, _MARK_UNDECODED)
    if (place := text.find(_UNDECODED)) >= 0:
        raise _undecodable(name, encoding, text.count("\n", 0, place) + 1)
    return text.removeprefix("\ufeff")


def decode_lines(name: str, blocks: Iterable[bytes], encoding: str = "utf-8") -> Lines:
    """Files joined by `cat` have a byte order mark each, so it is dropped from the start of any line."""
    file = io.BufferedReader(BlockFile(blocks), BLOCK)
    check_is_text(name, file.peek(), encoding := codec_name(encoding))
    try:
        for number, line in enumerate(io.TextIOWrapper(file, encoding, _MARK_UNDECODED, newline=""), 1):
            if _UNDECODED in line:
                raise _undecodable(name, encoding, number)
            yield number, line.removeprefix("\ufeff")
    except UnicodeError as error:
        raise InputError(name, f"{error}; name the byte order too, as in --encoding {encoding}-le", 1) from None
