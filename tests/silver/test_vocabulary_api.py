import json
import logging
import subprocess
import sys
import time
from email.utils import formatdate

import pytest
from small_wiki import WIKI, dump_xml
from wiki_server import Api, error, serving

from ner_mtl import build_vocabulary
from ner_mtl.errors import NerMtlError
from ner_mtl.gazetteer.glossary import read_vocabulary
from ner_mtl.recipes.silver.vocabulary import client
from ner_mtl.recipes.silver.vocabulary.options import VocabularyOptions

ITEMS = {
    "Россия": (["Q3624078"], ["Русь-матушка", "РФ"]),
    "Москва": (["-Q5", None, "Q404", "Q515"], []),
    "Наполеон I": (["Q5"], ["Наполеон Бонапарт"]),
    "Северная война": (["Q7"], []),
    "Крепостное право": ([], []),
}
PARENTS = {"Q3624078": ["Q43229", "Q6256"], "Q515": ["Q8"], "Q8": ["Q486972"], "Q7": ["Q9"], "Q9": ["Q7"]}
SITE = {"action": "query", "meta": "siteinfo"}
CLASSES = {"Q5": "PER", "Q6256": "LOC", "q486972": "LOC", "Q43229": "ORG"}


@pytest.fixture
def waits(monkeypatch):
    waits = []
    monkeypatch.setattr(client, "sleep", waits.append)
    return waits


@pytest.fixture
def api(monkeypatch, waits):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serving(Api(dict(WIKI), ITEMS, PARENTS)) as api:
        yield api


def settings(api, **changes):
    local = {"api": api.url, "wikidata_api": api.url, "contact": "me@example.org", "requests_per_minute": 1e12}
    return {"categories": ["Войны России"], **local, **changes}


def build(api, folder, **changes):
    return build_vocabulary(VocabularyOptions(**settings(api, **changes)), folder)


def outputs(folder):
    return [(folder / name).read_text("utf-8") for name in ("vocabulary.csv", "summaries.jsonl")]


def test_the_api_and_a_dump_give_the_same_files(api, tmp_path):
    # More articles and links than one request may name.
    api.wiki |= {f"Поход {n}": f"Шёл после [[Поход {n - 1}]]. [[Категория:Войны России]]" for n in range(55)}
    (dump := tmp_path / "wiki.xml").write_bytes(dump_xml(api.wiki))
    assert len(build(api, tmp_path / "api")) > 60
    build(api, tmp_path / "dump", dumps=[str(dump)])
    assert outputs(tmp_path / "api") == outputs(tmp_path / "dump")
    assert {request["maxlag"] for request in api.requests} == {"5"}


def test_other_filters_need_no_more_requests(api, tmp_path):
    everything = build(api, tmp_path, min_links=1, min_category_size=1)
    asked = len(api.requests)
    assert len(build(api, tmp_path, seed_words=["история"], depth=0)) < len(everything)
    assert len(api.requests) == asked


@pytest.mark.parametrize("contact", [None, "", "me", "@"])
def test_no_request_goes_without_a_contact(api, tmp_path, contact):
    with pytest.raises(NerMtlError, match="set `contact`"):
        build(api, tmp_path, contact=contact)
    assert not api.requests


def test_the_contact_stays_text_in_the_user_agent(api):
    client.Client("Я (me@example.org)\r\nX-Other: 1", 60).ask(api.url, dict, SITE)
    [agent] = api.agents
    assert agent.startswith("ner_mtl-bot/") and "(%D0%AF %28me@example.org%29 X-Other: 1)" in agent


def test_requests_keep_to_the_rate(api, waits, monkeypatch):
    monkeypatch.setattr(client, "monotonic", lambda: 100)
    asker = client.Client("me@example.org", 30)
    for _ in range(3):
        asker.ask(api.url, dict, SITE)
    assert waits == [2, 2]


