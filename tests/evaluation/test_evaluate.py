import json
from dataclasses import replace

import pytest

import ner_mtl
from ner_mtl import Document, NerMtlError, Relation, Span, evaluate
from ner_mtl.cli.main import main

ANNA, TVER = Span(0, 4, "PER"), Span(13, 18, "LOC")
GOLD = [
    Document("a", "Анна живёт в Твери.", [ANNA, TVER], [Relation(ANNA, TVER, "LIVES")]),
    Document("b", "Олег Лисин уехал.", [Span(0, 10, "PER")]),
    Document("c", "Снег идёт."),
]
PREDICTED = [
    Document("1", GOLD[0].text, [ANNA, Span(13, 18, "ORG")]),
    Document("2", GOLD[1].text, [Span(0, 10, "PER")]),
    Document("3", GOLD[2].text, [Span(0, 4, "PER")]),
]


@pytest.fixture(scope="module")
def tagger():
    return ner_mtl.load()


def saved(path, documents):
    records = ({"id": one.id, "text": one.text, "entities": [span[:3] for span in one.spans]} for one in documents)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def renamed(documents, rename):
    return [Document(one.id, one.text, [(*span[:2], rename(span.label)) for span in one.spans]) for one in documents]


def test_predictions_in_any_order_and_from_files(tmp_path, capsys):
    result = evaluate(reversed(PREDICTED), GOLD)
    assert (result.precision, result.recall, result.f1) == pytest.approx((50, 200 / 3, 400 / 7))
    assert result.by_label["PER"] == pytest.approx({"precision": 200 / 3, "recall": 100, "f1": 80, "support": 2})
    predicted, gold = saved(tmp_path / "p.jsonl", PREDICTED), saved(tmp_path / "g.jsonl", GOLD)
    assert repr(evaluate(predicted, str(gold))) == str(result)
    main(["evaluate", str(gold), f"--predictions={predicted}"])
    assert capsys.readouterr().out.startswith(f"{result}\nerrors: 1 label, 1 spurious")


def test_a_tagger_its_folder_and_its_results_score_alike(tagger):
    test = ner_mtl.read_splits("sample_news")["test"]
    results = [
        evaluate(tagger, "sample_news"),
        evaluate("shipped", test),
        evaluate(tagger.pipe(one.text for one in test), test),
        evaluate(tagger.pipe(one.text for one in ner_mtl.read_corpus("sample_news")), "sample_news"),
    ]
    assert results[0].f1 > 70
    assert all(result.scores() == results[0].scores() for result in results)


def test_texts_may_differ_in_whitespace_alone():
    spaced = Document("", "Анна  живёт\r\nв Твери .", [ANNA, Span(15, 20, "LOC")])
    assert evaluate([spaced], GOLD[:1]).f1 == 100


def test_copies_of_a_text_pair_up_by_id():
    copies = [Document("x", "Орёл", [Span(0, 4, "LOC")]), Document("y", "Орёл", [Span(0, 4, "PER")])]
    assert evaluate(copies[::-1], copies).f1 == 100


@pytest.mark.parametrize(
    ("predictions", "message"),
    [
        (PREDICTED[:2], "gold document 3 .id 'c'"),
        ([PREDICTED[0], replace(PREDICTED[1], text="Олег Лосин уехал."), PREDICTED[2]], "id 'b'.*Лисин.*id '2'.*Лосин"),
        ([*PREDICTED, Document("4", "Лишний")], "no gold document.*Лишний"),
        ([*PREDICTED, PREDICTED[0]], "no gold document"),
        ([], "no documents"),
        (["Анна живёт в Твери."], "not a Document"),
        ([Document("1", "Анна", [Span(0, 9, "PER")])], "0-9 does not fit"),
        ("nowhere", "no such file"),
    ],
)
def test_predictions_that_do_not_fit_are_refused(predictions, message):
    with pytest.raises(NerMtlError, match=message):
        evaluate(predictions, GOLD)


def test_labels_that_do_not_meet_are_reported_and_can_be_mapped(tagger, caplog):
    assert evaluate(tagger, renamed(GOLD, str.lower)).f1 == 0
    assert "--labels loc=LOC,per=PER" in caplog.text
    other = renamed(GOLD, {"PER": "Имя клиента", "LOC": "Город"}.get)
    assert evaluate(tagger, other).f1 == 0
    assert "no label is on both sides" in caplog.text
    assert evaluate(tagger, other, labels={"Город": "LOC"}).by_label["LOC"]["f1"] == 100
    assert "the labels differ. Only in the gold data: Имя клиента. Only in the predictions: ORG, PER" in caplog.text
    caplog.clear()
    assert evaluate(tagger, other, labels={"Имя клиента": "PER", "Город": "LOC"}).f1 == 100
    assert list(evaluate(tagger, other, labels={"PER": "Имя клиента", "Город": None, "LOC": None}).by_label) == [
        "Имя клиента"
    ]
    assert evaluate(PREDICTED[:2], GOLD[:2], predicted_labels={"ORG": "LOC"}).f1 == 100
    assert not caplog.text
    evaluate(PREDICTED, GOLD, labels={"PERSN": "PER"})
    assert "names PERSN" in caplog.text


def test_nested_predictions_answer_for_all_spans_and_relations_are_scored():
    gold = [Document("a", "Банк Твери", [Span(0, 10, "ORG"), Span(5, 10, "LOC")]), GOLD[0]]
    flat = [replace(gold[0], spans=gold[0].spans[:1]), GOLD[0]]
    assert (evaluate(gold, gold).f1, evaluate(flat, gold).f1) == (100, 100)
    assert evaluate(flat, ner_mtl.Task(gold, head="nested")).recall == 75
    assert evaluate(gold, gold).scores()["relations"]["predicted_entities"]["f1"] == 100
    assert "LIVES" in str(evaluate(gold, gold))


def test_one_document_needs_no_split_and_no_escape_is_printed(tmp_path, capsys):
    odd = Document("\x1b[2J", "Анна \x1b]0;x\x07 ушла", [Span(0, 4, "\x1b[31m\x9bPER"), Span(5, 8, "A")])
    path = saved(tmp_path / "\x1b[1m.jsonl", [odd])
    for command in ["inspect", "--vectors=none"], ["evaluate", "--split=all"], ["evaluate", "--split=all", "--json"]:
        main([*command, f"--tasks=mine={path}"])
        said = "".join(capsys.readouterr())
        assert "PER" in said
        assert set(said).isdisjoint("\x1b\x9b\x07")
    with pytest.raises(SystemExit, match="--split all"):
        main(["evaluate", f"--tasks=mine={path}"])


def test_predictions_have_their_own_reading_options(tmp_path, capsys):
    path = tmp_path / "both.jsonl"
    path.write_text(json.dumps({"text": GOLD[0].text, "gold": [[0, 4, "PER"]], "found": [[0, 4, "name"]]}))
    flags = "--spans=gold", "--prediction-options=spans=found", "--predicted-labels=name=PER", "--json"
    main(["evaluate", str(path), f"--predictions={path}", *flags])
    assert json.loads(capsys.readouterr().out)["corpus"]["score"] == 100
