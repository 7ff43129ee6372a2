import json
import unicodedata
import zipfile

import pytest

from ner_mtl import read_corpus
from ner_mtl.document import Relation, Span
from ner_mtl.errors import InputError

TEXT = "Анна живёт в Твери."
ANNA, TVER = Span(0, 4, "PER"), Span(13, 18, "LOC")
RELATION = Relation(ANNA, TVER, "LIVES_IN")
OBJECTS = [{"start": 0, "end": 4, "label": "PER"}, {"start": 13, "end": 18, "label": "LOC"}]


def test_brat_keeps_nesting_fragments_and_relations(write):
    write("a.txt", TEXT)
    lines = [
        "T1\tPER 0 5\tАнна ",
        "T2\tLOC 13 18\tТвери",
        "T3\tLOC 13 18\tТвери",
        "T4\tFACT 0 4;13 18\tАнна Твери",
        "R1\tLIVES_IN Arg1:T1 Arg2:T3\t",
        "E1\tLiving:T4 Place2:T2 ",
        "R2\tABOUT x:T1 y:E1",
        "#1\tAnnotatorNotes T1\tзаметка",
    ]
    (document,) = read_corpus(write("a.ann", "\r\n".join(lines)))
    assert document.spans == [ANNA, Span(0, 18, "FACT", ((0, 4), (13, 18))), TVER]
    fact = document.spans[1]
    assert set(document.relations) == {RELATION, Relation(ANNA, fact, "ABOUT"), Relation(fact, TVER, "Place")}


@pytest.mark.parametrize(
    ("text", "start"),
    [
        ("Да.\r\nТверь", 5),
        ("Да.\r\nТверь", 4),
        ("Да.\nТверь", 5),
        ("\ufeffДа. Тверь", 4),
        ("\ufeffДа. Тверь", 5),
        ("😀😀 Тверь", 3),
        ("😀😀 Тверь", 5),
        (unicodedata.normalize("NFD", "Ёй, Тверь"), 4),
    ],
)
def test_quotes_tell_how_offsets_were_counted(write, labelled, text, start):
    write("a.txt", text)
    documents = read_corpus(write("a.ann", f"T1\tLOC {start} {start + 5}\tТверь\n"))
    assert documents[0].text == text.removeprefix("\ufeff")
    assert labelled(documents) == [("Тверь", "LOC")]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("T1\tPER 5 9\tАнна", "a.ann:1: the offsets of 'Анна' point at 'живё'"),
        ("T1\tPER 0 99", "a.ann:1: the span 0-99 does not fit"),
        ("T1\tPER 0 4\tАнна\nT2\tLOC x y\tТвери", "a.ann:2: expected a brat line"),
        ("T1\tPER 0 4\tАнна\nT1\tLOC 13 18\tТвери", "a.ann:2: T1 is the id of two"),
        ("T1\tPER 0 4\tАнна\nR1\tX Arg1:T1 Arg2:T9", "a.ann:2: the relation names T9"),
    ],
)
def test_brat_errors(write, lines, message):
    write("a.txt", TEXT)
    with pytest.raises(InputError, match=message):
        read_corpus(write("a.ann", lines))


def studio_task(text, *annotations):
    return {"id": 7, "data": {"sentence": text}, "annotations": list(annotations)}


def studio_span(name, start, end, label, text):
    return {"id": name, "type": "labels", "value": {"start": start, "end": end, "labels": [label], "text": text}}


STUDIO_RESULT = [
    studio_span("a", 0, 4, "PER", "Анна"),
    studio_span("b", 13, 18, "LOC", "Твери"),
    {"type": "choices", "value": {"choices": ["news"]}},
    {"type": "relation", "from_id": "b", "to_id": "a", "direction": "left", "labels": ["LIVES_IN"]},
]
DOCCANO = [
    {"id": 5, "label": "PER", "start_offset": 0, "end_offset": 4},
    {"id": 0, "label": "LOC", "start_offset": 13, "end_offset": 18},
]
PRODIGY_RELATION = {"head": 0, "child": 3, "head_span": OBJECTS[0], "child_span": OBJECTS[1], "label": "LIVES_IN"}


