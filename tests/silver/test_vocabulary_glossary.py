import csv

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ner_mtl import build_vocabulary
from ner_mtl.errors import NerMtlError
from ner_mtl.gazetteer.entries import Entry, other_names
from ner_mtl.gazetteer.glossary import read_vocabulary
from ner_mtl.recipes.silver.vocabulary.build import write_vocabulary
from ner_mtl.recipes.silver.vocabulary.options import VocabularyOptions

CLEAN = [Entry("Пётр I", "PER", ("Пётр Великий", "Пётр Алексеевич")), Entry("вира")]


def saved(folder, name, text):
    (path := folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "name,label,aliases\nПётр I,PER,Пётр Великий|Пётр Алексеевич\nвира,,\n"),
        (
            "a.CSV",
            "\ufeffСловарь;;\r\n;;\r\nТермин;Тип;Синонимы\r\n"
            " Пётр\xa0I ;PER;Пётр Великий, Пётр Алексеевич\r\nвира\r\n;;\r\n",
        ),
        (
            "a.csv",
            "sep=,\n№,Alias 1,Alias 2,TERM,Tag,Note\n"
            '1,Пётр Великий,Пётр Алексеевич,Пётр I,B-PER I-PER,"а\nб"\n2,,,вира,,',
        ),
        ("a.tsv", "name\tlabel\taliases\nПётр I\tPER\tПётр Великий\nвира\nПетр I\t\tПётр Алексеевич; Пётр Великий\n"),
        ("a.csv", "Термин,Тип сущности,Синонимы\nПётр I,PER,Пётр Великий|Пётр Алексеевич\nвира,,\n"),
        (
            "a.txt",
            "\ufeff# Словарь\r\n\r\nПётр I\tPER\tПётр Великий\tПётр Алексеевич\r\n  2. вира — штраф за убийство\r\n",
        ),
        ("a.txt", "Пётр I\tPER\tПётр Великий|Пётр Алексеевич\nвира — Штраф.\nвира: штраф\n"),
        ("a.txt", "Label\tName\tAliases\nPER\tПётр I\tПётр Великий; Пётр Алексеевич\n\tвира\t\n"),
        ("a.txt", "Пётр I\tPER\tПётр Великий; Пётр Алексеевич\n\tвира\n"),
        ("a.txt", "1.\tПётр I\tPER\tПётр Великий; Пётр Алексеевич\r\n2)\tвира\r\n•\tвира\r\n\uf0b7\tвира\r\n"),
        ("a.csv", "name;label;aliases\nПётр I;PER;Пётр Великий|Пётр Алексеевич\nвира;-;\nвира;—;\nвира;?;\n"),
    ],
)
def test_a_glossary_as_people_save_it(tmp_path, name, text):
    assert read_vocabulary(saved(tmp_path, name, text)) == CLEAN


def test_names_keep_their_own_punctuation(tmp_path):
    names = ["Пакт Молотова — Риббентропа", "1,2-дихлорэтан", "Слово и дело, государево", "США", "сша", "имя"]
    assert [entry.name for entry in read_vocabulary(saved(tmp_path, "a.txt", "\n".join(names)))] == names


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.txt", "а\nвира".encode("cp1251"), r"a.txt:1: this is not UTF-8"),
        ("a.csv", "вира,MISC\n", r"a.csv:1: found no header with a column named name"),
        ("a.csv", "вира,TERM\nПётр I,PER\n", r"a.csv: found no header"),
        ("a.csv", "вира;термин\nПётр I;человек\nтиун;термин\n", r"a.csv: found no header"),
        ("a.csv", "name,label\nКиров,PER\nкиров,LOC\n", r"a.csv:3: 'киров' is LOC here, and PER at .*a.csv:2"),
        ("a.csv", "name,label\n,PER\n", r"a.csv:2: this row has no name"),
        ("a.csv", "name,label\nвира,O\n", r"a.csv:2: 'O' cannot be a label"),
        ("a.txt", "вира\tштраф за убийство", r"a.txt:1: .* cannot be a label"),
        ("a.txt", "Вира. " + "Штраф. " * 50, r"a.txt:1: a name has at most 255"),
        ("a.txt", "вира,TERM\nПётр I,PER\n", r"a.txt:1: .*save it as .csv"),
        ("a.xlsx", b"PK", "save it as CSV"),
    ],
)
def test_a_bad_glossary_names_the_line(tmp_path, name, text, message):
    with pytest.raises(NerMtlError, match=message):
        read_vocabulary(saved(tmp_path, name, text))


