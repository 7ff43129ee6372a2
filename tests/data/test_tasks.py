import shlex
import tarfile
from dataclasses import replace
from pathlib import Path

import pytest

from ner_mtl.data.catalog.named import CORPORA
from ner_mtl.data.corpus import SPLITS
from ner_mtl.data.paths import read_documents
from ner_mtl.data.splitting.leaks import drop_leaks
from ner_mtl.data.tasks import load_tasks, parse_tasks
from ner_mtl.errors import NerMtlError
from ner_mtl.text.alignment import align


def sizes(corpus):
    return [len(corpus.split(split)) for split in SPLITS]


def texts(corpus):
    return [{document.text for document in corpus.split(split)} for split in SPLITS]


def conll(numbers):
    return "".join(f"дом\tO\n{number}\tB-NUM\n\n" for number in numbers)


def load(path):
    return load_tasks(f"mine={path}")[0]


def test_parse_tasks():
    assert parse_tasks(" FactRu, моя-2=a b/c=d,") == {"factru": None, "моя-2": Path("a b/c=d")}


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("", "no task is given"),
        ("factrue", "unknown task 'factrue'.*NAME=PATH"),
        ("pos,POS=x", "listed twice"),
        ("../a=x", "cannot name a task"),
        ("a.b=x", "cannot name a task"),
        ("a=", "no path"),
        ("pos,a=nowhere", "nowhere: no such file or folder, for the task a"),
        ("nerel:", "followed by one head"),
        ("nerel:mlp+nested", "cannot read"),
        ("nerel:0/5", "no fold 0/5"),
        ("nerel:1/2", "3 to 100 folds"),
        (r"C:\data", "NAME=PATH"),
        ("mine=corpus:nested", "Heads and options go before the path"),
        ("sample_pos:1/99", "too few different documents for 99 folds"),
    ],
)
def test_bad_task_lists(spec, message):
    with pytest.raises(NerMtlError, match=message):
        load_tasks(spec)


def test_samples_load_offline_and_align():
    corpora = load_tasks("sample_news,sample_business,sample_pos")
    assert [corpus.kind for corpus in corpora] == ["entities", "entities", "words"]
    labels = [{span.label for document in corpus.train for span in document.spans} for corpus in corpora]
    assert labels[:2] == [{"PER", "ORG", "LOC"}, {"PERSON", "COMPANY", "MONEY"}]
    assert not any(align(document, corpus.kind).inexact for corpus in corpora for document in corpus.documents)
    assert drop_leaks(corpora)[1] == []


def test_missing_gareev_stops_before_any_download(cache, write, monkeypatch):
    monkeypatch.setitem(CORPORA, "factru", replace(CORPORA["factru"], sources=()))
    own = write("my corpus.conll", "")
    with pytest.raises(NerMtlError, match="on request") as error:
        load_tasks(f"factru,gareev,mine={own}")
    assert str(cache / "gareev") in str(error.value)
    assert shlex.split(str(error.value).splitlines()[-1])[-3:] == ["ner_mtl.train", "--tasks", f"factru,mine={own}"]


def test_gareev_in_its_own_layout(write, tmp_path, monkeypatch, labelled):
    for number in range(97):
        rows = f"Завод\tO\nЗаря\tB-ORG\nвырос\tO\n.\tO\nЕму\tO\n{number}\tO\nлет\tO\n.\tO\n"
        write(f"gareev/rus-ner-news-corpus.iob/news-{number}.txt.iob", rows)
    monkeypatch.setenv("NER_MTL_DATA", str(tmp_path))
    (corpus,) = load_tasks("gareev")
    assert sizes(corpus) == [78, 9, 10]
    assert labelled(corpus.test[:1]) == [("Заря", "ORG")]
    assert align(corpus.test[0], corpus.kind).tokens.sentence_ends == [4, 8]


def test_an_incomplete_named_corpus_is_refused(write, tmp_path, monkeypatch):
    write("wikiner/train.txt", conll(range(9)))
    monkeypatch.setenv("NER_MTL_DATA", str(tmp_path))
    with pytest.raises(NerMtlError, match=r"has no dev\.txt"):
        load_tasks("wikiner")