@pytest.mark.parametrize("layout", ["lines", "array", "indented"])
@pytest.mark.parametrize(
    ("record", "relations"),
    [
        ({"text": TEXT, "entities": [each | {"score": 0.9} for each in OBJECTS], "label": "news"}, []),
        ({"Text": TEXT, "ents": OBJECTS}, []),
        ([TEXT, {"entities": [[0, 4, "PER"], [13, 18, "LOC"]]}], []),
        ({"data": TEXT, "label": [[0, 4, "PER"], [13, 18, "LOC"]]}, []),
        ({"text": TEXT, "label": [each["value"] for each in STUDIO_RESULT[:2]]}, []),
        ({"text": TEXT, "spans": OBJECTS, "relations": [PRODIGY_RELATION], "answer": "accept"}, [RELATION]),
        (
            {"text": TEXT, "entities": DOCCANO, "relations": [{"from_id": 5, "to_id": 0, "type": "LIVES_IN"}]},
            [RELATION],
        ),
        (studio_task(TEXT, {"result": []}, {"result": STUDIO_RESULT}, {"was_cancelled": True}), [RELATION]),
    ],
)
def test_json_shapes(write, record, relations, layout):
    content = json.dumps(record if layout == "lines" else [record], indent=1 if layout == "indented" else None)
    (document,) = read_corpus(write("a.json", content))
    assert (document.text, document.spans, document.relations) == (TEXT, [ANNA, TVER], relations)


@pytest.mark.parametrize("start", [2, 3])
def test_label_studio_offsets_after_an_emoji(write, labelled, start):
    task = studio_task("😀 Анна тут", {"result": [studio_span("a", start, start + 4, "PER", "Анна")]})
    assert labelled(read_corpus(write("a.json", json.dumps([task])))) == [("Анна", "PER")]


def test_unlabelled_texts_are_not_taught_as_empty(write, caplog):
    records = [studio_task("Олег"), {"text": "Пётр", "answer": "reject"}, {"text": TEXT, "spans": OBJECTS}]
    assert [each.text for each in read_corpus(write("a.json", json.dumps(records)))] == [TEXT]
    assert "rejected: 2" in caplog.text


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"text": "a", ', "broken JSON"),
        ('{"title": "a"}', "no text here"),
        ('{"text": "a", "entities": [[0, 5, "X"]]}', "the span 0-5 does not fit"),
        ('{"text": "a", "entities": [[0, 0.5, "X"]]}', "a span needs a start and an end"),
        ('{"text": "a", "entities": [{"start": 0, "end": 1}]}', "found no label .*'start', 'end'.*--label"),
    ],
)
def test_json_errors(write, line, message):
    with pytest.raises(InputError, match=f"a.jsonl:3: {message}"):
        read_corpus(write("a.jsonl", f'{{"text": "a"}}\n\n{line}\n'))


def test_original_persons_zip(tmp_path, labelled):
    markup = "\ufeff<markup><entry><id>1</id><offset>7</offset><length>4</length></entry></markup>"
    with zipfile.ZipFile(tmp_path / "p.zip", "w") as archive:
        archive.writestr("Persons-1000/collection/001/anno.markup.xml", markup)
        archive.writestr("Persons-1000/collection/001/text.txt", f"Да.\r\n\r\n{TEXT}".encode("cp1251"))
        archive.writestr("__MACOSX/Persons-1000/._junk", b"\xff")
    assert labelled(read_corpus(tmp_path / "p.zip")) == [("Анна", "PER")]


@pytest.mark.parametrize(
    ("text", "objects", "expected"),
    [
        ("партия «Заря»", ["Org org_descr:партия org_name:Заря"], [("Заря", "ORG")]),
        ("ГУП «Заря»", ["Org org_descr:ГУП org_name:Заря"], [("ГУП «Заря»", "ORG")]),
        ("мэрия Твери", ["Org org_descr:мэрия loc_name:Твери"], [("мэрия Твери", "ORG")]),
        ("отдел МИД", ["Org org_descr:отдел org_name:МИД", "Org org_name:МИД"], [("отдел МИД", "ORG"), ("МИД", "ORG")]),
        ("Тверская область", ["LocOrg loc_name:Тверская loc_descr:область"], [("Тверская область", "LOC")]),
        ("города Тверь и Тула", ["Location loc_descr:города loc_name:Тула"], [("Тула", "LOC")]),
        ("партия Заря", ["Org org_descr:партия", "Project prj_name:Заря"], []),
    ],
)
def test_factru_objects_become_spans(write, labelled, text, objects, expected):
    parts = {part: part.split(":") for line in objects for part in line.split()[1:]}
    write("book_1.txt", text)
    write(
        "book_1.spans", "".join(f"{n} {kind} {text.index(word)} {len(word)} # \n" for n, (kind, word) in parts.items())
    )
    assert labelled(read_corpus(write("book_1.objects", "".join(f"1 {line} # note\n" for line in objects)))) == expected
