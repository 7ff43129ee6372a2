"""`ner-mtl serve`."""

import os
from argparse import ArgumentParser, Namespace
from dataclasses import fields
from ipaddress import ip_address

import ner_mtl
from ner_mtl.cli.flags import add_model_flags
from ner_mtl.errors import NerMtlError
from ner_mtl.integrations.http.hosts import host_name
from ner_mtl.integrations.http.settings import Limits, Settings

_LOOPBACK = "127.0.0.1"


def add_arguments(parser: ArgumentParser) -> None:
    add_model_flags(parser)
    add = parser.add_argument
    add("--host", default=_LOOPBACK, help="0.0.0.0 opens it to the network, with no password (default: %(default)s)")
    add("--port", type=int, default=8000, help="0 takes any free one (default: %(default)s)")
    add("--allow-host", action="append", default=[], metavar="NAME", help="answer to this name too, as behind a proxy")
    add("--access-log", action="store_true", help="log each request's route, status, size and time")
    add("--workers", type=int, default=1, metavar="N", help="processes to serve in (default: 1)")
    add = parser.add_argument_group("limits").add_argument
    for limit in fields(Limits):
        flag, meaning = "--" + limit.name.replace("_", "-"), f"{limit.metadata['help']} (default: %(default)s)"
        add(flag, type=limit.type, default=limit.default, metavar="N", help=meaning)


def _host_names(arguments: Namespace, address: str) -> frozenset[str] | None:
    """On a network, clients use names that the server cannot know, so it checks them only if it is told some."""
    if not arguments.allow_host and not ip_address(address).is_loopback:
        return None
    for name in arguments.allow_host:
        if not host_name(name) or {"*", ","} & set(name):
            raise NerMtlError(
                f"--allow-host takes one name, such as ner.example.org, and may be repeated; not {name!r}"
            )
    return frozenset(filter(None, map(host_name, [arguments.host, *arguments.allow_host])))


def run(arguments: Namespace) -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as in `tag`
    from ner_mtl.integrations.http.server import listen, serve

    limits = Limits(**{limit.name: getattr(arguments, limit.name) for limit in fields(Limits)})
    if arguments.workers < 1:
        raise NerMtlError(f"workers must be 1 or more, not {arguments.workers}")
    # To a socket, an empty host, as from an unset variable, would mean every network.
    with listen(arguments.host or _LOOPBACK, arguments.port) as listener:
        settings = Settings(limits, _host_names(arguments, listener.getsockname()[0]), arguments.access_log)
        tagger = ner_mtl.load(arguments.model, arguments.task, arguments.threads, arguments.precision)
        serve(tagger, listener, settings, arguments.workers)
