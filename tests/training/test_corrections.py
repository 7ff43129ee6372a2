import json

import pytest

import ner_mtl
from ner_mtl import Document, Span, Task

QUICK = {"threads": 1, "trainer.accelerator": "cpu", "trainer.max_epochs": 3, "data.batch_tokens": 300}


def fix(text, *names):
    return Document(text, text, [Span(text.index(name), text.index(name) + len(name), label) for name, label in names])


FIXES = [
    fix("Заказчик отправил груз в Тверь.", ("Заказчик", "ORG"), ("Тверь", "LOC")),
    fix("Врач назначил аспирин на неделю.", ("аспирин", "DRUG")),
    fix("На столе стоял Наполеон с кремом."),
]


def is_learnt(tagger, document):
    return tagger(document.text).to_document().spans == document.spans


@pytest.fixture(scope="module")
def corrected(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("NER_MTL_DATA", raising=False)
        return ner_mtl.fit({"factru": FIXES}, init="shipped", output=tmp_path_factory.mktemp("run"), options=QUICK)


def test_the_shipped_model_learns_them_with_a_new_label_and_keeps_its_answers_in_all_tasks(corrected):
    shipped, tagger = ner_mtl.load(), corrected.tagger
    assert [is_learnt(shipped, one) for one in FIXES] == [False] * 3
    assert [is_learnt(tagger, one) for one in FIXES] == [True] * 3
    assert "factru, corrections: 3 of 3 are now right, and 0 were before" in str(corrected)
    texts = [one.text for one in ner_mtl.read_corpus("sample_pos")]
    for task in shipped.tasks:
        former = [doc.to_document() for doc in shipped.pipe(texts, task)]
        assert ner_mtl.evaluate(tagger.pipe(texts, task), former).f1 > 90


def test_later_corrections_keep_the_earlier_ones(corrected, tmp_path, monkeypatch):
    monkeypatch.delenv("NER_MTL_DATA", raising=False)
    more = [fix("Исполнитель назначил встречу на неделе.", ("Исполнитель", "ORG"))]
    run = ner_mtl.fit({"factru": more}, init=corrected.folder / "model", output=tmp_path, options=QUICK)
    assert all(is_learnt(run.tagger, one) for one in FIXES + more)


def test_the_old_test_set_scores_before_and_after_and_stays_the_tasks_own(sample_run, tmp_path):
    leaked = ner_mtl.read_splits("sample_news")["test"][0]
    run = ner_mtl.fit({"sample_news": [*FIXES, leaked]}, init=sample_run / "model", output=tmp_path, options=QUICK)
    old = json.loads((sample_run / "metrics.json").read_bytes())
    assert run.metrics["sources"] == old["sources"] and run.metrics["corrections"]["sample_news"]["texts"] == 4
    scores = run.metrics["tasks"]
    assert scores["sample_pos"]["before"]["test"]["score"] == old["tasks"]["sample_pos"]["test"]["score"]
    supports = (own["sample_news"]["test"]["exact"]["support"] for own in (old["tasks"], scores))
    assert next(supports) - next(supports) == len(leaked.spans)


def test_a_nested_head_with_relations_gains_a_label_and_keeps_its_relations(quick, tmp_path):
    def moved(number):
        document = fix(f"Иван уехал в Тверь на {number} дней.", ("Иван", "PER"), ("Тверь", "LOC"))
        return Document(str(number), document.text, document.spans, [ner_mtl.Relation(*document.spans, "TO")])

    task = Task(list(map(moved, range(30))), head="nested", relations=True)
    first = ner_mtl.fit({"trips": task}, output=tmp_path / "a", options=quick | {"trainer.max_epochs": 2})
    run = ner_mtl.fit({"trips": FIXES[1:2]}, init=first.folder / "model", output=tmp_path / "b", options=QUICK)
    assert run.tagger.tasks["trips"].labels == ("LOC", "PER", "DRUG")
    before, after = (one.tagger(moved(99).text).relations for one in (first, run))
    assert [one.label for one in before] == [one.label for one in after] == ["TO"]
    assert "not shown, as it has only 6 spans" in str(first)


@pytest.mark.parametrize(
    ("tasks", "options", "message"),
    [
        ({"factru": FIXES, "mine": "sample_business"}, {"init": "shipped"}, "a run of their own"),
        ({"mine": FIXES}, {"init": "shipped", "corrections": True}, "one of its tasks"),
        ({"factru": FIXES}, {"corrections": True}, "needs an --init model"),
    ],
)
def test_mistakes_are_refused(tmp_path, tasks, options, message):
    with pytest.raises(ner_mtl.NerMtlError, match=message):
        ner_mtl.fit(tasks, output=tmp_path, options=options)


def test_a_model_has_a_card_with_no_path_in_it(sample_run):
    card = (sample_run / "model/README.md").read_text(encoding="utf-8")
    assert "sample_news (crf): LOC, ORG, PER" in card and "sample_pos, accuracy: dev " in card
    assert f"train: {len(ner_mtl.read_splits('sample_business')['train'])} texts" in card and "/" not in card


def test_corrections_with_only_a_new_label_leave_the_names_in_them(tmp_path, monkeypatch):
    monkeypatch.delenv("NER_MTL_DATA", raising=False)
    text = "Ольга Соколова купила аспирин в Твери."
    run = ner_mtl.fit({"factru": [fix(text, ("аспирин", "DRUG"))]}, init="shipped", output=tmp_path, options=QUICK)
    assert [one.label for one in run.tagger(text).entities] == ["PER", "DRUG", "LOC"]


def test_a_transformer_is_corrected_too(tiny_bert, tmp_path):
    options = {"threads": 1, "trainer.accelerator": "cpu", "trainer.max_steps": 10}
    first = ner_mtl.fit("sample_news", encoder=tiny_bert, output=tmp_path / "a", options=options)
    run = ner_mtl.fit({"sample_news": FIXES}, init=first.folder / "model", output=tmp_path / "b", options=options)
    assert "DRUG" in run.tagger.tasks["sample_news"].labels and run.metrics["corrections"]["sample_news"]["texts"] == 3
