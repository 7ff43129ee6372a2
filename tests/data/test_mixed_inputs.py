import json

import pyarrow as pa
import pytest
from datasets import DatasetDict
from pyarrow import parquet

from ner_mtl import from_dataset, read_splits, to_dataset, write_corpus
from ner_mtl.data.raw_text import RecordReader, TextOptions
from ner_mtl.errors import NerMtlError

WORDS = ["Иван", "Петров", "в", "Туле"]


def found(path):
    (document,) = read_splits(path)[None]
    return [(document.text[span.start : span.end], span.label) for span in document.spans]


@pytest.mark.parametrize(
    ("tags", "labels"),
    [("B I O B", "ENTITY ENTITY"), ("PER-B PER-I O LOC-B", "PER LOC"), ("PER PER O LOC", "PER LOC")],
)
def test_tags_without_a_prefix_give_whole_names(tmp_path, tags, labels):
    (conll := tmp_path / "a.conll").write_text("".join(map("{} {}\n".format, WORDS, tags.split())))
    (rows := tmp_path / "a.jsonl").write_text(json.dumps({"tokens": WORDS, "ner_tags": tags.split()}))
    assert found(conll) == found(rows) == list(zip(["Иван Петров", "Туле"], labels.split(), strict=True))


def test_an_annotation_tools_spans_win_over_imported_tags(tmp_path):
    row = {"text": " ".join(WORDS), "tokens": WORDS, "ner_tags": ["O", "O", "O", "B-ORG"], "label": [[14, 18, "LOC"]]}
    (export := tmp_path / "export.jsonl").write_text(json.dumps(row))
    assert found(export) == [("Туле", "LOC")]


def test_a_split_of_an_unknown_name_never_joins_the_training_text(tmp_path):
    corpus = read_splits("sample_news")
    write_corpus(corpus, tmp_path / "hub", "parquet")
    (tmp_path / "hub/label2id.json").write_text('{"O": 0}')
    assert read_splits(tmp_path / "hub").keys() == corpus.keys()
    (tmp_path / "hub/validation.parquet").rename(tmp_path / "hub/eval.parquet")
    with pytest.raises(NerMtlError, match=r"eval\.parquet: is not named train"):
        read_splits(tmp_path / "hub")
    splits = to_dataset(corpus)
    with pytest.raises(NerMtlError, match="the split eval"):
        from_dataset(DatasetDict(train=splits["train"], eval=splits["test"]))


def test_parquet_in_a_folder_is_read_only_where_there_is_no_other_text(tmp_path):
    def texts(form=None):
        return [record.text for record in RecordReader([tmp_path], TextOptions(form)).read()]

    parquet.write_table(pa.table({"text": ["таблица"]}), tmp_path / "a.parquet")
    (tmp_path / "README.md").write_text("описание")
    assert texts() == ["таблица"]
    (tmp_path / "a.txt").write_text("строка")
    assert texts() == ["описание", "строка"]
    assert texts("parquet") == ["таблица"]
