"""Amazon Translate is always botocore's Stubber here."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from botocore.exceptions import EndpointConnectionError
from botocore.stub import ANY, Stubber

from ner_mtl.cli.main import main
from ner_mtl.data.raw_text import RecordReader
from ner_mtl.recipes.translate import amazon, translator
from ner_mtl.recipes.translate.cache import open_cache

AMAZON = "--amazon", "--workers=1"


class Service(Stubber):
    def __init__(self, client):
        super().__init__(client)
        self.sent = []
        client.meta.events.register("provide-client-params", lambda params, **_: self.sent.append(params["Text"]))

    def answer(self, *texts, source="en", target="de"):
        languages = {"SourceLanguageCode": source, "TargetLanguageCode": target}
        for text in texts:
            self.add_response("translate_text", {"TranslatedText": text, **languages}, {"Text": ANY, **languages})

    def fail(self, code, status=400):
        self.add_client_error("translate_text", code, "Refused.", status)


@pytest.fixture
def service(monkeypatch):
    with Service(amazon.connect("eu-west-1", 4)) as stubber:
        monkeypatch.setattr(amazon, "connect", lambda region, workers: stubber.client)
        monkeypatch.setattr(amazon, "RETRY_PAUSES", (0, 0, 0))
        yield stubber
        stubber.assert_no_pending_responses()


def test_output_keeps_order_paragraphs_and_origin(translate, service):
    service.answer("Titel", "Eins. Zwei.", "Drei.")
    assert translate(["Title\nOne. Two.\n\n3.5", " ", "Three."], *AMAZON) == ["Titel\nEins. Zwei.\n3.5", "Drei."]
    assert service.sent == ["Title", "One. Two.", "Three."]
    assert list(RecordReader(["out.jsonl"]).read())[1].fields == {"id": 2, "source": "in.jsonl", "line": 3}


def test_requests_are_limited_in_bytes_and_end_with_sentences(translate, service):
    text = " ".join(f"Плёнка номер {number} плавится." for number in range(300))
    assert len(text) < 10_000 < len(text.encode())
    service.answer("Eins.", "Zwei.", source="ru")
    assert translate([text], *AMAZON, "--source=ru") == ["Eins. Zwei."]
    assert " ".join(service.sent) == text
    assert 9_900 < len(service.sent[0].encode()) <= 10_000 and service.sent[0].endswith(".")


def test_repeats_are_paid_for_once_across_windows_runs_and_outputs(translate, service, monkeypatch):
    monkeypatch.setattr(translator, "WINDOW_CHARACTERS", 200)
    service.answer("Eins.", "Zwei.")
    texts = ["One.", " One. ", "Two.", "One."]
    assert translate(texts, *AMAZON) == ["Eins.", "Eins.", "Zwei.", "Eins."]
    translate(texts[::-1], *AMAZON, "--output=other.jsonl")
    assert service.sent == ["One.", "Two."]


def test_another_language_pair_is_translated_anew(translate, service):
    service.answer("Eins.")
    service.answer("Un.", target="fr")
    service.answer("Uno.", source="it")
    results = [translate(["One."], *AMAZON, pair) for pair in ("--target=de", "--target=fr", "--source=it")]
    assert results == [["Eins."], ["Un."], ["Uno."]]


def test_many_workers_send_each_text_once(translate, service):
    texts = [f"Film {number}." for number in range(200)]
    service.answer(*["Film."] * 200)
    assert len(translate(texts * 2, "--amazon", "--workers=8")) == 400
    assert sorted(service.sent) == sorted(texts)


def test_passing_failures_are_retried(translate, service):
    def lose_first_connection(**_):
        if len(service.sent) == 1:
            raise EndpointConnectionError(endpoint_url="stub")

    service.client.meta.events.register("provide-client-params", lose_first_connection)
    service.fail("TooManyRequestsException")
    service.fail("ServiceUnavailableException", 503)
    service.answer("Eins.")
    assert translate(["One."], *AMAZON) == ["Eins."]


@pytest.mark.parametrize("codes", [["TooManyRequestsException"] * 4, ["UnsupportedLanguagePairException"]])
def test_a_lasting_failure_stops_the_run_and_the_next_resumes(translate, service, codes):
    Path("out.jsonl").write_text("old")
    service.answer("Eins.")
    for code in codes:
        service.fail(code)
    with pytest.raises(SystemExit, match=rf"failed on 'Two\.'.*{codes[0]}"):
        translate(["One.", "Two.", "Three."], *AMAZON)
    assert Path("out.jsonl").read_text() == "old" and "Three." not in service.sent
    service.answer("Zwei.", "Drei.")
    assert translate(["One.", "Two.", "Three."], *AMAZON) == ["Eins.", "Zwei.", "Drei."]


_SIGNALLED_RUN = """
import os, signal, sys, time
from botocore.stub import Stubber
from ner_mtl.cli.main import main
from ner_mtl.recipes.translate import amazon

