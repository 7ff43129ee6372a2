"""One private Ray instance, of two nodes, serves all of these."""

# ruff: noqa: E402
import gzip
import json
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from ipaddress import ip_address
from pathlib import Path

import pytest

import ner_mtl
from ner_mtl.cli.main import main
from ner_mtl.data.raw_text import Record
from ner_mtl.errors import NerMtlError
from ner_mtl.runtime.folder import SHIPPED

ray = pytest.importorskip("ray")

import psutil
import pyarrow as pa
import pyarrow.parquet as pq
from ray.cluster_utils import Cluster

from ner_mtl.integrations.ray import files as ray_files
from ner_mtl.integrations.ray import slices as ray_slices
from ner_mtl.integrations.ray.files import Share, Steps

TEXTS = ["Ольга Соколова возглавила филиал Сбербанка в Вологде.", "", "Снег \u2028 идёт", "Письмо Ивану Петрову"]
FIELDS = [{"id": 10**30}, {"id": "x", "more": {"a": [1, None]}}, {"entities": 1, "line": None}, {}]


@pytest.fixture(scope="module")
def processes():
    """Those of the instance."""
    before = set(psutil.Process().children())
    with ner_mtl.ray_connection(cpus=1):
        cluster = Cluster(shutdown_at_exit=False)
        cluster.head_node = ray._private.worker._global_node
        second = cluster.add_node(wait=False, resources={"TPU": 0})
        try:
            roots = set(psutil.Process().children()) - before
            yield lambda: [process for root in roots for process in (root, *root.children(recursive=True))]
        finally:
            second.kill_all_processes(check_alive=False, allow_graceful=True)


@pytest.fixture(autouse=True)
def in_small_slices(processes, monkeypatch, tmp_path):
    monkeypatch.setattr(ray_slices, "SLICE_BYTES", 4000)
    monkeypatch.chdir(tmp_path)


def json_lines(count):
    return [json.dumps({**FIELDS[n % 4], "text": TEXTS[n % 3]}, ensure_ascii=False) for n in range(count)]


def tag(arguments):
    main(["tag", *arguments.split()])


