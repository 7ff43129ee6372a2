import json
import threading
import time
from contextlib import ExitStack
from functools import partial
from http.client import HTTPConnection, HTTPResponse
from pathlib import Path
from socket import create_connection

import pytest

import ner_mtl
from ner_mtl.integrations.http.api import configure, listen
from ner_mtl.integrations.http.app import create_app
from ner_mtl.integrations.http.limits import Limits


class Client:
    def __init__(self, port):
        self.port, self.url = port, f"http://127.0.0.1:{port}/"

    def start(self, path, body=None, headers=()):
        """Send a request, and leave its answer to `finish`."""
        if isinstance(body, dict | list):
            body, headers = json.dumps(body), {"Content-Type": "application/json", **dict(headers)}
        connection = HTTPConnection("127.0.0.1", self.port, timeout=60)
        body = body.encode() if isinstance(body, str) else body
        connection.request("GET" if body is None else "POST", path, body, dict(headers))
        return connection.sock

    def raw(self, data):
        connection = create_connection(("127.0.0.1", self.port), 60)
        connection.sendall(data)
        return connection

    def finish(self, connection):
        with connection:
            response = HTTPResponse(connection)
            response.begin()
            response.body = response.read()
        response.json = json.loads(response.body) if "json" in response.headers["content-type"] else None
        return response

    def __call__(self, *arguments):
        return self.finish(self.start(*arguments))

    def until(self, is_done):
        deadline = time.monotonic() + 30
        while not is_done():
            assert time.monotonic() < deadline
            time.sleep(0.005)

    def until_queued(self, count):
        self.until(lambda: self("/health").json["queued"] == count)


@pytest.fixture(scope="session")
def client_of():
    return Client


@pytest.fixture(scope="session")
def shipped():
    return ner_mtl.load()


@pytest.fixture(scope="session")
def relations_model():
    return Path(__file__).parents[2] / "runtime/version_2/model"


@pytest.fixture(scope="module")
def start_server():
    """A real server, in a thread of this process."""
    from uvicorn import Server

    with ExitStack() as stack:
        servers = []

        def start(tagger, host_names=frozenset(), **limits):
            bounds, listener = Limits(**limits), listen("127.0.0.1", 0)
            servers.append(Server(configure(partial(create_app, tagger, bounds, host_names, False), bounds)))
            thread = threading.Thread(target=servers[-1].run, args=([listener],))
            client = Client(listener.getsockname()[1])
            thread.start()
            stack.callback(thread.join)
            return client

        yield start
        for server in servers:
            server.should_exit = True


@pytest.fixture(scope="module")
def api(start_server, shipped):
    return start_server(shipped)
