"""Translation as one call."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from tqdm import tqdm

from ner_mtl.data.raw_text import RecordFormat, RecordReader, TextOptions
from ner_mtl.errors import NerMtlError
from ner_mtl.recipes.translate.backend import Backend
from ner_mtl.recipes.translate.cache import open_cache
from ner_mtl.recipes.translate.output import check_outputs, write_results
from ner_mtl.recipes.translate.translator import Counts, Translator

_CACHE_NAME = "translations.sqlite"


def translate(
    files: str | PathLike[str] | Sequence[str | PathLike[str]],
    output: str | PathLike[str],
    *,
    source: str,
    target: str,
    model: str | None = None,
    amazon: bool = False,
    format: RecordFormat | None = None,
    field: str | Sequence[str] | None = None,
    encoding: str = "utf-8",
    cache: str | PathLike[str] | None = None,
    dropped: str | PathLike[str] | None = None,
    dry_run: bool = False,
    prefix: str | None = None,
    beams: int = 1,
    batch_size: int = 32,
    device: str | None = None,
    region: str | None = None,
    workers: int = 4,
) -> Counts:
    """Translate raw text for pretraining, and count what was read, sent and dropped.

    Args:
        files: Files or folders of raw text, read as `TextOptions` describes.
        output: A .jsonl file.
        source: The language of the texts, as the back end names it.
        target: The language to translate into.
        model: Translate on this machine, by a Hugging Face model or folder, with `prefix`, `beams`, `batch_size`
            and `device`.
        amazon: Send the texts to Amazon Translate, which charges for them, with `region` and `workers`.
        cache: The file of finished translations. By default, translations.sqlite beside the output.
        dropped: A .jsonl file for what was dropped, with the reasons.
        dry_run: Count the characters still to translate, and translate nothing.
    """
    if source.lower() == target.lower():
        raise NerMtlError("--source and --target are the same language")
    if bool(model) == amazon:
        raise NerMtlError("give either a model or amazon=True")
    if not all(0 < count <= 1024 for count in (beams, batch_size, workers)):
        raise NerMtlError("--beams, --batch-size and --workers take a number from 1 to 1024")
    paths = [Path(files)] if isinstance(files, str | PathLike) else list(map(Path, files))
    reader = RecordReader(paths, TextOptions(format, field, encoding))
    output, dropped = Path(output), Path(dropped) if dropped else None
    cache = Path(cache or output.parent / _CACHE_NAME)
    check_outputs([output, dropped] if dropped else [output], cache, reader.files, paths)
    backend: Backend
    if model:
        from ner_mtl.recipes.translate.local import LocalBackend

        backend = LocalBackend(model, source, target, prefix, beams, batch_size, device)
    else:
        from ner_mtl.recipes.translate.amazon import AmazonBackend, connect

        backend = AmazonBackend(connect(region, workers), source, target, workers)
    with open_cache(cache, backend.identity) as done, tqdm(desc="translated", unit=" segments", disable=None) as sent:
        translator, records = Translator(backend, done, sent.update), reader.read_with_progress("read")
        if dry_run:
            translator.estimate(records)
        else:
            write_results(translator.translate(records), translator.counts, output, dropped)
    return translator.counts
