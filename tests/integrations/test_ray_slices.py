from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ner_mtl.data.raw_text import RecordReader
from ner_mtl.errors import InputError

pytest.importorskip("pyarrow")

from ner_mtl.integrations.ray import slices as ray_slices

GOOD = [b'{"text": "a"}', '\ufeff{"n": 1, "Body": "Иван"}'.encode(), b' { "text":null} ', b"", b" "]
BAD = [b"{", b'[{"text": "a"}]', b'"text": "b"}', b'{"title": "c"}', b"\xff", b'{"text": }']
LINES = st.lists(st.tuples(st.sampled_from(GOOD * 12 + BAD), st.sampled_from([b"\n", b"\r\n", b"\r"])), max_size=30)


def outcome(records):
    found = []
    try:
        found.extend(records)
    except InputError as error:
        found.append(str(error))
    return found


def by_slices(reader):
    slices = [part for file in reader.files for part in ray_slices.cut(reader, file)]
    counts = {part: ray_slices.count_lines(reader, part) for part in slices if part.offsets}
    for part in ray_slices.numbered(slices, counts):
        yield from ray_slices.read_slice(reader, part, bool)


@settings(derandomize=True, deadline=None, max_examples=300, suppress_health_check=list(HealthCheck))
@given(LINES, st.sampled_from(["a.jsonl", "a.txt"]), st.integers(56, 90), st.booleans())
def test_slices_give_the_records_or_the_error_of_the_whole(tmp_path, monkeypatch, lines, name, size, ends_line):
    monkeypatch.setattr(ray_slices, "SLICE_BYTES", size)
    content = b"".join(line + end for line, end in lines)
    (tmp_path / name).write_bytes(content if ends_line else content.rstrip())
    reader = RecordReader([tmp_path / name] * 2)
    assert outcome(by_slices(reader)) == outcome(reader.read())


@pytest.mark.parametrize(
    ("name", "content", "count"),
    [
        ("a.jsonl", '\ufeff{"text": "a"}\r\n' + '{"text": "a"}\n' * 20, 3),
        ("a.txt", "a\n" * 150, 3),
        ("a.json", "[\n" + '{"text": "a"},\n' * 20 + "]", 1),
        ("a.csv", "text\n" * 60, 1),
        ("a.txt.gz", "a\n" * 150, 1),
    ],
)
def test_only_files_with_a_record_a_line_are_cut(tmp_path, monkeypatch, name, content, count):
    monkeypatch.setattr(ray_slices, "SLICE_BYTES", 100)
    (tmp_path / name).write_bytes(content.encode())
    assert len(ray_slices.cut(RecordReader([]), tmp_path / name)) == count


def test_parquet_is_cut_at_row_groups(tmp_path, monkeypatch):
    import pyarrow as pa
    import pyarrow.parquet as pq

    monkeypatch.setattr(ray_slices, "SLICE_BYTES", 500)
    pq.write_table(pa.table({"text": list(map(str, range(100)))}), tmp_path / "a.parquet", row_group_size=7)
    reader = RecordReader([tmp_path])
    assert len(ray_slices.cut(reader, reader.files[0])) > 2
    assert [(record.text, record.line) for record in by_slices(reader)] == [(str(n), n + 1) for n in range(100)]


def test_a_file_that_a_worker_sees_otherwise_is_refused(tmp_path):
    Path(file := tmp_path / "a.txt").write_text("one")
    (part,) = ray_slices.cut(reader := RecordReader([file]), file)
    file.write_text("an older copy")
    with pytest.raises(InputError, match="shared storage"):
        list(ray_slices.read_slice(reader, part, bool))
