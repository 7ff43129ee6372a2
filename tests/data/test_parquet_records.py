import json
import subprocess
import sys
from datetime import date, time
from decimal import Decimal

import pytest

from ner_mtl.data.raw_text import RecordReader, TextOptions
from ner_mtl.errors import InputError

pa = pytest.importorskip("pyarrow")
pq = pytest.importorskip("pyarrow.parquet")


def read(folder, table, **options):
    pq.write_table(table, folder / "a.PARQUET", row_group_size=2)
    return list(RecordReader([folder], TextOptions(**options)).read())


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string(), pa.binary(), pa.dictionary(pa.int8(), pa.string())])
def test_rows_are_numbered_and_a_null_is_an_empty_text(tmp_path, kind):
    table = pa.table({"id": [7, 8, 9], "Content": pa.array(["Иван", None, "снег"], kind)})
    found = [(record.text, record.fields, record.line) for record in read(tmp_path, table)]
    assert found == [("Иван", {"id": 7}, 1), ("", {"id": 8}, 2), ("снег", {"id": 9}, 3)]


@pytest.mark.parametrize(
    ("value", "kind", "expected"),
    [
        (2**64 - 1, pa.uint64(), 2**64 - 1),
        (True, pa.bool_(), True),
        (None, pa.timestamp("ms"), None),
        (10**18 + 1, pa.timestamp("ns"), "2001-09-09 01:46:40.000000001"),
        (0, pa.timestamp("ms", "Europe/Moscow"), "1970-01-01 03:00:00.000+0300"),
        (date(2020, 2, 29), pa.date32(), "2020-02-29"),
        (time(1, 2), pa.time64("us"), "01:02:00.000000"),
        (5, pa.duration("ms"), 5),
        (Decimal("12345678901234567890.10"), pa.decimal128(30, 2), "12345678901234567890.10"),
        (b"\xff\x00", pa.binary(), "/wA="),
        (bytes(16), pa.uuid(), "00000000-0000-0000-0000-000000000000"),
        ([float("nan"), float("inf"), 0.5], pa.list_(pa.float32(), 3), [None, None, 0.5]),
        ({"on": [date(2020, 1, 1), None]}, pa.struct({"on": pa.list_(pa.date32())}), {"on": ["2020-01-01", None]}),
        ([(1, Decimal("0.5"))], pa.map_(pa.int8(), pa.decimal128(3, 1)), [[1, "0.5"]]),
    ],
)
def test_values_are_valid_json(tmp_path, value, kind, expected):
    (record,) = read(tmp_path, pa.table({"text": ["a"], "value": pa.array([value], kind)}))
    assert json.dumps(record.fields, allow_nan=False) == json.dumps({"value": expected})


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (pa.table({"title": ["a"]}), "no column named text .* has 'title'"),
        (pa.table({"text": [1]}), "holds int64, not text"),
        (pa.table([["a"], [1], [2]], ["text", "n", "n"]), "several columns are named n"),
        (pa.table({"text": [b"\xff"]}), "a.PARQUET: cannot be read as Parquet"),
    ],
)
def test_errors(tmp_path, table, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, table)


def test_a_file_cut_short_and_a_pipe_are_refused(tmp_path):
    (tmp_path / "a.parquet").write_bytes(b"PAR1 and no more")
    with pytest.raises(InputError, match=r"a\.parquet: cannot be read as Parquet"):
        list(RecordReader([tmp_path]).read())
    with pytest.raises(InputError, match="not from a pipe"):
        list(RecordReader([], TextOptions("parquet")).read())


def test_the_missing_extra_is_named(tmp_path):
    (tmp_path / "a.parquet").touch()
    script = "import sys; sys.modules['pyarrow'] = None; from ner_mtl.cli.main import main; main()"
    result = subprocess.run([sys.executable, "-c", script, "tag", tmp_path], capture_output=True, text=True)
    assert result.stderr.startswith("error: this needs pyarrow, from the parquet extra")
