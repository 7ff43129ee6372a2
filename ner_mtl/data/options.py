"""What a user can say outright about a corpus, where the readers would otherwise work it out."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class ReadOptions:
    """Each is a keyword of `read_corpus`, a flag of the commands that read corpora, and a setting in `--tasks`.

    Args:
        format: The files' format, by name.
        encoding: The encoding of text files, such as cp1251.
        field: The key or column that holds a record's text.
        spans: The key that holds a record's spans.
        label: The key that holds a span's label.
        start: The key that holds a span's start.
        end: The key that holds a span's end.
        offsets: How offsets are counted, such as characters, utf-16, bytes, inclusive or tokens.
        tokens: The column of tokens, by name or by number from 1.
        tags: The column of tags, likewise.
        sentence: The column that tells sentences apart, likewise.
        document: The column that tells documents apart, likewise.
        labels: New names for labels. Two with one new name merge, and one whose new name is None is dropped.
        group: A key or column. Records with the same value in it stay in one split.
        train: The path of the training set.
        dev: The path of the dev set.
        test: The path of the test set.
    """

    format: str | None = None
    encoding: str = "utf-8"
    field: str | None = None
    spans: str | None = None
    label: str | None = None
    start: str | None = None
    end: str | None = None
    offsets: str | None = None
    tokens: str | None = None
    tags: str | None = None
    sentence: str | None = None
    document: str | None = None
    labels: Mapping[str, str | None] | None = None
    group: str | None = None
    train: str | None = None
    dev: str | None = None
    test: str | None = None


DEFAULTS = ReadOptions()
