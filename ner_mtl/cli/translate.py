"""`ner-mtl translate`."""

import logging
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ner_mtl.cli.flags import add_text_flags, text_options
from ner_mtl.data.raw_text import RecordReader
from ner_mtl.errors import NerMtlError
from ner_mtl.recipes.translate.backend import Backend

log = logging.getLogger(__name__)

_CACHE_NAME = "translations.sqlite"


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="+", metavar="FILE", help="text, JSON Lines or CSV, compressed or not; a folder; - for stdin")
    add("--source", required=True, metavar="CODE", help="the language of the texts, as the back end names it")
    add("--target", required=True, metavar="CODE", help="the language to translate into")
    add("-o", "--output", required=True, type=Path, metavar="FILE", help="a .jsonl file")
    backend = parser.add_mutually_exclusive_group(required=True).add_argument
    backend("--model", metavar="NAME", help="translate on this machine, by a Hugging Face model or folder")
    backend("--amazon", action="store_true", help="send the texts to Amazon Translate, which charges for them")
    add_text_flags(parser)
    add("--cache", type=Path, metavar="FILE", help=f"finished translations (default: {_CACHE_NAME} beside the output)")
    add("--dropped", type=Path, metavar="FILE", help="a .jsonl file for what was dropped, with the reasons")
    add("--dry-run", action="store_true", help="count the characters still to translate, and translate nothing")
    add = parser.add_argument_group("with --model").add_argument
    add("--prefix", metavar="TEXT", help="the instruction before each sentence (default: the model's own)")
    add("--beams", type=int, default=1, metavar="N", help="beam search is better and slower (default: %(default)s)")
    add("--batch-size", type=int, default=32, metavar="N", help="sentences at once (default: %(default)s)")
    add("--device", help="such as cpu or cuda:1 (default: a GPU if there is one)")
    add = parser.add_argument_group("with --amazon").add_argument
    add("--region", help="default: from your AWS settings")
    add("--workers", type=int, default=4, metavar="N", help="requests at once (default: %(default)s)")


def _backend(arguments: Namespace) -> Backend:
    languages = arguments.source, arguments.target
    if arguments.source.lower() == arguments.target.lower():
        raise NerMtlError("--source and --target are the same language")
    if not all(0 < count <= 1024 for count in (arguments.beams, arguments.batch_size, arguments.workers)):
        raise NerMtlError("--beams, --batch-size and --workers take a number from 1 to 1024")
    if arguments.amazon:
        from ner_mtl.recipes.translate.amazon import AmazonBackend, connect

        return AmazonBackend(connect(arguments.region, arguments.workers), *languages, arguments.workers)
    from ner_mtl.recipes.translate.local import LocalBackend

    options = arguments.prefix, arguments.beams, arguments.batch_size, arguments.device
    return LocalBackend(arguments.model, *languages, *options)


def run(arguments: Namespace) -> None:
    from tqdm import tqdm

    from ner_mtl.recipes.translate.cache import open_cache
    from ner_mtl.recipes.translate.output import check_outputs, write_results
    from ner_mtl.recipes.translate.translator import Translator

    reader = RecordReader(arguments.files, text_options(arguments))
    cache_path = arguments.cache or arguments.output.parent / _CACHE_NAME
    outputs = [path for path in (arguments.output, arguments.dropped) if path]
    check_outputs(outputs, cache_path, reader.files, arguments.files)
    backend = _backend(arguments)
    with (
        open_cache(cache_path, backend.identity) as cache,
        tqdm(desc="read", total=reader.total_bytes, unit="B", unit_scale=True, disable=None) as read,
        tqdm(desc="translated", unit=" segments", disable=None) as sent,
    ):
        translator = Translator(backend, cache, sent.update)
        counts, records = translator.counts, reader.read(read.update)
        if arguments.dry_run:
            translator.estimate(records)
        else:
            write_results(translator.translate(records), counts, arguments.output, arguments.dropped)
    new = f"{counts.sent:,} segments, {counts.sent_characters:,} characters"
    if arguments.dry_run:
        print(f"texts: {counts.texts:,}; still to translate: {new}")
    else:
        log.info("texts: %s read, %s written to %s", f"{counts.texts:,}", f"{counts.written:,}", arguments.output)
        log.info("segments: %s; dropped: %s", f"{counts.segments:,}", counts.reasons)
        log.info("newly translated: %s; kept in %s", new, cache_path)
