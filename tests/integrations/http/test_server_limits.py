import socket
import threading
from itertools import product

import pytest

import ner_mtl.normal

POST = b"POST /tag HTTP/1.1\r\nHost: localhost\r\n"
SURNAMES = " ".join(map("".join, product(["Петр", "Сидор", "Волк", "Козл", "Орл"], ["", "ик"], ["ов", "ина", "енко"])))


class Staged:
    """A tagger that stops at a text which opens with `wait`, and fails at one that opens with `fail`."""

    def __init__(self, tagger):
        self.tagger, self.calls = tagger, []
        self.has_stopped, self.may_go_on = threading.Event(), threading.Event()

    def pipe(self, texts, *options):
        self.calls += [texts] * bool(texts)
        for text in texts:
            if text.startswith("wait"):
                self.has_stopped.set()
                assert self.may_go_on.wait(60)
            if text.startswith("fail"):
                raise ValueError(text)
        return self.tagger.pipe(texts, *options)

    def stop(self, client, size=0):
        connection = client.start("/tag", "wait".ljust(size))
        assert self.has_stopped.wait(60)
        return connection


@pytest.fixture
def staged(shipped):
    yield (tagger := Staged(shipped))
    tagger.may_go_on.set()


def test_a_body_is_refused_as_soon_as_it_is_known_to_be_too_large(start_server, shipped):
    api = start_server(shipped, max_body=100, max_batch=2)
    assert [api("/tag", "a" * size).status for size in (100, 101)] == [200, 413]
    for never_finished in (
        b"Content-Length: 10000000000\r\n\r\n",
        b"Content-Length: 101\r\nExpect: 100-continue\r\n\r\n",
        b"Transfer-Encoding: chunked\r\n\r\n" + (b"40\r\n" + b"a" * 64 + b"\r\n") * 2,
    ):
        response = api.finish(api.raw(POST + never_finished))
        assert response.status == 413 and "100 bytes" in response.json["detail"]
    assert [api("/batch", {"texts": [""] * count}).status for count in (2, 3)] == [200, 413]


def test_an_answer_is_bounded(start_server, shipped):
    api = start_server(shipped, max_answer=1000)
    assert [api(f"/tag?task={task}", "да " * 50).status for task in ("factru", "pos")] == [200, 413]


def test_a_client_that_sends_all_before_it_reads_sees_the_refusal(api):
    assert api("/tag", b"a" * 20_000_000, {"Connection": "close"}).status == 413


def test_a_body_longer_than_declared_is_not_tagged(api):
    assert api.finish(api.raw(POST + b"Content-Length: 2\r\n\r\n" + b"a" * 100)).status == 400


def test_headers_are_bounded(api):
    assert api.finish(api.raw(POST + b"Cookie: " + b"a" * 66_000)).status == 400


def test_half_sent_requests_take_no_place_and_are_dropped(start_server, shipped):
    api = start_server(shipped, max_queue=1, timeout=0.5)
    silent, in_headers, in_body = map(api.raw, (b"", POST, POST + b"Content-Length: 9\r\n\r\nab"))
    assert api("/tag", "Иван").status == 200
    assert api.finish(in_body).status == 408
    with silent, in_headers:
        assert silent.recv(1) == in_headers.recv(1) == b""


def test_slow_tagging_is_no_timeout(start_server, staged):
    api = start_server(staged, timeout=0.3)
    slow = staged.stop(api)
    with api.raw(b"") as silent:
        assert silent.recv(1) == b""
    staged.may_go_on.set()
    assert api.finish(slow).status == 200


def test_a_full_queue_refuses_and_recovers(start_server, staged):
    api = start_server(staged, max_queue=3)
    accepted = [staged.stop(api), api.start("/tag", "Иван"), api.start("/tag", "Омск")]
    api.until_queued(3)
    refused = api("/tag", "Пётр")
    assert (refused.status, refused.headers["Retry-After"]) == (503, "1")
    staged.may_go_on.set()
    assert [api.finish(connection).json["text"] for connection in accepted] == ["wait", "Иван", "Омск"]
    assert sorted(staged.calls[1]) == ["Иван", "Омск"]
    assert api("/tag", "Пётр").status == 200


