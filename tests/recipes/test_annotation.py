import json
from dataclasses import replace

import pytest

import ner_mtl
from ner_mtl import Document, Span
from ner_mtl.cli.main import main

SURE = [f"Сегодня шёл дождь {number} минут." for number in range(30)]
TWINS = [f"вчера лёха из ромашки звонил {number} раз" for number in range(10)]
OTHER = "Пакет Зюйд Оникс передали Груше"


def test_uncertain_texts_come_first_and_their_twins_do_not_crowd_out_others():
    chosen = [one.text for one in ner_mtl.select_texts([*SURE, *TWINS, OTHER, OTHER], count=4)]
    assert chosen.count(OTHER) == 1 and set(chosen) & set(TWINS) and not set(chosen) & set(SURE)


@pytest.mark.parametrize(("name", "flags"), [("next.json", []), ("next.jsonl", ["--to=doccano"])])
def test_the_command_pre_annotates_new_texts_and_they_read_back(tmp_path, name, flags):
    rows = [{"id": "a", "text": "Иван живёт в Твери.", "site": "x"}, {"id": "b", "text": OTHER}]
    (texts := tmp_path / "texts.jsonl").write_text("\n".join(map(json.dumps, rows)))
    ner_mtl.write_corpus([Document("", OTHER.upper())], done := tmp_path / "done.jsonl")
    main(["select", str(texts), f"--labelled={done}", f"--output={tmp_path / name}", *flags])
    (back,) = ner_mtl.read_corpus(tmp_path / name)
    assert (back.id, back.meta["site"], back.spans) == ("a", "x", [Span(0, 4, "PER"), Span(13, 18, "LOC")])


def test_spoilt_labels_are_the_first_findings(tmp_path, quick_options, capsys):
    people, towns = ["Иван", "Олег", "Пётр", "Глеб"], ["Тверь", "Псков", "Курск"]
    corpus = [
        Document(
            str(n), f"{people[n % 4]} уехал в {towns[n % 3]} на {n} дней.", [Span(0, 4, "PER"), Span(13, 18, "LOC")]
        )
        for n in range(90)
    ]
    for number, spans in (5, [Span(0, 4, "LOC")]), (6, []), (7, [Span(0, 4, "PER"), Span(5, 10, "PER")]):
        corpus[number] = replace(corpus[number], spans=[*spans, Span(13, 18, "LOC")])
    ner_mtl.write_corpus(corpus, path := tmp_path / "corpus.jsonl")
    errors = tmp_path / "errors.jsonl"
    main(["audit", str(path), "--folds=3", f"--errors={errors}", *quick_options[1:], "--trainer.max_epochs=1"])
    found = [json.loads(line) for line in errors.read_text(encoding="utf-8").splitlines()]
    assert {(one["document"], one["kind"]) for one in found[:3]} == {("5", "label"), ("6", "spurious"), ("7", "missed")}
    assert "gold Олег/LOC, predicted Олег/PER" in capsys.readouterr().out


def test_evaluate_orders_errors_by_confidence_and_counts_confusions():
    gold = [Document("1", "а б в г", [Span(0, 1, "X"), Span(2, 3, "X"), Span(4, 5, "Y")])]
    scores = {Span(0, 1, "X"): 0.5, Span(2, 3, "Y"): 0.6, Span(6, 7, "Y"): 0.9}
    result = ner_mtl.evaluate([Document("1", "а б в г", list(scores), scores=scores)], gold)
    assert [(one.kind, one.score) for one in result.mistakes()] == [("spurious", 0.9), ("label", 0.6), ("missed", None)]
    assert result.confusion == {("X", "X"): 1, ("X", "Y"): 1, ("Y", None): 1, (None, "Y"): 1}
    assert ["X", "1", "1", "."] in [line.split() for line in result.report(confusion=True).splitlines()]


def test_a_tagger_with_known_names_is_scored_with_their_labels():
    gold = [Document("1", "Иван купил аспирин.", [Span(0, 4, "PER")])]
    assert ner_mtl.evaluate(ner_mtl.load(names={"аспирин": "DRUG"}), gold).confusion[None, "DRUG"] == 1
