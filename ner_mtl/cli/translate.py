"""`ner-mtl translate`."""

import logging
from argparse import ArgumentParser, Namespace

from ner_mtl.cli.flags import add_text_flags, keywords_for

log = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="+", metavar="FILE", help="text, JSON Lines or CSV, compressed or not; a folder; - for stdin")
    add("--source", required=True, metavar="CODE", help="the language of the texts, as the back end names it")
    add("--target", required=True, metavar="CODE", help="the language to translate into")
    add("-o", "--output", required=True, metavar="FILE", help="a .jsonl file")
    backend = parser.add_mutually_exclusive_group(required=True).add_argument
    backend("--model", metavar="NAME", help="translate on this machine, by a Hugging Face model or folder")
    backend("--amazon", action="store_true", help="send the texts to Amazon Translate, which charges for them")
    add_text_flags(parser)
    add("--cache", metavar="FILE", help="finished translations (default: translations.sqlite beside the output)")
    add("--dropped", metavar="FILE", help="a .jsonl file for what was dropped, with the reasons")
    add("--dry-run", action="store_true", help="count the characters still to translate, and translate nothing")
    add = parser.add_argument_group("with --model").add_argument
    add("--prefix", metavar="TEXT", help="the instruction before each sentence (default: the model's own)")
    add("--beams", type=int, default=1, metavar="N", help="beam search is better and slower (default: %(default)s)")
    add("--batch-size", type=int, default=32, metavar="N", help="sentences at once (default: %(default)s)")
    add("--device", help="such as cpu or cuda:1 (default: a GPU if there is one)")
    add = parser.add_argument_group("with --amazon").add_argument
    add("--region", help="default: from your AWS settings")
    add("--workers", type=int, default=4, metavar="N", help="requests at once (default: %(default)s)")


def run(arguments: Namespace) -> None:
    from ner_mtl.recipes.translate.api import translate

    counts = translate(**keywords_for(translate, arguments))
    new = f"{counts.sent:,} segments, {counts.sent_characters:,} characters"
    if arguments.dry_run:
        print(f"texts: {counts.texts:,}; still to translate: {new}")
    else:
        log.info("texts: %s read, %s written to %s", f"{counts.texts:,}", f"{counts.written:,}", arguments.output)
        log.info("segments: %s; dropped: %s", f"{counts.segments:,}", counts.reasons)
        log.info("newly translated: %s", new)