def test_large_requests_are_bounded_in_bytes_and_hold_up_no_smaller_one(start_server, staged):
    api, large = start_server(staged, max_body=70_000), " " * 70_000
    first = staged.stop(api, len(large))
    others = [api.start("/tag", large) for _ in range(31)]
    api.until_queued(32)
    assert [api("/tag", text).status for text in (large, "Иван", "Иван " * 1000)] == [503, 200, 200]
    for connection in others:
        connection.close()
    api.until_queued(1)
    staged.may_go_on.set()
    assert api.finish(first).status == api("/tag", large).status == 200
    assert staged.calls.count([large]) == 1  # none for the clients that left


def test_an_unread_answer_counts_until_its_client_is_dropped(start_server, shipped):
    api, body = start_server(shipped, max_body=100_000, timeout=1.5), (b"a" * 99 + b" ") * 400
    with socket.socket() as deaf:
        deaf.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        deaf.connect(("127.0.0.1", api.port))
        path = b"/tag?task=pos,nerel,factru&threshold=0.001"
        deaf.sendall(POST.replace(b"/tag", path) + b"Content-Length: %d\r\n\r\n" % len(body) + body)
        assert deaf.recv(12) == b"HTTP/1.1 200"
        assert [api("/tag", text).status for text in (" " * 70_000, "Иван")] == [503, 200]
        api.until_queued(0)
    assert api("/tag", " " * 70_000).status == 200


def test_a_failure_or_a_lost_client_hurts_no_other_and_is_logged_without_text(start_server, staged, caplog):
    api = start_server(staged)
    first = staged.stop(api)
    good, bad, lost = (api.start("/tag", text) for text in ("Иван", "fail " + "тайна", "Омск"))
    api.until_queued(4)
    lost.close()
    staged.may_go_on.set()
    assert [api.finish(connection).status for connection in (first, good, bad)] == [200, 200, 500]
    assert len(staged.calls[1]) == 3
    assert "ValueError" in caplog.text and "raise ValueError(text)" in caplog.text and "тайна" not in caplog.text
    api.until_queued(0)


class Readings:
    """Counts the spans whose normal forms are worked out, and stops at the first."""

    def __init__(self, read):
        self.read, self.count = read, 0
        self.has_stopped, self.may_go_on = threading.Event(), threading.Event()

    def __call__(self, *span):
        self.count += 1
        self.has_stopped.set()
        assert self.may_go_on.wait(60)
        return self.read(*span)


@pytest.fixture
def readings(monkeypatch):
    monkeypatch.setattr(ner_mtl.normal, "read_mention", readings := Readings(ner_mtl.normal.read_mention))
    yield readings
    readings.may_go_on.set()


def test_too_many_candidates_are_refused_before_any_normal_form(api, readings):
    readings.may_go_on.set()
    for path, end in ("/tag", " "), ("/batch", "\n"):
        response = api(f"{path}?normal=true&threshold=0.001", (SURNAMES + end) * 200)
        assert response.status == 413 and "5000 candidates" in response.json["detail"]
    assert len(api("/tag?threshold=0.001", f"{SURNAMES} " * 200).json["entities"]) > 5000
    assert readings.count == 0
    assert api("/tag?normal=true&threshold=0.001", SURNAMES).json["entities"][0]["normal"]


def test_normal_forms_hold_up_no_plain_request_and_stop_when_the_client_leaves(start_server, shipped, readings):
    api, blank = start_server(shipped), " " * 60_000
    abandoned = api.start("/tag?normal=true", "Письмо Ивану Петрову. " * 3000)
    assert readings.has_stopped.wait(60)
    assert api("/tag", blank).status == 200
    abandoned.close()
    api.until_queued(0)
    readings.may_go_on.set()
    assert api("/tag?normal=true", blank).status == 200  # on the same thread, so the first has ended
    assert readings.count == 1


def test_tagging_stops_when_the_client_leaves(start_server, staged, monkeypatch):
    api, tagged, pipe = start_server(staged), [], staged.tagger.pipe
    monkeypatch.setattr(staged.tagger, "pipe", lambda *asked: (tagged.append(doc.text) or doc for doc in pipe(*asked)))
    staged.stop(api, 60_000).close()
    api.until_queued(0)
    staged.may_go_on.set()
    assert api("/tag", " " * 60_000).status == 200
    assert tagged == [" " * 60_000]
