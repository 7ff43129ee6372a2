import json
import pickle

import pytest

import ner_mtl
from ner_mtl.cli.main import main

GLOSSARY = """Название;Тип;ID;Синонимы
Сбербанк;Клиент;c1;Сбер
Белов;PER;p1;
Белова;PER;p2;
Иван Смирнов;PER;p3;
Иван Смирнов;PER;p4;
Магнит;ORG;c2;
синий трактор;PRODUCT;;
Вологда;;g1;
Тверь;О;;
"""


@pytest.fixture(scope="module")
def glossary(tmp_path_factory):
    path = tmp_path_factory.mktemp("names") / "known.csv"
    path.write_text(GLOSSARY, encoding="utf-8-sig", newline="\r\n")
    return path


@pytest.fixture(scope="module")
def tagger(glossary):
    return ner_mtl.load(names=glossary)


def found(doc):
    return [(entity.text, entity.label, entity.id, entity.normal) for entity in doc.entities]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Он пошёл в Сбер.", [("Сбер", "Клиент", "c1", "Сбербанк")]),
        ("кредит от сбербанка", [("сбербанка", "Клиент", "c1", "Сбербанк")]),
        ("Мы играли с синими тракторами.", [("синими тракторами", "PRODUCT", None, "синий трактор")]),
        ("Мы играли с <b>синим</b> трак-\nтором.", [("синим</b> трак-\nтором", "PRODUCT", None, "синий трактор")]),
        ("Он живёт в Вологде.", [("Вологде", "LOC", "g1", "Вологда")]),
        ("Он уехал из Твери в Казань.", [("Казань", "LOC", None, "Казань")]),
        ("Это письмо к Белову.", [("Белову", "PER", "p1", "Белов")]),
        ("Он женился на Беловой.", [("Беловой", "PER", "p2", "Белова")]),
        ("Звонили Ивану Смирнову.", [("Ивану Смирнову", "PER", None, "Иван Смирнов")]),
        ("Хлеб куплен в Магните.", [("Магните", "ORG", "c2", "Магнит")]),
        ("На холодильнике висит магнит.", []),
    ],
)
def test_an_entry_wins_in_any_form_and_gives_its_id_and_normal_form(tagger, text, expected):
    doc = tagger(text)
    assert found(doc) == found(pickle.loads(pickle.dumps(doc))) == expected


def test_a_name_takes_the_place_of_a_longer_span_and_a_phrase_to_ignore_does_not():
    text = "Это заявила Ольга Соколова."
    assert [one.text for one in ner_mtl.load(names={"Соколова": ("STAFF", 7)})(text).entities] == ["Соколова"]
    assert [one.text for one in ner_mtl.load(names={"Соколова": "O"})(text).entities] == ["Ольга Соколова"]


def test_bulk_workers_candidates_and_further_tasks_agree(tagger):
    texts = ["Сбер", "", "Из Твери в Вологду. " * 6000, "Это письмо к Белову."]
    expected = [found(tagger(text)) for text in texts]
    assert len(expected[2]) == 6000
    assert list(map(found, tagger.pipe(texts))) == list(map(found, tagger.pipe(texts, workers=2))) == expected
    assert found(tagger(texts[3], threshold=0.5)) == expected[3]
    assert tagger("Сбер", ["factru", "pos"]).layers["pos"] == ner_mtl.load(task="pos")("Сбер").entities


def test_the_command_writes_ids_and_reads_a_glossary_from_excel(tmp_path, tagger):
    (names := tmp_path / "known.csv").write_text(GLOSSARY, encoding="cp1251")
    (texts := tmp_path / "in.txt").write_text("Сбер открылся в Казани.", encoding="utf-8")
    command = ["tag", str(texts), f"--names={names}", f"--output={tmp_path / 'out.jsonl'}"]
    with pytest.raises(SystemExit, match=r"known\.csv:1: .*--names-encoding"):
        main(command)
    main([*command, "--names-encoding=cp1251"])
    assert [one.get("id") for one in json.loads((tmp_path / "out.jsonl").read_bytes())["entities"]] == ["c1", None]
    assert list(tagger("Сбер").to_document().span_meta.values()) == [{"id": "c1"}]


def test_a_saved_spacy_pipeline_carries_its_names(tmp_path):
    import spacy

    (names := tmp_path / "known.csv").write_text(GLOSSARY, encoding="utf-8")
    nlp = spacy.blank("ru")
    nlp.add_pipe("ner_mtl", config={"names": str(names)})
    nlp.to_disk(tmp_path / "nlp")
    names.unlink()
    (entity,) = spacy.load(tmp_path / "nlp")("Он пошёл в Сбер.").ents
    assert (entity.label_, entity.kb_id_, entity._.ner_mtl_normal) == ("Клиент", "c1", "Сбербанк")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"names": {}}, "empty"),
        ({"names": "gone.csv"}, "gone.csv"),
        ({"names": {"ORG": ["Сбер", "ВТБ"]}}, "maps to a label"),
        ({"names": {"Сбер": 5}}, "maps to a label"),
        ({"names": {"Сбер": "ORG"}, "task": "pos"}, "labels every word"),
    ],
)
def test_mistakes_are_refused(options, message):
    with pytest.raises(ner_mtl.NerMtlError, match=message):
        ner_mtl.load(**options)


@pytest.mark.parametrize("name", ["H&M", "1С", "3M", "7up"])
def test_a_brand_of_letters_and_digits_is_found(name):
    tagger = ner_mtl.load(names={name: ("BRAND", "b"), "Мы": "BOOK"})
    assert found(tagger(f"Мы купили {name} вчера.")) == [(name, "BRAND", "b", name)]


@pytest.mark.parametrize("form", ["text", "html", "conll"])
def test_every_output_shows_a_label_that_only_the_names_have(tmp_path, tagger, form):
    (texts := tmp_path / "in.txt").write_text("Сбер в Казани", encoding="utf-8")
    ner_mtl.tag_files(texts, tmp_path / "out", tagger, to=form)
    assert "Клиент" in (tmp_path / "out").read_text(encoding="utf-8")


def test_the_glossary_is_not_written_over_and_an_unread_column_is_named(tmp_path, caplog):
    (names := tmp_path / "known.csv").write_text("name,раздел\nСбер,O\n", encoding="utf-8")
    (texts := tmp_path / "in.txt").write_text("Сбер", encoding="utf-8")
    with pytest.raises(ner_mtl.InputError, match="also the output"):
        ner_mtl.tag_files(texts, names, ner_mtl.load(names=names), to="jsonl")
    assert "'раздел' is not read" in caplog.text


@pytest.mark.parametrize(
    ("name", "form"), [("Ксарелта", "Ксарелтой"), ("Шмыгайлов", "Шмыгайловым"), ("Квирк", "Квирке")]
)
def test_a_name_that_the_dictionary_lacks_is_found_in_its_cases(name, form):
    assert found(ner_mtl.load(names={name: "X"})(f"Речь про {form}.")) == [(form, "X", None, name)]
