"""A corpus to and from other formats, in files or in memory, with a count of what a format cannot hold."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from ner_mtl._internal.files import atomic_path
from ner_mtl._internal.progress import progress
from ner_mtl.data.corpus import SPLITS, Split, kind_of
from ner_mtl.data.formats.brat import write_brat
from ner_mtl.data.formats.conll import write_conll
from ner_mtl.data.formats.conllu import write_conllu
from ner_mtl.data.formats.conversion_warnings import losses
from ner_mtl.data.formats.dataset_files import table_documents
from ner_mtl.data.formats.jsonl import write_jsonl
from ner_mtl.data.formats.label_studio import write_label_studio
from ner_mtl.data.paths import named_split, read_parts
from ner_mtl.data.task_spec import TASK_NAMES
from ner_mtl.data.tasks import load_tasks
from ner_mtl.document import Document
from ner_mtl.errors import InputError, NerMtlError
from ner_mtl.tags import TagSet
from ner_mtl.text.japanese import language_of
from ner_mtl.text.spelling import LONE_SURROGATE

if TYPE_CHECKING:
    from datasets import Dataset, DatasetDict
    from spacy.tokens import DocBin

log = logging.getLogger(__name__)

# A corpus with no splits is all under None.
Splits = Mapping[Split | None, Sequence[Document]]

SUFFIXES = {
    "jsonl": ".jsonl",
    "conll": ".conll",
    "conllu": ".conllu",
    "label-studio": ".json",
    "brat": "",
    "spacy": ".spacy",
    "datasets": "",
    "parquet": ".parquet",
}


def _prepared(corpus: Splits | Iterable[Document], form: str) -> tuple[Splits, TagSet]:
    """The documents as writers take them, and the labels of all splits. What will be lost is logged."""
    splits = {split: list(part) for split, part in (corpus if isinstance(corpus, Mapping) else {None: corpus}).items()}
    documents = list(chain.from_iterable(splits.values()))
    if not documents:
        raise NerMtlError("there are no documents to write")
    if None in splits and len(splits) > 1:
        raise NerMtlError("give each part of the corpus a split, or none of them")
    kind, language = kind_of(documents), language_of(document.text for document in documents)
    if form == "conllu" and kind != "words":
        raise NerMtlError("conllu holds a label for every word, and this corpus has entities; use conll")
    for loss in losses(documents, form, kind):
        log.warning("%s cannot hold %s", form, loss)
    whole = partial(LONE_SURROGATE.sub, "?")
    for part in splits.values():
        part[:] = (replace(one, id=whole(one.id), text=whole(one.text), language=language) for one in part)
    return splits, TagSet(kind, tuple(sorted({span.label for document in documents for span in document.spans})))


def _hub_name(split: Split | None) -> str | None:
    return "validation" if split == "dev" else split


def _write(documents: Iterable[Document], form: str, tag_set: TagSet, path: Path) -> None:
    path.parent.mkdir(exist_ok=True)
    if form == "brat":
        write_brat(documents, path)
    elif form == "spacy":
        from ner_mtl.data.formats.docbin_writer import build_docbin

        build_docbin(documents, tag_set).to_disk(path)
    elif form == "parquet":
        from ner_mtl.data.formats.dataset_writer import write_parquet

        write_parquet(documents, tag_set, path)
    else:
        writers: dict[str, Callable[[Iterable[Document], TextIO], None]] = {
            "jsonl": write_jsonl,
            "conll": partial(write_conll, kind=tag_set.kind),
            "conllu": write_conllu,
            "label-studio": write_label_studio,
        }
        with path.open("w", encoding="utf-8", newline="") as out:
            writers[form](documents, out)


def check_free(output: Path) -> None:
    if output.exists():
        raise InputError(output, "already exists; remove it or choose another name")


def write_corpus(corpus: Splits | Iterable[Document], form: str, output: str | PathLike[str]) -> None:
    """Write documents as the new file or folder `output`, or splits each inside it. `form` is one of `SUFFIXES`."""
    if form not in SUFFIXES:
        raise NerMtlError(f"unknown format {form!r}; choose from {', '.join(SUFFIXES)}")
    check_free(Path(output))
    with atomic_path(Path(output)) as draft:
        if form == "datasets":
            from ner_mtl.data.formats.dataset_writer import save_quietly

            save_quietly(to_dataset(corpus), draft)
            return
        splits, tag_set = _prepared(corpus, form)
        for split, part in splits.items():
            name = f"{_hub_name(split) if form == 'parquet' else split}{SUFFIXES[form]}"
            _write(progress(part, f"writing {split or form}"), form, tag_set, draft / name if split else draft)


def read_corpus(source: str | PathLike[str]) -> dict[Split | None, list[Document]]:
    """A named corpus, or a path in any known format, with the splits that it has. None are made up."""
    if source in TASK_NAMES and not Path(source).exists():
        (corpus,) = load_tasks(str(source))
        return {split: list(corpus.split(split)) for split in SPLITS}
    parts = read_parts(Path(source))
    if None in parts and len(parts) > 1:
        parts["train"] = parts.get("train", []) + parts.pop(None)
    return {split: list(chain.from_iterable(parts[split])) for split in (*SPLITS, None) if split in parts}


def to_docbin(documents: Iterable[Document]) -> "DocBin":
    from ner_mtl.data.formats.docbin_writer import build_docbin

    if isinstance(documents, Mapping):
        raise TypeError("a DocBin has no splits; give one split's documents")
    splits, tag_set = _prepared(documents, "spacy")
    return build_docbin(progress(splits[None], "writing spacy"), tag_set)


def from_docbin(docbin: "DocBin", layer: str | None = None) -> list[Document]:
    """`layer` is "ents", "pos", "tag" or a span group's name. By default it is chosen as for a file."""
    from ner_mtl.data.formats.docbin import docbin_documents

    return docbin_documents(docbin, Path("DocBin"), layer)


def to_dataset(corpus: Splits | Iterable[Document]) -> "Dataset | DatasetDict":
    """Splits give a `DatasetDict`, with one list of labels for them all."""
    from datasets import DatasetDict

    from ner_mtl.data.formats.dataset_writer import build_dataset

    splits, tag_set = _prepared(corpus, "datasets")
    built = {
        _hub_name(split): build_dataset(progress(part, f"writing {split or 'datasets'}"), tag_set)
        for split, part in splits.items()
    }
    return built[None] if None in built else DatasetDict(built)


def from_dataset(
    dataset: "Dataset | DatasetDict", tokens: str | None = None, tags: str | None = None
) -> list[Document] | dict[Split | None, list[Document]]:
    """A `DatasetDict` gives splits. `tokens` and `tags` name the columns, where the usual names will not do."""

    def read(name: str, part: "Dataset") -> list[Document]:
        table = part.with_format("arrow")[:].replace_schema_metadata(part.features.arrow_schema.metadata)
        return table_documents(table, Path(name), tokens, tags)

    if not isinstance(dataset, Mapping):
        return read("Dataset", dataset)
    splits: dict[Split | None, list[Document]] = {}
    for name, part in dataset.items():
        if not (split := named_split([str(name)])) and len(dataset) > 1:
            raise NerMtlError(f"the split {name} is not train, validation or test; rename it or leave it out")
        splits.setdefault(split or "train", []).extend(read(str(name), part))
    return splits