def test_the_split_depends_on_texts_alone_and_keeps_copies_together(write):
    corpus = load(write("a.conll", conll(range(100))))
    assert sizes(corpus) == [81, 9, 10]
    assert texts(load(write("test.txt", conll(reversed(range(100))) * 2))) == texts(corpus)


def test_tiny_corpora(write):
    assert sizes(load(write("a.conll", conll(range(3))))) == [1, 1, 1]
    with pytest.raises(NerMtlError, match="too few different documents"):
        load(write("b.conll", conll([1, 2, 2, 1])))
    with pytest.raises(NerMtlError, match="no labels"):
        load(write("c.conll", conll(range(9)).replace("B-NUM", "O")))


def test_many_files_are_split_whole(write, tmp_path):
    for file in range(10):
        write(f"{file}.conll", conll(range(10 * file, 10 * file + 10)))
    corpus = load(tmp_path)
    assert sizes(corpus) == [80, 10, 10]
    assert len({document.id.partition("-")[0] for document in corpus.test}) == 1


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["Train.txt", "valid.txt", "TEST.txt"], [20, 3, 4]),
        (["eng.train", "eng.testa", "eng.testb"], [20, 3, 4]),
        (["test-run/train/test.conll", "test-run/dev/a.conll", "test-run/test/a.conll"], [20, 3, 4]),
        (["latest.conll", "extra.conll", "test.conll"], [21, 2, 4]),
        (["devset/a.conll", "testset/a.conll", "testset/b.conll"], [18, 2, 7]),
    ],
)
def test_splits_from_names(write, tmp_path, names, expected):
    for name, numbers in zip(names, [range(20), range(20, 23), range(23, 27)], strict=True):
        write(f"corpus/{name}", conll(numbers))
    write("corpus/README.md", "About")
    with tarfile.open(tmp_path / "corpus.tar.gz", "w:gz") as archive:
        archive.add(tmp_path / "corpus", "corpus")
    assert sizes(load(tmp_path / "corpus")) == sizes(load(tmp_path / "corpus.tar.gz")) == expected


def test_brat_names_are_no_splits_and_bare_texts_are_reported(write, tmp_path, caplog):
    for name in "test_ban", "train_crash", "val_kilmer", "a", "readme":
        write(f"{name}.txt", f"Тверь {name}")
        write(f"{name}.ann", "T1\tLOC 0 5\tТверь\n")
    write("unlabelled.txt", "Тула")
    assert sizes(load(tmp_path)) == [3, 1, 1]
    assert "unlabelled.txt" in caplog.text


def test_two_kinds_in_one_folder_are_refused(write, tmp_path):
    write("a.conll", conll(range(9)))
    write("b.conll", "Идёт VERB\nснег NOUN\n")
    with pytest.raises(NerMtlError, match="make them two tasks"):
        load(tmp_path)


def test_real_corpora(real_data, caplog):
    corpora = load_tasks("persons1000,factru,pos,nerel,wikiner")
    assert not caplog.text
    assert list(map(sizes, corpora)) == [
        [701, 88, 211],
        [110, 12, 132],
        [461, 579, 601],
        [746, 94, 93],
        [9840, 3280, 3264],
    ]
    assert sum(len(document.spans) for document in corpora[0].documents) == 26_408
    cleaned, leaks = drop_leaks(corpora)
    assert ("nerel", "38165_text", "factru test", "book_3977") in leaks
    train, dev, test = texts(cleaned[4])
    assert not train & (dev | test)


def test_real_format_samples(real_data, labelled):
    names = "Persons-1000.zip", "rus-ner-news-corpus.iob", "aij-wikiner-ru-wp3.bz2"
    found = [labelled(read_documents(real_data / "formats" / name)) for name in names]
    assert list(map(len, found)) == [2, 3, 5]
    assert all(text.istitle() and len(text.split()) == 2 for text, _ in found[0])
