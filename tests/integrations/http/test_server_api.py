import json
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode

import pytest
from pydantic import TypeAdapter

import ner_mtl
from ner_mtl.cli.main import main
from ner_mtl.integrations.http.schemas import Batch, OneText, Tagged

TEXT = "😀 Ольга Соколова возглавила филиал Сбербанка в Вологде."
TEXTS = [TEXT, "", " \n", "Иван\u2028Петров \ud83d живёт в Москве\0.", "Бовгук работает в банке города Лукино."]
AS_JSON = json.dumps({"text": TEXT}, ensure_ascii=False)
FORM = "application/x-www-form-urlencoded"


@pytest.mark.parametrize(
    ("has_relations", "options", "flags"),
    [
        (False, {}, []),
        (False, {"task": "nerel, pos", "normal": True}, ["--task=nerel,pos", "--normal"]),
        (True, {"task": ["nested", "mlp"], "threshold": 0.1}, ["--task=nested,mlp", "--threshold=0.1"]),
    ],
)
def test_answers_are_what_tag_writes(api, start_server, relations_model, tmp_path, has_relations, options, flags):
    if has_relations:
        api, flags = start_server(ner_mtl.load(relations_model)), [*flags, f"--model={relations_model}"]
    source, output = tmp_path / "in.jsonl", tmp_path / "out.jsonl"
    source.write_text("".join(json.dumps({"text": text}) + "\n" for text in TEXTS))
    main(["tag", str(source), "-o", str(output), *flags])
    lines = output.read_bytes().splitlines(keepends=True)
    assert (b"WORKS_AT" in lines[-1]) == has_relations
    assert [api("/tag", {"text": text, **options}).body for text in TEXTS] == lines
    batch = api("/batch", {"texts": TEXTS, **options}).json
    assert batch == [json.loads(line) for line in lines]
    TypeAdapter(list[Tagged]).validate_python(batch)


@pytest.mark.parametrize(
    ("body", "headers"),
    [
        (AS_JSON, {}),
        (AS_JSON, {"Content-Type": FORM}),
        (AS_JSON, {"Content-Type": "text/plain;charset=UTF-8"}),
        (f"\ufeff{AS_JSON}\r\n", {"Content-Type": "Application/JSON"}),
        (AS_JSON, {"Connection": "Upgrade, HTTP2-Settings", "HTTP2-Settings": "AAEAAEAA", "Upgrade": "h2c"}),
        (iter([AS_JSON.encode()[:15], AS_JSON.encode()[15:]]), {}),
        (TEXT, {}),
        (TEXT, {"Content-Type": FORM}),
        (f"\ufeff{TEXT}", {"Content-Type": "text/plain"}),
        (urlencode({"text": TEXT}), {"Content-Type": FORM}),
    ],
)
def test_a_text_is_read_however_clients_send_it(api, body, headers):
    assert api("/tag", body, headers).body == api("/tag", {"text": TEXT}).body


@pytest.mark.parametrize("text", ["", "[1] Москва", "{{шаблон}} Москва", "100% + a=b&c", "\r\nUpgrade: h2c\r\n", "12"])
def test_plain_text_stays_as_it_is(api, text):
    assert api("/tag", text, {"Content-Type": FORM}).json["text"] == text


def test_a_plain_batch_has_a_text_a_line(api):
    assert [doc["text"] for doc in api("/batch", "Иван\r\n\r\nОмск\r\n").json] == ["Иван", "", "Омск"]
    assert api("/batch", "").json == api("/batch", {"texts": []}).json == []


