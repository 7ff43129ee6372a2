import json

import pytest

import ner_mtl

NESTED = "1\tМосковский\tB-ORG\tB-LOC\n2\tуниверситет\tI-ORG\tO\n3\tнанял\tO\tO\n4\tАнну\tB-PER\tO\n"
OUTER = [("Московский университет", "ORG"), ("Анну", "PER")]
PLAIN = [("Анна", "PER"), ("Твери", "LOC")]


def read(tmp_path, name, text, **options):
    (path := tmp_path / name).write_text(text, encoding="utf-8")
    (document,) = ner_mtl.read_corpus(path, **options)
    return [(document.text[span.start : span.end], span.label) for span in document.spans]


@pytest.mark.parametrize(
    ("name", "text", "options", "expected"),
    [
        ("a.conll", NESTED, {}, OUTER),
        ("a.conll", "Анна X B-X I-PER\nв X B-X O\nТвери X B-X I-LOC\n", {}, PLAIN),
        ("a.conll", NESTED, {"tokens": "2", "tags": "3"}, OUTER),
        ("a.conll", "Анна\tB-PER\tB-NP\nживёт\tO\tB-VP\nв\tO\tB-PP\nТвери\tB-LOC\tB-NP\n", {}, PLAIN),
        ("a.conll", "# global.columns = LEMMA FORM NER\nанна\tАнна\tB-PER\nв\tв\tO\nтверь\tТвери\tB-LOC\n", {}, PLAIN),
        *[("a.csv", f"Word;Tag\nАнна;PER\nживёт;{o}\nв;{o}\nТвери;LOC\n", {}, PLAIN) for o in ("", "_", "О")],
    ],
)
def test_columns_and_tags(tmp_path, name, text, options, expected):
    assert read(tmp_path, name, text, **options) == expected


def test_unrelated_tag_columns_are_refused(tmp_path):
    with pytest.raises(ner_mtl.InputError, match="choose one with --tags"):
        read(tmp_path, "a.conll", "Анна\tB-PER\tO\nпьёт\tO\tO\nаспирин\tO\tB-DRUG\n")


def test_offsets_that_fit_in_two_ways_are_said_to(tmp_path, caplog):
    record = json.dumps({"text": "Ура 🎉🎉🎉🎉🎉 Анна Вера пришли", "entities": [[15, 19, "PER"]]})
    assert read(tmp_path, "a.jsonl", record) == [("Вера", "PER")] and "fit UTF-16 units too" in caplog.text


def test_utf8_is_not_read_as_cp1251(tmp_path):
    with pytest.raises(ner_mtl.InputError, match="but UTF-8"):
        read(tmp_path, "a.conll", "Анна\tB-PER\n", encoding="cp1251")


def test_a_page_is_one_text_and_a_footnote_is_no_part_of_a_name(tmp_path):
    page = "<script>\nМосква\n</script><p>Компанию Газпром<sup>1</sup> посетил Герман\nГреф.</p>"
    (path := tmp_path / "page.html").write_text(page, encoding="utf-8")
    ner_mtl.tag_files(path, tmp_path / "out.jsonl", "shipped")
    assert [one["text"] for one in json.loads((tmp_path / "out.jsonl").read_bytes())["entities"]] == [
        "Газпром",
        "Герман\nГреф",
    ]


def test_a_label_studio_task_with_two_labelled_texts_names_the_options(tmp_path):
    results = [
        {"type": "labels", "from_name": tag, "to_name": text, "value": {"start": 0, "end": 4, "labels": [label]}}
        for tag, text, label in [("a", "title", "PER"), ("b", "text", "LOC")]
    ]
    task = json.dumps([{"data": {"title": "Анна дома", "text": "Омск рядом"}, "annotations": [{"result": results}]}])
    with pytest.raises(ner_mtl.InputError, match="--spans from 'a', 'b'"):
        read(tmp_path, "a.json", task)
    assert read(tmp_path, "a.json", task, field="title", spans="a") == [("Анна", "PER")]


def test_wikiner_is_read_by_its_entities_and_not_its_filler_column(real_data):
    labels = {span.label for document in ner_mtl.read_splits("wikiner")["dev"] for span in document.spans}
    assert labels == {"PER", "ORG", "LOC", "MISC"}
