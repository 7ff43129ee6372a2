"""`ner-mtl serve`."""

import os
from argparse import ArgumentParser, Namespace
from dataclasses import fields

import ner_mtl
from ner_mtl.cli.flags import add_model_flags, load_tagger
from ner_mtl.integrations.http.limits import Limits


def add_arguments(parser: ArgumentParser) -> None:
    add_model_flags(parser)
    add = parser.add_argument
    add("--host", default="127.0.0.1", help="0.0.0.0 opens it to all, with no password (default: %(default)s)")
    add("--port", type=int, default=8000, help="0 takes any free one (default: %(default)s)")
    add("--allow-host", action="append", default=[], metavar="NAME", help="answer to this name too, as behind a proxy")
    add("--access-log", action="store_true", help="log each request's route, status, size and time")
    add("--workers", type=int, default=1, metavar="N", help="processes to serve in (default: 1)")
    add = parser.add_argument_group("limits").add_argument
    for limit in fields(Limits):
        flag, meaning = "--" + limit.name.replace("_", "-"), f"{limit.metadata['help']} (default: %(default)s)"
        add(flag, type=limit.type, default=limit.default, metavar="N", help=meaning)


def run(arguments: Namespace) -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as in `tag`
    names = ["host", "port", "allow_host", "access_log", "workers", *(limit.name for limit in fields(Limits))]
    tagger = load_tagger(arguments)
    ner_mtl.serve(tagger, **{name: getattr(arguments, name) for name in names})
