"""Reading and writing a corpus in any format, with a count of what the format cannot hold."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain, islice
from os import PathLike
from pathlib import Path
from typing import Any

from ner_mtl._internal.files import COMPRESSIONS, atomic_path, is_stream, open_text_output
from ner_mtl._internal.progress import progress
from ner_mtl.data.corpus import Split, kind_of
from ner_mtl.data.formats.conversion_warnings import counted, note
from ner_mtl.data.formats.registry import FORMATS, CorpusFormat, Splits, split_paths
from ner_mtl.data.formats.token_tags import unspaced
from ner_mtl.data.io.streams import content_suffix
from ner_mtl.data.paths import named_split
from ner_mtl.data.task_spec import read_options
from ner_mtl.data.tasks import read_source
from ner_mtl.data.validation import each_checked
from ner_mtl.document import Document, Language, Tagged, TaskKind, flatten
from ner_mtl.errors import InputError, NerMtlError
from ner_mtl.tags import TagSet
from ner_mtl.text.japanese import language_of
from ner_mtl.text.spelling import LONE_SURROGATE

Documents = Iterable[Document | Tagged]
_TO_WRITE = "the corpus to write"
_SAMPLE = 1000


def read_splits(source: str | PathLike[str] | None = None, **options: Any) -> dict[Split | None, list[Document]]:
    """Read a corpus as its splits: "train", "dev" and "test", or None for one that has no splits.

    Args:
        source: A file, folder or archive in any known format, or the name of a corpus, such as "factru".
        **options: Fields of `ReadOptions`, such as `encoding="cp1251"`.
    """
    return read_source(source, read_options(options))


def read_corpus(source: str | PathLike[str] | None = None, **options: Any) -> list[Document]:
    """Read all the documents of a corpus.

    Args:
        source: A file, folder or archive in any known format, or the name of a corpus, such as "factru".
        **options: Fields of `ReadOptions`, such as `encoding="cp1251"`.
    """
    return list(chain.from_iterable(read_splits(source, **options).values()))


def _note_losses(document: Document, format: CorpusFormat, kind: TaskKind) -> None:
    holds, spans, relations = format.holds, document.spans, document.relations
    broken = sum(bool(span.fragments) for span in spans) if "discontinuous" not in holds else 0
    note("discontinuous spans, left out", broken)
    if "nested" not in holds:
        note("spans that overlap a longer one, left out", len(spans) - broken - len(flatten(spans)))
    if "relations" not in holds:
        note("relations, left out", len(relations))
    elif broken:
        note("their relations, left out", sum(bool(head.fragments or tail.fragments) for head, tail, _ in relations))
    if "text" not in holds:
        note("empty documents, left out", not document.text.strip())
        note("the ids and exact spacing of documents")
    if "unknown" not in holds:
        note(
            f"unknown stretches, which will read back as {'labelled' if kind == 'words' else 'O'}",
            len(document.unknown),
        )
    if "tokens" not in holds and document.sentences is not None:
        note("the tokens of documents" + ", so word labels will read back as entities" * (kind == "words"))
    if "scores" not in holds:
        note("scores, left out", len(document.scores))
    if "meta" not in holds:
        for key in document.meta:
            note(f"the field {key!r:.60} of documents, left out")
    if "span meta" not in holds:
        for key in chain.from_iterable(document.span_meta.values()):
            note(f"the field {key!r:.60} of spans, left out", key not in format.span_fields)
    if "spaced labels" not in holds:
        labels = (item.label for items in (spans, relations) for item in items)
        note("labels with spaces, written with _", sum(label != unspaced(label) for label in labels))


def _writable(document: Document, format: CorpusFormat, kind: TaskKind, language: Language) -> Document:
    _note_losses(document, format, kind)
    (name, in_name), (text, in_text) = (LONE_SURROGATE.subn("?", each) for each in (document.id, document.text))
    note("halves of emoji, written as ?", in_name + in_text)
    is_same = language == document.language and not in_name + in_text
    return document if is_same else replace(document, id=name, text=text, language=language)


def prepared(corpus: Documents | Mapping[Any, Documents], format: CorpusFormat) -> tuple[Splits, TagSet]:
    """The documents as a writer takes them, and the labels of all splits. What will be lost is noted."""
    splits: dict[Split | None, list[Document]] = {}
    for name, part in (corpus if isinstance(corpus, Mapping) else {None: corpus}).items():
        if not (split := named_split([str(name)])) and name is not None:
            raise NerMtlError(f"the split {name!r:.60} is not train, dev or test")
        splits.setdefault(split, []).extend(each_checked(part, _TO_WRITE))
    if not (documents := list(chain.from_iterable(splits.values()))):
        raise NerMtlError("there are no documents to write")
    if None in splits and len(splits) > 1:
        raise NerMtlError("give each part of the corpus a split, or none of them")
    kind, language = kind_of(documents), language_of(document.text for document in documents)
    tag_set = TagSet(kind, tuple(sorted({span.label for document in documents for span in document.spans})))
    return {split: [_writable(one, format, kind, language) for one in part] for split, part in splits.items()}, tag_set


def output_format(path: str | PathLike[str], name: str | None = None) -> CorpusFormat:
    """The format in which `path` would be written. It is refused if something is there."""
    path = Path(path)
    writable = [format for format in FORMATS.values() if format.write or format.save]
    # A suffix that names the files within a folder does not name the folder.
    by_suffix = (each for each in writable if content_suffix(path) in each.suffixes and not each.main_files)
    if (format := FORMATS[name] if name else next(by_suffix, None)) not in writable:
        raise NerMtlError(f"say which format to write: --to {' | '.join(format.name for format in writable)}")
    assert format
    if path.exists() and not is_stream(path):
        raise InputError(path, "already exists; remove it or choose another name")
    if not format.write and path.suffix.lower() in COMPRESSIONS:
        raise InputError(path, f"{format.name} is not written compressed; choose a name without {path.suffix}")
    return format


def _write_lazily(documents: Iterator[Document], format: CorpusFormat, path: Path) -> None:
    """Only a corpus that opens with a label on every word must be read whole to know its kind."""
    head = list(islice(documents, _SAMPLE))
    if not head:
        raise NerMtlError("there are no documents to write")
    if kind_of(head) == "words":
        head += documents
    kind, language = kind_of(head), language_of(document.text for document in head)
    ready = (_writable(document, format, kind, language) for document in chain(head, documents))
    assert format.write
    with open_text_output(path) as out:
        format.write(progress(ready, f"writing {path.name}"), out, kind)


def write_corpus(
    corpus: Documents | Mapping[Any, Documents], path: str | PathLike[str], format: str | None = None
) -> None:
    """Write a corpus as a new file or folder, which appears only when it is whole.

    Args:
        corpus: Documents or a tagger's results, which may come lazily. A mapping of splits to them gives a folder.
        path: Where to write. With .gz, .bz2 or .xz at its end, a text format is compressed.
        format: jsonl, conll, conllu, label-studio, doccano, brat, spacy, datasets, parquet or a registered one.
            By default, the suffix of `path` tells it.
    """
    if not isinstance(path, str | PathLike):
        raise NerMtlError("write_corpus takes the documents first, and then the path")
    chosen = output_format(path := Path(path), format)
    with counted(f"{chosen.name} cannot hold"):
        if chosen.write and (not isinstance(corpus, Mapping) or corpus.keys() == {None}):
            documents = corpus[None] if isinstance(corpus, Mapping) else corpus
            _write_lazily(each_checked(documents, _TO_WRITE), chosen, path)
            return
        splits, tag_set = prepared(corpus, chosen)
        with atomic_path(path) as draft:
            if chosen.save:
                chosen.save(splits, draft, tag_set)
            elif chosen.write:
                suffix = "".join(chosen.suffixes[:1]) + path.suffix * (path.suffix.lower() in COMPRESSIONS)
                for part, file in split_paths(splits, draft, suffix):
                    with open_text_output(file) as out:
                        chosen.write(part, out, tag_set.kind)
