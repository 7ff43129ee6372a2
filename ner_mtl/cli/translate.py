"""`ner-mtl translate`."""

import glob
import json
import logging
import shutil
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tqdm import tqdm

from ner_mtl.corpora.records import RECORD_FORMATS, TEXT_FIELDS, Record, RecordReader
from ner_mtl.corpora.tables import find_name
from ner_mtl.errors import InputError, NerMtlError
from ner_mtl.files import atomic_path
from ner_mtl.output.jsonl import escape_line_breaks
from ner_mtl.translate.backend import Backend
from ner_mtl.translate.cache import open_cache
from ner_mtl.translate.translator import Counts, Result, Translator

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
    add("--format", choices=RECORD_FORMATS, help="how to read the files (default: by their names)")
    add("--field", help=f"the field or column with the text (default: {', '.join(TEXT_FIELDS)})")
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


def _check_outputs(outputs: list[Path], cache: Path, inputs: list[Path], named: list[str]) -> None:
    if len({path.resolve() for path in [*outputs, cache]}) <= len(outputs):
        raise NerMtlError("--output, --dropped and --cache must be different files")
    for output in outputs:
        # Under another name, the other commands would take the JSON itself for the text.
        if output.suffix.lower() != ".jsonl" or output.is_dir():
            raise InputError(output, "name a file that ends in .jsonl")
        if output.exists() and any(file.exists() and output.samefile(file) for file in inputs):
            raise InputError(output, "is one of the inputs; write to another place")
        # The next run, to resume or for another language, would read it as text and pay for it.
        if any(output.resolve().is_relative_to(Path(name).resolve()) for name in named):
            raise InputError(output, "is in a folder of inputs; write to another place")


def _backend(arguments: Namespace) -> Backend:
    languages = arguments.source, arguments.target
    if arguments.source.lower() == arguments.target.lower():
        raise NerMtlError("--source and --target are the same language")
    if not all(0 < count <= 1024 for count in (arguments.beams, arguments.batch_size, arguments.workers)):
        raise NerMtlError("--beams, --batch-size and --workers take a number from 1 to 1024")
    if arguments.amazon:
        from ner_mtl.translate.amazon import AmazonBackend, connect

        return AmazonBackend(connect(arguments.region, arguments.workers), *languages, arguments.workers)
    from ner_mtl.translate.local import LocalBackend

    options = arguments.prefix, arguments.beams, arguments.batch_size, arguments.device
    return LocalBackend(arguments.model, *languages, *options)


@contextmanager
def _json_lines(path: Path) -> Iterator[Callable[[dict[str, object]], object]]:
    # A killed run leaves its draft, which may be as large as the corpus.
    for stale in path.parent.glob(f".{glob.escape(path.name)}.partial-*"):
        shutil.rmtree(stale)
    with atomic_path(path) as draft, draft.open("w", encoding="utf-8", errors="backslashreplace") as file:
        yield lambda row: file.write(escape_line_breaks(json.dumps(row, ensure_ascii=False)) + "\n")


def _origin(record: Record) -> dict[str, object]:
    place = find_name(names := list(record.fields), ["id"])
    own = {} if place is None else {"id": record.fields[names[place]]}
    return own | {"source": record.source, "line": record.line}


def _write(results: Iterable[Result], counts: Counts, output: Path, dropped_output: Path | None) -> None:
    with _json_lines(output) as write:
        with ExitStack() as stack:
            write_dropped = stack.enter_context(_json_lines(dropped_output)) if dropped_output else lambda row: None
            for record, text, dropped in results:
                origin = _origin(record)
                if text:
                    write({"text": text, **origin})
                for segment, translation in dropped:
                    write_dropped({"reason": translation.flaw, "from": segment, "to": translation.text, **origin})
        if not counts.written:
            problem = f"every translation was dropped ({_reasons(counts)})" if counts.texts else "the input has no text"
            raise NerMtlError(f"{problem}; {output} is not written")


def _reasons(counts: Counts) -> str:
    return ", ".join(f"{flaw} {count:,}" for flaw, count in counts.dropped.most_common()) or "none"


def run(arguments: Namespace) -> None:
    reader = RecordReader(arguments.files, arguments.format, arguments.field)
    cache_path = arguments.cache or arguments.output.parent / _CACHE_NAME
    outputs = [path for path in (arguments.output, arguments.dropped) if path]
    _check_outputs(outputs, cache_path, reader.files, arguments.files)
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
            _write(translator.translate(records), counts, arguments.output, arguments.dropped)
    new = f"{counts.sent:,} segments, {counts.sent_characters:,} characters"
    if arguments.dry_run:
        print(f"texts: {counts.texts:,}; still to translate: {new}")
    else:
        log.info("texts: %s read, %s written to %s", f"{counts.texts:,}", f"{counts.written:,}", arguments.output)
        log.info("segments: %s; dropped: %s", f"{counts.segments:,}", _reasons(counts))
        log.info("newly translated: %s; kept in %s", new, cache_path)