def on_request(params, **_):
    if params["Text"] == "Two.":
        os.kill(os.getpid(), int(sys.argv[1]))
        time.sleep(0.5)

with Stubber(client := amazon.connect("eu-west-1", 1)) as stubber:
    for text in "Eins.", "Zwei.":
        reply = {"TranslatedText": text, "SourceLanguageCode": "en", "TargetLanguageCode": "de"}
        stubber.add_response("translate_text", reply)
    client.meta.events.register("provide-client-params", on_request)
    amazon.connect = lambda region, workers: client
    signal.signal(signal.SIGINT, signal.default_int_handler)
    main("translate - --source=en --target=de --output=out.jsonl --amazon --workers=1".split())
"""


@pytest.mark.parametrize(("stop", "code", "left"), [(signal.SIGKILL, -9, 2), (signal.SIGINT, 130, 1)])
def test_a_stopped_run_resumes(translate, service, stop, code, left):
    command = [sys.executable, "-c", _SIGNALLED_RUN, str(stop.value)]
    assert subprocess.run(command, input=b"One.\nTwo.\nThree.\n").returncode == code
    assert not Path("out.jsonl").exists()
    service.answer(*["Zwei.", "Drei."][-left:])
    assert translate(["One.", "Two.", "Three."], *AMAZON) == ["Eins.", "Zwei.", "Drei."]
    assert sorted(path.name for path in Path().iterdir()) == ["in.jsonl", "out.jsonl", "translations.sqlite"]


def test_a_text_refused_for_its_size_goes_in_halves(translate, service):
    parts = ["The first film melted in the furnace.", "The second film did not melt at all."]
    service.fail("TextSizeLimitExceededException")
    service.answer("Eins.", "Zwei.")
    for _ in range(2):
        assert translate([" ".join(parts)], *AMAZON) == ["Eins. Zwei."]
    assert service.sent[1:] == parts


def test_flawed_output_is_dropped_counted_and_not_bought_again(translate, service, capsys):
    service.answer("Eins.", "", "und " * 9)
    service.fail("DetectedLanguageLowConfidenceException")
    for _ in range(2):
        assert translate(["One.\nTwo.", "Three.\n4", "Xq."], *AMAZON, "--dropped=dropped.jsonl") == ["Eins."]
        report = capsys.readouterr().err
        assert "3 read, 1 written" in report and "empty 1, looping 1, unknown language 1" in report
    rows = map(json.loads, Path("dropped.jsonl").read_text().splitlines())
    assert [(row["from"], row["line"]) for row in rows] == [("Two.", 1), ("Three.", 2), ("Xq.", 3)]


def test_a_dry_run_counts_what_is_left_and_sends_nothing(translate, service, capsys):
    service.answer("Eins.")
    translate(["One."], *AMAZON)
    translate(["One.", "Three.", "Three."], *AMAZON, "--dry-run")
    assert "1 segments, 6 characters" in capsys.readouterr().out
    assert service.sent == ["One."]


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--output=in.jsonl", "is one of the inputs"),
        ("--output=out.txt", "ends in .jsonl"),
        ("--dropped=out.jsonl", "must be different files"),
        ("--cache=in.jsonl", "in.jsonl: file is not a database"),
        ("--workers=0", "from 1 to 1024"),
        ("--target=EN", "same language"),
        ("--field=abstract", "in.jsonl:1: no field named abstract"),
    ],
)
def test_mistakes_are_named_before_anything_is_sent(translate, service, option, message):
    with pytest.raises(SystemExit, match=message):
        translate(["One."], *AMAZON, option)
    assert not service.sent and "One." in Path("in.jsonl").read_text()


def test_a_folder_of_tables_keeps_its_ids_and_never_gets_the_output(translate, service):
    Path("texts").mkdir()
    Path("texts/a.csv").write_bytes(b"\xef\xbb\xbfID;Text\r\n7;One.\r\n")
    command = ["translate", "texts", "--source=en", "--target=de", *AMAZON]
    with pytest.raises(SystemExit, match="is in a folder of inputs"):
        main([*command, "--output=texts/de/out.jsonl"])
    service.answer("Eins.")
    main([*command, "--output=out.jsonl"])
    assert json.loads(Path("out.jsonl").read_text())["id"] == "7"


def test_no_output_is_written_without_text(translate, service):
    service.answer("")
    for texts, message in ([""], "has no text"), (["One."], r"every translation was dropped \(empty 1\)"):
        with pytest.raises(SystemExit, match=message):
            translate(texts, *AMAZON)
    assert not Path("out.jsonl").exists()


def test_two_runs_cannot_share_a_cache(translate, service):
    for _ in "new", "existing":
        with open_cache(Path("translations.sqlite"), []), pytest.raises(SystemExit, match="another run"):
            translate(["One."], *AMAZON)


@pytest.mark.parametrize("options", [[], ["--region=eu-west-1"], ["--amazon", "--model=x"]])
def test_the_service_is_used_only_when_named(translate, service, options, capsys):
    with pytest.raises(SystemExit):
        translate(["One."], *options)
    assert "--amazon" in capsys.readouterr().err.splitlines()[-1] and not service.sent


def test_a_missing_region_is_named(translate):
    with pytest.raises(SystemExit, match="give --region"):
        translate([], *AMAZON)


def test_the_missing_extra_is_named(translate, monkeypatch):
    monkeypatch.setitem(sys.modules, "boto3", None)
    monkeypatch.delitem(sys.modules, amazon.__name__)
    with pytest.raises(SystemExit, match=r'pip install "\.\[aws\]"'):
        translate([], *AMAZON)


def test_an_unsupported_language_is_dropped_and_an_unsupported_target_is_not(translate, service, capsys):
    unsupported = "UnsupportedLanguagePairException"
    service.fail(unsupported)
    service.fail(unsupported)
    with pytest.raises(SystemExit, match=unsupported):
        translate(["Unus.", "Duo."], *AMAZON, "--source=auto")
    service.fail(unsupported)
    service.answer("ein")  # the check of the target
    service.fail(unsupported)
    service.answer("Drei.", source="auto")
    assert translate(["Unus.", "Duo.", "Three."], *AMAZON, "--source=auto") == ["Drei."]
    assert "unknown language 2" in capsys.readouterr().err


def test_a_full_disk_costs_one_request_and_leaves_no_output(translate, service, full_disk, capsys):
    texts = [f"Film {number}." for number in range(30)]
    service.answer(*["Film."] * 31)
    with pytest.raises(SystemExit, match=r"translations\.sqlite.*free some space"), full_disk(60_000):
        translate(texts, *AMAZON)
    assert 1 < len(service.sent) < 30 and not list(Path().glob("*out.jsonl*"))
    assert len(translate(texts, *AMAZON)) == 30