def test_a_busy_server_is_waited_for(api, waits, tmp_path):
    build(api, tmp_path / "calm")
    api.requests.clear()
    api.faults = {
        1: (200, {"Retry-After": 5}, error("maxlag")),
        2: (200, {"Retry-After": 5}, error("maxlag")),
        4: (429, {"Retry-After": 33}, "<html>Too many requests</html>"),
        6: (503, {"Retry-After": formatdate(time.time() + 600, usegmt=True)}, ""),
        8: "hang up",
        10: (429, {}, ""),
    }
    build(api, tmp_path / "busy")
    assert waits == [5, 10, 33, pytest.approx(600, abs=60), 5, 5]
    assert outputs(tmp_path / "busy") == outputs(tmp_path / "calm")


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ((200, {}, error("maxlag")), "failed 10 times in a row: maxlag"),
        ((429, {"Retry-After": 3600}, ""), "asks for a wait of 60 minutes: HTTP 429"),
        ((403, {}, ""), "HTTP 403"),
        ((301, {"Location": "/new/api.php"}, ""), "has moved to /new/api.php"),
        ((200, {}, "<html>"), "did not answer in JSON"),
        ((200, {}, {"other": 1}), "does not answer as a MediaWiki API"),
        ((200, {}, error("readapidenied")), "refused the request .readapidenied"),
    ],
)
def test_a_failure_names_its_cause_and_keeps_the_work(api, tmp_path, fault, message):
    api.faults = dict.fromkeys(range(4, 20), fault)
    with pytest.raises(NerMtlError, match=f"{message}.*What was done is kept in"):
        build(api, tmp_path)


def test_a_killed_crawl_goes_on_where_it_was(api, tmp_path, caplog):
    build(api, tmp_path / "whole")
    whole, api.requests = api.requests, []
    code = (
        "import json, pathlib, sys; from ner_mtl import VocabularyOptions, build_vocabulary;"
        "build_vocabulary(VocabularyOptions(**json.loads(sys.argv[1])), pathlib.Path(sys.argv[2]))"
    )
    fatal = next(n for n, request in enumerate(whole) if "Бонапарт" in request.get("titles", ""))
    api.faults[fatal] = lambda: process.kill() or "hang up"
    process = subprocess.Popen([sys.executable, "-c", code, json.dumps(settings(api)), tmp_path / "killed"])
    assert process.wait() != 0 and not (tmp_path / "killed" / "vocabulary.csv").exists()
    api.faults, api.requests = {}, []
    with caplog.at_level(logging.INFO, "ner_mtl"):
        build(api, tmp_path / "killed")
    assert api.requests == whole[fatal:] and "going on from" in caplog.text
    assert outputs(tmp_path / "killed") == outputs(tmp_path / "whole")


def test_ctrl_c_says_what_is_kept(api, tmp_path, monkeypatch, caplog):
    def interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr(client, "sleep", interrupt)
    api.faults[4] = (429, {}, "")
    with pytest.raises(KeyboardInterrupt):
        build(api, tmp_path)
    assert "stopped. What was done is kept" in caplog.text


def test_a_misspelt_seed_is_named_and_not_remembered(api, tmp_path):
    with pytest.raises(NerMtlError, match="no pages in these categories: 'Бунты'"):
        build(api, tmp_path, categories=["Войны России", "Бунты"])
    api.wiki["Медный бунт"] = "[[Категория:Бунты]]"
    assert "Медный бунт" in [entry.name for entry in build(api, tmp_path, categories=["Бунты"])]


@pytest.mark.parametrize("from_dump", [False, True])
def test_wikidata_gives_labels_and_aliases(api, tmp_path, from_dump):
    (dump := tmp_path / "wiki.xml").write_bytes(dump_xml(WIKI))
    build(api, tmp_path, wikidata_classes=CLASSES, wikidata_aliases="ru", dumps=[str(dump)] * from_dump)
    entries = {entry.name: entry for entry in read_vocabulary(tmp_path / "vocabulary.csv")}
    labels = {name: entry.label for name, entry in entries.items() if entry.label}
    assert labels == {"Россия": "LOC", "Москва": "LOC", "Наполеон I": "PER"}
    assert entries["Россия"].aliases == ("РФ", "Российская Федерация", "Русь-матушка")


def test_wikidata_is_asked_only_on_request(api, tmp_path):
    build(api, tmp_path)
    assert {request["action"] for request in api.requests} == {"query"}