def test_the_output_is_that_of_one_process(capfd):
    Path("in").mkdir()
    Path("in/a.jsonl").write_bytes(("\ufeff" + "\r\n\r\n".join([*json_lines(90), '{"Body": null}'])).encode())
    Path("in/b.jsonl.gz").write_bytes(gzip.compress("\n".join(json_lines(9)).encode()))
    Path("in/c.jsonl").touch()
    Path("in/d.csv").write_text('id;text\n1;"Иван\nПетров"\n', encoding="utf-8")
    table = pa.table({"text": [*TEXTS, None] * 8, "at": pa.array(range(40), pa.timestamp("ns"))})
    pq.write_table(table, "e.parquet", row_group_size=2)
    options = f"in e.parquet --normal --threshold 0.05 --task {','.join(list(ner_mtl.load().tasks)[:2])}"
    tag(f"{options} -o one.jsonl")
    tag(f"--ray {options} -o ray.jsonl")
    assert Path("ray.jsonl").read_bytes() == Path("one.jsonl").read_bytes()
    assert Path("ray.jsonl").read_bytes().count(b"\n") == 91 + 9 + 1 + 40
    assert sorted(path.name for path in Path().iterdir()) == ["e.parquet", "in", "one.jsonl", "ray.jsonl"]
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("options", "count"),
    [
        ("a.csv --encoding cp1251 --field title --field body", 600),
        ("a.jsonl a.parquet --field body --field title", 1200),
        ("a.txt --from paragraphs", 100),
    ],
)
def test_text_options_and_compression_give_the_same_bytes(options, count):
    rows = [{"id": n, "title": TEXTS[0], "body": TEXTS[3]} for n in range(300)]
    Path("a.csv").write_text("id;title;body\n" + f"1;{TEXTS[0]};{TEXTS[3]}\n" * 300, encoding="cp1251")
    Path("a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    pq.write_table(pa.Table.from_pylist(rows), "a.parquet", row_group_size=100)
    Path("a.txt").write_text("Письмо получила Ольга\nСоколова из Вологды.\n\n" * 100, encoding="utf-8")
    tag(f"{options} -o out.jsonl.gz")
    expected = Path("out.jsonl.gz").read_bytes()
    Path("out.jsonl.gz").unlink()
    tag(f"--ray {options} -o out.jsonl.gz")
    assert Path("out.jsonl.gz").read_bytes() == expected
    assert gzip.decompress(expected).count(b"\n") == count


def test_known_names_reach_the_workers():
    Path("names.csv").write_text("name,label,id\nСбер,CLIENT,c1\n", encoding="utf-8")
    Path("a.txt").write_text("Он был в Сбере.\n" * 300, encoding="utf-8")
    tag("--ray a.txt --names names.csv -o out.jsonl")
    assert Path("out.jsonl").read_text(encoding="utf-8").count('"id": "c1"') == 300
    rows = ner_mtl.tag_dataset(ray.data.from_items([{"text": "Сбер в Твери"}]), names="names.csv").take_all()
    assert [one["id"] for one in rows[0]["entities"]] == ["c1", None]


def test_a_readers_warning_reaches_the_user_once(caplog):
    line = "возглавила филиал банка в Вологде. Об этом вчера сообщила газета, которую\n"
    Path("a.txt").write_text(line * 150, encoding="utf-8")
    tag("--ray a.txt -o out.jsonl")
    assert caplog.text.count("a.txt is hard-wrapped") == 1


def test_standard_output_has_only_the_results(capsys):
    Path("a.txt").write_text("\n".join(TEXTS), encoding="utf-8")
    tag("a.txt --to conll")
    expected = capsys.readouterr().out
    tag("--ray a.txt --to conll")
    assert capsys.readouterr().out == expected


def test_parts_join_into_the_same_output(capsys):
    Path("a.jsonl").write_text("\n".join(json_lines(120)), encoding="utf-8")
    tag("a.jsonl")
    tag("--ray a.jsonl --parts -o out")
    parts = sorted(Path("out").iterdir())
    assert len(parts) > 1
    assert "".join(part.read_text("utf-8") for part in parts) == capsys.readouterr().out


def test_another_process_joins_by_address():
    Path("a.txt").write_text("\n".join(TEXTS), encoding="utf-8")
    tag("a.txt -o one.html")
    options = ["--ray-address", ray.get_runtime_context().gcs_address, "a.txt", "-o", "ray.html"]
    result = subprocess.run([sys.executable, "-m", "ner_mtl", "tag", *options], capture_output=True, text=True)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
    assert Path("ray.html").read_bytes() == Path("one.html").read_bytes()


def test_a_text_that_keeps_killing_workers_is_named(tmp_path):
    steps, share = Steps(None, None, 0, None, None, tmp_path), Share(0, 0, [Record("a", {}, "a.txt", 7)], 1)
    for attempt in range(8):
        (tmp_path / f"0-0-{attempt}").touch()
    with pytest.raises(NerMtlError, match=r"a\.txt:7: 8 workers died"):
        steps.tag(share)


def test_the_first_bad_line_is_named():
    lines = json_lines(160)
    lines[100], lines[159] = '{"text": 5}', "{"
    Path("a.jsonl").write_text("\n".join(lines), encoding="utf-8")
    with pytest.raises(SystemExit, match=r"^error: a\.jsonl:101: the field text is not a string$"):
        tag("--ray a.jsonl -o out.jsonl")
    assert list(Path().iterdir()) == [Path("a.jsonl")]


def test_an_output_that_workers_cannot_reach_is_one_line(monkeypatch):
    monkeypatch.setattr(ray_files, "Steps", lambda *parts: Steps(*parts[:-1], parts[-1] / "elsewhere"))
    Path("a.txt").write_text("Иван", encoding="utf-8")
    with pytest.raises(SystemExit, match=r"^error: a worker cannot find .*shared storage$"):
        tag("--ray a.txt -o out.jsonl")
    assert list(Path().iterdir()) == [Path("a.txt")]


def kill_a_writer(processes, folder):
    """Stop a worker while it has a part open, so that the kill cannot come too late."""
    deadline = time.monotonic() + 120
    while time.monotonic() < deadline:
        if any(path.stat().st_size for path in folder.glob("**/out.jsonl")):
            for process in (process for process in processes() if process.name().startswith("ray::Map")):
                process.suspend()
                if any(".parts-" in file.path for file in process.open_files()):
                    process.send_signal(signal.SIGKILL)
                    return True
                process.resume()
        time.sleep(0.01)
    return False


def test_a_killed_worker_loses_and_doubles_nothing(processes, monkeypatch, tmp_path, capfd):
    monkeypatch.setattr(ray_slices, "SLICE_BYTES", 1 << 30)
    monkeypatch.setattr(ray_files, "GROUPS_A_SHARE", 1)
    lines = (json.dumps({"id": n, "text": f"{TEXTS[0]} {n} " * 10}) for n in range(5000))
    Path("a.jsonl").write_text("\n".join(lines))
    with ThreadPoolExecutor() as pool:
        killed = pool.submit(kill_a_writer, processes, tmp_path)
        tag("--ray a.jsonl -o out.jsonl")
    assert killed.result()
    assert not capfd.readouterr().out
    tag("a.jsonl -o one.jsonl")
    assert Path("out.jsonl").read_bytes() == Path("one.jsonl").read_bytes()
    assert [json.loads(line)["id"] for line in Path("out.jsonl").read_bytes().splitlines()] == list(range(5000))


def test_a_dataset_gets_entities_from_a_model_that_workers_lack():
    shutil.copytree(SHIPPED, "model")
    blocks = [pa.table({"body": texts, "entities": [1, 2]}) for texts in (TEXTS[::3], [None, "снег"])]
    tagged = ner_mtl.tag_dataset(ray.data.from_arrow(blocks), "body", model="model", normal=True)
    shutil.rmtree("model")
    tagged = tagged.materialize()
    kinds = pa.int64(), pa.int64(), pa.string(), pa.string(), pa.float64(), pa.string()
    entity = pa.struct(zip(["start", "end", "label", "text", "score", "normal"], kinds, strict=True))
    schema = pa.schema({"body": pa.string(), "input_entities": pa.int64(), "entities": pa.list_(entity)})
    assert tagged.schema().base_schema == schema
    tagger = ner_mtl.load()
    expected = {
        text: [{**entity._asdict(), "normal": entity.normal} for entity in tagger(text or "").entities]
        for text in [*TEXTS[::3], None, "снег"]
    }
    assert {row["body"]: row["entities"] for row in tagged.take_all()} == expected
    with pytest.raises(NerMtlError, match="no task 'x'"):
        ner_mtl.tag_dataset(tagged, task="x")


def test_the_instance_is_private(processes):
    sockets = [socket for process in processes() for socket in process.net_connections()]
    hosts = {end.ip.removeprefix("::ffff:") for socket in sockets for end in (socket.laddr, socket.raddr) if end}
    assert hosts
    assert all(ip_address(host).is_loopback for host in hosts)
    commands = " ".join(word for process in processes() for word in process.cmdline())
    assert len(ray.nodes()) == 2
    assert "gcs_server" in commands
    assert "dashboard.py" not in commands  # it would ask cloud metadata addresses
    assert ray._raylet.get_authentication_mode() == ray._raylet.AuthenticationMode.TOKEN
