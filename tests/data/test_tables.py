"""Tables, encodings and files of other kinds, as `tag` reads them."""

import csv
import io
import random
from pathlib import Path

import pytest

from ner_mtl import InputError, NerMtlError, TextOptions
from ner_mtl.data.raw_text import RecordReader

CASES = Path(__file__).parents[1] / "cases/files"


def texts(path, **options):
    return [record.text for record in RecordReader([path], TextOptions(**options)).read()]


def test_a_chat_is_refused_with_its_columns_and_read_by_name():
    with pytest.raises(InputError, match=r"chat.csv:1: .*the columns are id, type, message\. .*--field"):
        texts(CASES / "chat.csv")
    assert texts(CASES / "chat.csv", field="message")[::2] == ["Иван Петров приехал в Москву.", "Анна Белова в Твери."]


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        ("user;type;message\n\nivan;text;Привет\n", "user, type, message"),
        (",type,message\nа,text,Привет\n", ", type, message"),
        ("Чат\n\nuser\ttype\tmessage\nivan\ttext\tПривет\n", "user, type, message"),
        ("id,Продажи 2024,type\n1,5,text\n", "id, Продажи 2024, type"),
        ("1,text,Иван приехал в Москву\n2,photo,Анна\n", "1, text, Иван"),
        ("id;message\nа;вот, текст, тут\n", "id, message"),
        ('id,the message\n1,"Привет\n\ntext\nпока"\n', "id, the message"),
        ("type\nphoto\ntext\n", "type"),
    ],
)
def test_a_row_of_data_is_never_the_header(write, content, columns):
    with pytest.raises(InputError, match=f"the columns are {columns}"):
        texts(write("a.csv", content))


@pytest.mark.parametrize(
    ("content", "skipped"),
    [
        ("sep=;\r\nid;text\r\n1;раз, два\r\n2;три\r\n", 0),
        ("sep=^\nid^text\n1^раз, два\n2^три\n", 0),
        ("id|text\n1|раз, два\n2|три\n", 0),
        ('id;"Дата\nзаписи";text\n1;;раз, два\n2;;три\n', 0),
        ("id;text\n1;раз, два\nid;text\n2;три\n", 1),
        ("Отчёт;;\nАвтор;Иван;\n;;\nid;kind;text\n1;a;раз, два\n;;\n2;b;три\n", 2),
        ("Выгружено:;01.02.2024\nid;text\n1;раз, два\n2;три\n", 1),
        ("# exported, by hand\ntext\nраз, два\nтри\n", 1),
    ],
)
def test_forms_of_a_table(write, caplog, content, skipped):
    assert texts(write("a.csv", content)) == ["раз, два", "три"]
    assert [message[-1] for message in caplog.messages] == [str(skipped)] * bool(skipped)


def test_a_stray_quote_swallows_no_rows():
    assert texts(CASES / "stray-quote.tsv") == [
        '"Мы договорились, сказал Иван Петров.',
        "Ольга Соколова живёт в Вологде.",
        'Он работает в ООО Ромашка"',
        "Анна Белова в Твери.",
    ]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('text\tid\n"раз\ta\n5 лет\tb\n\nтри"\tc\n', ['"раз', "5 лет", 'три"']),
        ('id\ttext\na\t"раз\nb\tдва\n', ['"раз', "два"]),
        ('id\ttext\na\t"раз\nb\tООО "Заря" тут\nc\t"три\n', ['"раз', 'ООО "Заря" тут', '"три']),
        ('id\ttext\tnote\n1\t"раз\tдва"\n', ['"раз']),
        ('id\ttext\tnote\n1\t"раз\tx\n2\tдва\n3\tтри\ty"\n', ['"раз', "два", "три"]),
        ('id;text\n1;"раз\n2;два\n3;три"\n4;всё\n', ['"раз', "два", 'три"', "всё"]),
        # These quotes are real.
        ('id\ttext\n1\t"раз\n\tдва"\n', ["раз\n\tдва"]),
        ('id,text\n1,"цена\n2,5 рубля"\n2,три\n', ["цена\n2,5 рубля", "три"]),
    ],
)
def test_stray_and_real_quotes(write, content, expected):
    assert texts(write("a.tsv", content)) == expected


def test_rows_that_sound_quoting_joins_are_pointed_out(write, caplog):
    assert len(texts(write("a.csv", 'id,text\n10,"раз\n25,два"\n'))) == 1
    assert "a.csv:2: quotes join 2 lines" in caplog.text


@pytest.mark.parametrize("separator", ",;\t")
def test_what_a_csv_writer_writes_reads_back(write, separator):
    rng = random.Random(0)
    pieces = ["Иван", " ", '"', "\n", "\r\n", ",", ";", "text", "7", "|"]
    wanted = ["я" + "".join(rng.choices(pieces, k=rng.randrange(8))) for _ in range(2000)]
    csv.writer(table := io.StringIO(), delimiter=separator).writerows([("id", "text"), *enumerate(wanted)])
    assert texts(write("a.csv", table.getvalue())) == wanted


@pytest.mark.parametrize("encoding", ["cp1251", "KOI8-R", "utf-16", "utf-16-be", "utf-32", "utf-8-sig"])
def test_an_encoding_is_named_and_never_guessed(write, encoding):
    path = write("a.csv", "id;текст\r\n1;Пётр\r\n2;Тверь\r\n".encode(encoding))
    assert texts(path, encoding=encoding) == ["Пётр", "Тверь"]
    with pytest.raises(InputError, match="--encoding"):
        texts(path, encoding="cp1251" if encoding == "utf-8-sig" else "utf-8")


@pytest.mark.parametrize("encoding", ["win1251", "zip", "", "a\0"])
def test_an_unknown_encoding(encoding):
    with pytest.raises(NerMtlError, match="unknown encoding"):
        TextOptions(encoding=encoding)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", b"ok\r" * 30_000 + "Пётр".encode("cp1251"), "a.txt:30001: this is not UTF-8.*--encoding.*cp1251"),
        ("a.txt", "Пётр".encode()[:-1], "a.txt:1: this is not UTF-8"),
        ("a.txt", "Иван".encode("utf-16-le"), "NUL.*--encoding utf-16-le"),
        ("a.jsonl", '{"text": "Ivan"}'.encode("utf-16-be"), "NUL"),
        ("a.txt", rb"{\rtf1\ansi \'c8}", "RTF"),
        ("a.pdf", b"%PDF-1.7\n", "PDF"),
        ("a.docx", b"PK\3\4\x14\0", "Word"),
        ("a.XLSX", b"PK\3\4\x14\0", "Excel"),
        ("a.odt", b"PK\3\4\x14\0", "OpenDocument"),
        ("a.csv", b"PK\3\4\x14\0", "zip archive or an Office"),
        ("a.doc", bytes.fromhex("d0cf11e0a1b11ae1"), "Microsoft Office"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_of_another_kind_is_named(write, name, content, message):
    with pytest.raises(InputError, match=message):
        texts(path := write(f"in/{name}", content))
    with pytest.raises(InputError, match=message):
        texts(path.parent)


def test_paragraphs(write):
    path = write("a.txt", "\n\nИван\r\nПетров.\r\n \r\n\r\nТверь\n")
    found = [(record.text, record.line) for record in RecordReader([path], TextOptions("paragraphs")).read()]
    assert found == [("Иван\r\nПетров.", 3), ("Тверь", 7)]
