import json

import pytest

from ner_mtl import CorpusOnRequestError, Document, NerMtlError, ReadOptions, Relation, Span, Task, inspect_corpora
from ner_mtl.data.corpus import SPLITS
from ner_mtl.data.splitting.leaks import drop_leaks
from ner_mtl.data.tasks import load_tasks


def documents(numbers, **meta):
    return [Document(str(number), f"Дом {number:03}", [Span(4, 7, "NUM")], meta=meta) for number in numbers]


def jsonl(numbers):
    return "".join(json.dumps({"text": one.text, "entities": [[4, 7, "NUM"]]}) + "\n" for one in documents(numbers))


def load(corpus, **options):
    return load_tasks({"mine": Task(corpus, options=ReadOptions(**options))})[0]


def texts(corpus):
    return [[document.text for document in corpus.split(split)] for split in SPLITS]


def test_documents_are_split_as_their_file_is(write):
    assert texts(load(iter(documents(range(50))))) == texts(load(write("a.jsonl", jsonl(range(50)))))


def test_splits_are_documents_or_paths_whatever_their_names(write):
    a, b = write("test.jsonl", jsonl(range(20))), write("train.jsonl", jsonl([20, 21]))
    (from_text,) = load_tasks(f"mine:train={a}:test={b}")
    assert list(map(len, texts(from_text))) == [18, 2, 2]
    assert texts(from_text) == texts(load({"train": documents(range(20)), "test": b})) == texts(load(a, test=str(b)))


@pytest.mark.parametrize(
    ("tasks", "message"),
    [
        ({}, "no task"),
        ({"mine": []}, "mine: there are no documents"),
        ({"mine": {"train": documents(range(9)), "test": []}}, "mine test: there are no documents"),
        ({"mine": None}, "expected a list of Documents"),
        ({"mine": ["Текст"]}, "item 1 is 'Текст', not a Document"),
        ({"mine": {"eval": documents([1])}}, "unknown split 'eval'"),
        ({"mine": [Document("a", "Дом", [Span(0, 9, "X")])]}, "id 'a'.*0-9 does not fit"),
        ({"mine": [Document("a", "Дом", [Span(0, 1.5, "X")])]}, "whole offsets"),
        ({"mine": [Document("a", "Дом", [Span(0, 3, None)])]}, "a label must be a name"),
        ({"mine": [Document("a", None)]}, "must be a string"),
        ({"mine": Task("sample_news", weight=-1)}, "above 0"),
        ({"a b": "sample_news"}, "cannot name a task"),
        (documents([1]), "give each task a name"),
        ("mine=<documents>", "given as documents in Python"),
        ("mine:feild=body=a.jsonl", "The options are format"),
        ("mine:labels=A=B=a.jsonl", r"labels=\[PERSON=PER"),
        ("sample_news:field=body", "given by its path"),
        ("sample_news:group=source", "`group` can be id"),
    ],
)
def test_bad_tasks(tasks, message):
    with pytest.raises(NerMtlError, match=message):
        load_tasks(tasks)


def test_a_missing_corpus_on_request_names_its_task():
    with pytest.raises(CorpusOnRequestError) as error:
        load_tasks({"news": "sample_news", "old": "gareev"})
    assert error.value.task == "old"


def test_labels_are_renamed_merged_and_dropped(caplog):
    anna, name, tver = Span(0, 4, "PERSON"), Span(0, 4, "NAME"), Span(7, 12, "CITY")
    document = Document("a", "Анна в Твери", [anna, name, tver], [Relation(anna, tver, "IN")])
    labels = {"PERSON": "PER", "NAME": "PER", "CITY": None, "city": "LOC"}
    (kept,) = load({"train": documents(range(9)), "test": [document]}, labels=labels).test
    assert (kept.spans, kept.relations) == ([Span(0, 4, "PER")], [])
    assert "names city, but the labels are CITY" in caplog.text


@pytest.mark.parametrize("fold", ["", ":1/5"])
def test_a_group_stays_in_one_split(fold):
    records = [one for chat in range(20) for one in documents(range(9 * chat, 9 * chat + 9), info={"chat": chat})]
    records += documents(range(500, 600), info={"chat": "large"})
    (corpus,) = load_tasks({f"mine{fold}:group=info.chat": records})
    chats = [{one.meta["info"]["chat"] for one in corpus.split(split)} for split in SPLITS]
    assert (sum(map(len, chats)), len(corpus.documents)) == (21, 280)
    assert fold or (len(corpus.test), len(corpus.dev)) == (36, 27)


def test_training_gives_way_where_given_splits_share_a_group_or_a_text():
    train = documents([1], source="a") + documents([2], source="b") + documents([3, 4], source="c")
    splits = {"train": train, "dev": documents([5], source="a"), "test": documents([2], source="d")}
    (corpus,), _ = drop_leaks([load(splits, group="source")])
    assert texts(corpus)[0] == ["Дом 003", "Дом 004"]


@pytest.mark.parametrize("separator", [" ", "\n", "\r\n\r\n"])
@pytest.mark.parametrize("name", ["mine", "mine:2/5"])
def test_one_long_document_is_cut_between_spans(separator, name, labelled):
    text, spans, relations = "", [], []
    for number in range(40):
        anna, firm = Span(len(text), len(text) + 4, "PER"), Span(len(text) + 12, len(text) + 24, "ORG")
        spans += anna, firm
        relations.append(Relation(anna, firm, "IN"))
        text += f"Анна ушла в Ура! Финансы в {1900 + number} году.{separator}"
    whole = Document("book", text, spans, relations, unknown=[(27, 45)])
    (corpus,) = load_tasks({name: [whole]})
    passages = sorted(corpus.documents, key=lambda one: int(one.id.partition("@")[2]))
    assert (len(passages), len(corpus.test)) == (40, 8 if "/" in name else 4)
    assert "".join(one.text for one in passages) == text
    assert labelled(passages) == labelled([whole])
    assert all(one.relations == [Relation(*one.spans, "IN")] for one in passages)
    assert "".join(one.text[start:end] for one in passages for start, end in one.unknown) == text[27:45]


def test_inspecting_needs_neither_a_split_nor_a_name():
    found = inspect_corpora(documents([1, 2]))
    assert found.summaries["corpus"]["all"].labels == {"NUM": 2}
    found = inspect_corpora({"train": documents([1, 2]), "dev": documents([3]), "test": documents([2])})
    assert "corpus train in corpus test: 1  2 = 2" in str(found)
