"""Documents to and from spaCy's DocBin and Hugging Face datasets, in memory."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ner_mtl._internal.progress import progress
from ner_mtl.data.corpus import Split
from ner_mtl.data.corpus_files import Documents, prepared
from ner_mtl.data.formats import dataset_files
from ner_mtl.data.formats import docbin as docbin_format
from ner_mtl.data.formats.conversion_warnings import counted
from ner_mtl.data.options import ReadOptions
from ner_mtl.data.paths import named_split
from ner_mtl.document import Document
from ner_mtl.errors import NerMtlError

if TYPE_CHECKING:
    from datasets import Dataset, DatasetDict
    from spacy.tokens import DocBin


def to_docbin(documents: Documents) -> "DocBin":
    """Make a spaCy `DocBin`, which `spacy train` takes.

    Args:
        documents: The documents of one split, or a tagger's results.
    """
    from ner_mtl.data.formats.docbin_writer import build_docbin

    if isinstance(documents, Mapping):
        raise NerMtlError("a DocBin has no splits; give one split's documents")
    with counted("spacy cannot hold"):
        splits, tag_set = prepared(documents, docbin_format.FORMAT)
        return build_docbin(progress(splits[None], "writing spacy"), tag_set)


def from_docbin(docbin: "DocBin", layer: str | None = None) -> list[Document]:
    """Read the documents of a spaCy `DocBin`.

    Args:
        docbin: The `DocBin`.
        layer: "ents", "pos", "tag" or a span group's name. By default it is chosen as for a file.
    """
    with counted("DocBin:"):
        return docbin_format.docbin_documents(docbin, Path("DocBin"), layer)


def to_dataset(corpus: Documents | Mapping[Any, Documents]) -> "Dataset | DatasetDict":
    """Make a Hugging Face dataset for token classification, with a sentence a row.

    Args:
        corpus: Documents or a tagger's results. A mapping of splits gives a `DatasetDict`, with one list of labels.
    """
    from ner_mtl.data.formats.dataset_writer import build_dataset

    with counted("datasets cannot hold"):
        return build_dataset(*prepared(corpus, dataset_files.SAVED))


def from_dataset(
    dataset: "Dataset | DatasetDict", tokens: str | None = None, tags: str | None = None, **options: Any
) -> list[Document] | dict[Split | None, list[Document]]:
    """Read the documents of a Hugging Face dataset.

    Args:
        dataset: A `Dataset`, or a `DatasetDict`, which gives splits.
        tokens: The column of tokens, where the usual names will not do.
        tags: The column of tags, likewise.
        **options: The `ReadOptions` that name other keys, such as `field` and `spans`.
    """
    if unknown := options.keys() - set(dataset_files.SAVED.options):
        raise NerMtlError(f"from_dataset takes {', '.join(dataset_files.SAVED.options)}, not {min(unknown)!r:.60}")

    def read(name: str, part: "Dataset") -> list[Document]:
        table = part.with_format("arrow")[:].replace_schema_metadata(part.features.arrow_schema.metadata)
        with counted(f"{name}:"):
            return dataset_files.arrow_documents(table, Path(name), ReadOptions(tokens=tokens, tags=tags, **options))

    if not isinstance(dataset, Mapping):
        return read("Dataset", dataset)
    splits: dict[Split | None, list[Document]] = {}
    for name, part in dataset.items():
        if not (split := named_split([str(name)])) and len(dataset) > 1:
            raise NerMtlError(f"the split {name} is not train, validation or test; rename it or leave it out")
        splits.setdefault(split or "train", []).extend(read(str(name), part))
    return splits
