from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ner_mtl import ReadOptions, Task
from ner_mtl.data.task_spec import TaskEntry, format_tasks, task_entries
from ner_mtl.data.tasks import load_tasks
from ner_mtl.tags import Heads


def test_heads_and_folds_stand_before_the_path():
    entries = task_entries(r"NEREL:Nested+relations, mine:mlp:2/5=C:\data\a+b:c, pos:crf, own:relations=x")
    assert entries == [
        TaskEntry("nerel", None, Heads("nested", True)),
        TaskEntry("mine", Path(r"C:\data\a+b:c"), Heads("mlp"), (2, 5)),
        TaskEntry("pos"),
        TaskEntry("own", Path("x"), Heads("crf", True)),
    ]
    assert task_entries(",".join(map(str, entries))) == entries


def test_five_folds_are_60_20_20_and_test_each_document_once():
    folds = [load_tasks(f"sample_pos:{number}/5")[0] for number in range(1, 6)]
    texts = sorted(document.text for document in load_tasks("sample_pos")[0].documents)
    for split in ("dev", "test"):
        assert sorted(document.text for fold in folds for document in fold.split(split)) == texts
    for fold in folds:
        assert (len(fold.train), len(fold.dev), len(fold.test)) == (48, 16, 16)
        assert sorted(document.text for document in fold.documents) == texts


@pytest.mark.parametrize(
    ("name", "sizes", "relation"),
    [
        ("mspt", [200, 15, 15], "Recipe_Target"),
        ("ranis_ja", [180, 20, 30], "OUTPUT"),
        ("nerel_bio", [612, 77, 77], "AFFECTS"),
    ],
)
def test_corpora_with_relations_have_their_own_splits(name, sizes, relation, real_data, caplog):
    (corpus,) = load_tasks(name)
    assert list(map(len, (corpus.train, corpus.dev, corpus.test))) == sizes
    assert relation in {each.label for document in corpus.test for each in document.relations}
    assert "differs" not in caplog.text


def test_options_stand_before_the_path():
    mine, split, news = task_entries(
        r"mine:field=body:nested:labels=[Имя клиента=PER, MISC=]:weight=2=C:\a=b.jsonl,"
        r'split:train=C:\data\a+b.csv:test=d:/c.csv:sentence="a:b,c",news=factru'
    )
    assert (mine.path, mine.heads, mine.weight) == (Path(r"C:\a=b.jsonl"), Heads("nested"), 2)
    assert mine.options == ReadOptions(field="body", labels={"Имя клиента": "PER", "MISC": None})
    assert split.options == ReadOptions(train=r"C:\data\a+b.csv", test="d:/c.csv", sentence="a:b,c")
    assert (mine.named, split.named, news.named) == (None, None, "factru")


ODD = st.text('ab :=,+"[]{\\/C', min_size=1, max_size=6)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(ODD, ODD, st.dictionaries(ODD, ODD | st.none(), min_size=1, max_size=2))
def test_any_entry_survives_being_written(path, field, labels):
    entries = task_entries(
        {"mine": Task(Path(path), "mlp", True, 0.5, ReadOptions(field=field, labels=labels, dev=path)), "b": "pos"}
    )
    assert task_entries(format_tasks(entries)) == entries