def test_options_may_stand_in_the_query(api):
    expected = api("/tag", {"text": TEXT, "task": ["nerel", "pos"], "threshold": 0.2, "normal": True}).body
    assert api("/tag?task=nerel,pos&threshold=0.2&normal=true", TEXT).body == expected
    assert api("/tag?task=nerel&task=pos&threshold=0.9&normal=1", {"text": TEXT, "threshold": 0.2}).body == expected


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("/tag", {"text": "", "task": "ner"}, 422, "no task 'ner'. It has: factru"),
        ("/tag", {"text": "", "task": "\ud83d"}, 422, "task"),
        ("/tag", {"text": "", "task": []}, 422, "no task"),
        ("/tag", {"text": "", "treshold": 0.5}, 422, "unknown field 'treshold'"),
        ("/tag", {"texts": [""]}, 422, "unknown field 'texts'"),
        ("/tag", {"text": "", "threshold": 0}, 422, "threshold: "),
        ("/tag", '{"text": "", "threshold": NaN}', 422, "threshold: "),
        ("/tag", {"text": 5}, 422, "text: "),
        ("/tag", {}, 422, "text: Field required"),
        ("/tag?text=a", "", 422, "the query takes"),
        ("/tag?task=%FF", "", 400, "UTF-8"),
        ("/batch", {"texts": ["", None]}, 422, "texts[1]: "),
        ("/batch", {"texts": "Иван"}, 422, "texts: "),
        ("/batch", ["Иван"], 422, "send an object"),
        ("/tag", '{"text": "Иван', 400, "not valid JSON"),
        ("/tag", "{text: Иван}", 400, "not valid JSON"),
        ("/tag", "Иван".encode("cp1251"), 400, "not UTF-8"),
        pytest.param("/tag", '{"text": ' + "[" * 100_000, 400, "nested too deeply", id="deep"),
        pytest.param("/tag", '{"text": ' + "9" * 5000 + "}", 400, "not valid JSON", id="digits"),
        ("/tag", None, 405, "Method"),
        ("/docs", None, 404, "Not Found"),
        ("/redoc", None, 404, "Not Found"),
    ],
)
def test_a_bad_request_is_told_its_cause(api, path, body, status, cause):
    response = api(path, body)
    assert response.status == status and cause in response.json["detail"]


def test_an_upload_is_not_tagged_with_its_envelope(api):
    assert api("/tag", "tasks=nerel&text=a", {"Content-Type": FORM}).status == 422
    assert api("/tag", "--a\r\n\r\nИван\r\n--a--", {"Content-Type": "multipart/form-data; boundary=a"}).status == 415


def test_answers_are_not_mixed_up(api, shipped):
    asked = [(f"Иван {n} живёт в Омске. " * (100 if n % 50 == 0 else 1), ("factru", "pos")[n % 2]) for n in range(200)]
    with ThreadPoolExecutor(16) as pool:
        answers = list(pool.map(lambda pair: api("/tag", {"text": pair[0], "task": pair[1]}).json, asked))
    for (text, task), answer in zip(asked, answers, strict=True):
        assert answer["text"] == text
        assert [tuple(found.values())[:4] for found in answer["entities"]] == [
            found[:4] for found in shipped(text, task).entities
        ]


def test_tasks_and_limits_are_listed(start_server, relations_model):
    listed = start_server(ner_mtl.load(relations_model, "mlp"), max_batch=7)("/tasks").json
    assert (listed["default"], listed["limits"]["max_batch"]) == ("mlp", 7)
    assert listed["tasks"][0] == {
        "name": "nested",
        "kind": "entities",
        "nested": True,
        "labels": ["LOC", "ORG", "PER"],
        "relations": ["LIVES_IN", "LOCATED_IN", "WORKS_AT"],
    }


def test_openapi_has_schemas_whose_examples_work(api):
    described = api("/openapi.json").json
    assert set(described["paths"]) == {"/tag", "/batch", "/tasks", "/health"}
    for path, shape in ("/tag", OneText), ("/batch", Batch):
        operation = described["paths"][path]["post"]
        assert "schemas/Tagged" in str(operation["responses"]["200"]) and {"413", "503"} < set(operation["responses"])
        content = operation["requestBody"]["content"]
        assert set(content["application/json"]["schema"]["properties"]) == set(shape.model_fields)
        for kind, given in content.items():
            assert api(path, given["example"], {"Content-Type": kind}).status == 200
    (example,) = described["components"]["schemas"]["Tagged"]["examples"]
    found = api("/tag?normal=true", example["text"]).json["entities"]
    assert [entity | {"score": 0.99} for entity in found] == example["entities"]


@pytest.mark.parametrize(
    ("names", "headers", "status"),
    [
        *[((), {"Host": host}, 200) for host in ("localhost:9", "LocalHost.", "a.localhost", "[::1]:9", "127.0.0.2")],
        *[((), {"Host": host}, 403) for host in ("a.test", "localhost.a.test", "127.0.0.1.a.test", "[", "")],
        (["ner.test"], {"Host": "NER.test:443"}, 200),
        (None, {"Host": "a.test"}, 200),
        ((), {"Sec-Fetch-Site": "same-origin"}, 200),
        (None, {"Sec-Fetch-Site": "cross-site", "Origin": "https://a.test"}, 403),
        ((), {"Sec-Fetch-Site": "same-site", "Origin": "http://localhost:3000"}, 403),
        (["a.test"], {"Sec-Fetch-Site": "cross-site", "Origin": "https://a.test"}, 200),
    ],
)
def test_other_sites_are_kept_out(api, start_server, shipped, names, headers, status):
    if names != ():
        api = start_server(shipped, names and frozenset(names))
    response = api("/tag", TEXT, headers)
    assert response.status == status and "access-control-allow-origin" not in response.headers