def test_the_released_format_stays_readable(tmp_path):
    text = '\ufeffname,label,aliases,source,links\r\n\'+7,,"а, б |",title,3\r\nОка,LOC,Ока-река | р. Ока,link,0\r\n'
    entries = [Entry("+7", None, ("а, б",), "title", 3), Entry("Ока", "LOC", ("Ока-река", "р. Ока"), "link")]
    assert read_vocabulary(saved(tmp_path, "vocabulary.csv", text)) == entries


def test_any_entry_is_read_back_and_is_no_formula(tmp_path):
    names = st.text('яЯ1 ,;"=+-@#', min_size=1, max_size=6).map(lambda name: " ".join(name.split())).filter(bool)

    @settings(derandomize=True, deadline=None, database=None)
    @given(names, st.lists(names, max_size=3))
    def check(name, aliases):
        entries = [Entry(name, "PER", other_names(name, aliases), "link", 7)]
        write_vocabulary(path := tmp_path / "vocabulary.csv", entries)
        assert read_vocabulary(path) == entries
        rows = csv.reader(path.read_text("utf-8").splitlines())
        assert not any(cell.startswith(tuple("=+-@")) for row in rows for cell in row)

    check()


def test_an_edited_vocabulary_is_never_lost(tmp_path):
    options = VocabularyOptions(glossaries=[str(saved(tmp_path, "a.txt", "вира"))])
    for _ in range(2):
        assert build_vocabulary(options, tmp_path) == [Entry("вира")]
    assert not list(tmp_path.glob("*edited*"))
    for name in "тиун", "смерд":
        saved(tmp_path, "vocabulary.csv", f"name\n{name}\n")
        build_vocabulary(options, tmp_path)
    assert read_vocabulary(*sorted(tmp_path.glob("*edited*"))) == [Entry("тиун"), Entry("смерд")]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"glossaries": []}, "needs Wikipedia `categories`"),
        ({"dumps": ["a.xml"]}, "`dumps` applies to Wikipedia"),
        ({"depth": -1}, "depth must be at least 0"),
        ({"categories": ["А"], "wikidata_classes": {"PER": "Q5"}}, "as in Q5: PER"),
        ({"categories": ["А"], "wikidata_classes": {"Q5": "o"}}, "as in Q5: PER"),
        ({"categories": ["А|Б"]}, "cannot be the name of a category"),
        ({}, "the vocabulary is empty"),
    ],
)
def test_options_that_cannot_work_are_refused(tmp_path, changes, message):
    options = VocabularyOptions(**{"glossaries": [str(saved(tmp_path, "a.txt", "\n"))], **changes})
    with pytest.raises(NerMtlError, match=message):
        build_vocabulary(options, tmp_path)


def test_the_stage_neither_reads_its_result_nor_replaces_a_users_file(tmp_path):
    for glossary in saved(tmp_path, "vocabulary.csv", "name,note\nвира,штраф\n"), tmp_path:
        with pytest.raises(NerMtlError, match="that this run writes"):
            build_vocabulary(VocabularyOptions([str(glossary)]), tmp_path)
    own = saved(tmp_path, "summaries.jsonl", '{"text": "Вира."}')
    with pytest.raises(NerMtlError, match=r"summaries\.jsonl: is in the way"):
        build_vocabulary(VocabularyOptions([str(saved(tmp_path, "a.txt", "вира"))]), tmp_path)
    assert "Вира" in own.read_text("utf-8") and "штраф" in (tmp_path / "vocabulary.csv").read_text("utf-8")


def test_paths_may_start_at_home(tmp_path, monkeypatch):
    for name in "HOME", "USERPROFILE":
        monkeypatch.setenv(name, str(tmp_path))
    saved(tmp_path, "a.txt", "вира")
    assert build_vocabulary(VocabularyOptions(["~/a.txt"]), tmp_path / "out") == [Entry("вира")]
