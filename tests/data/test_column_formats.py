import bz2

import pytest

from ner_mtl import read_corpus
from ner_mtl.data.corpus import kind_of
from ner_mtl.errors import InputError

WORDS = ["Анна", "Белова", "Олегу", "в", "Твери"]
ENTITIES = [("Анна Белова", "PER"), ("Олегу", "PER"), ("Твери", "LOC")]
IOB2 = "B-PER I-PER B-PER O B-LOC"


def rows(pattern, tags=IOB2):
    return "".join(pattern.format(*row, n=n) for n, row in enumerate(zip(WORDS, tags.split(), strict=True), 1))


@pytest.mark.parametrize(
    "tags",
    [
        IOB2,
        "I-PER I-PER B-PER O I-LOC",
        "B-PER E-PER S-PER O S-LOC",
        "B-PER L-PER U-PER O U-LOC",
        "b_PER i_PER b_PER o b_LOC",
    ],
)
def test_tag_schemes_agree(write, labelled, tags):
    assert labelled(read_corpus(write("a.conll", rows("{}\t{}\n", tags)))) == ENTITIES


@pytest.mark.parametrize(
    "content",
    [
        rows("{} {}\n"),
        "\ufeff" + rows("{}\t{}\r\n"),
        rows("{}\t{}\r"),
        rows("{} X B-NP {}  \n"),
        rows("{n}\t{}\t{}\n"),
        rows("{1}\t{0}\n"),
        rows("{}\t{}\tchecked\n"),
        rows('"{}"\t"{}"\n'),
        "Word;Tag\n" + rows("{};{}\n") + ";\n",
        rows("{},{}\n"),
        "# sent_id = 1\n# a note here\n" + rows("{}\t{}\n") + "\n\n",
        "-DOCSTART- -X- O\n\n" + rows("{} -X- _ {}\n"),
        "\n" + rows("{}|S|{} ").strip() + "\n",
    ],
)
def test_layouts_agree(write, labelled, content):
    (document,) = read_corpus(write("a.txt", content))
    assert (document.text, labelled([document])) == (" ".join(WORDS), ENTITIES)


def test_io_tags_are_entities_and_others_word_labels(write, labelled):
    assert labelled(read_corpus(write("a.txt", rows("{} {}\n", "PER PER O O LOC")))) == ENTITIES[::2]
    assert kind_of(read_corpus(write("b.txt", rows("{} {}\n", "PROPN PROPN PROPN ADP PROPN")))) == "words"


def test_awkward_tokens_survive(write):
    (document,) = read_corpus(write("a.conll", '#\tO\n""""\tO\n"\tO\n10 000\tB-SUM\n \tO\n,\tO\n'))
    assert document.text == '# " " 10 000,'


def test_sentences_are_documents_unless_documents_are_marked(write):
    sentences = "Тверь B-LOC\n\nТула I-LOC\n\n"
    assert [each.text for each in read_corpus(write("a.conll", sentences))] == ["Тверь", "Тула"]
    marked = read_corpus(write("b.conll", f"-DOCSTART- O\n\n{sentences}" * 2))
    assert [(each.text, len(each.spans), len(each.sentences)) for each in marked] == [("Тверь\nТула", 2, 2)] * 2


def test_compressed_wikiner_has_an_article_a_document(write):
    content = "\nТверь|S|I-LOC\nТула|S|I-LOC\n\n||PUNCT|O Омск|S|I-LOC\n"
    documents = read_corpus(write("aij-wikiner-ru-wp3.bz2", bz2.compress(content.encode())))
    assert [each.text for each in documents] == ["Тверь\nТула", "| Омск"]


def conllu(*words):
    return "".join(f"{number}\t{word}\t_\t{tag}\t_\t_\t_\t_\t_\t{misc}\n" for number, word, tag, misc in words)


@pytest.mark.parametrize("name", ["a.conllu", "a.txt"])
def test_conllu(write, labelled, name):
    words = ("1-2", "Идётснег", "_", "_"), (1, "Идёт", "VERB", "_"), (2, "снег", "NOUN", "SpaceAfter=No")
    content = "# text = …\n" + conllu(*words, ("2.1", "_", "_", "_"), (3, "!", "PUNCT", "_"))
    (document,) = read_corpus(write(name, content))
    assert document.text == "Идёт снег!"
    assert labelled([document]) == [("Идёт", "VERB"), ("снег", "NOUN"), ("!", "PUNCT")]


@pytest.mark.parametrize(("separator", "gap"), [("\t", "\n"), ("\t", ""), (";", ";;;\n"), (",", "\n")])
def test_kaggle(write, labelled, separator, gap):
    content = f'Id|Num|Word|Prediction\n0|1|Да|PART#_\n1|2|","|PUNCT#_\n{gap}2|1|Снег|NOUN#Case=Nom\n3|2|" "|X#_\n'
    documents = read_corpus(write("train.csv", content.replace("|", separator)))
    assert len(documents) == 2
    assert labelled(documents) == [("Да", "PART"), (",", "PUNCT"), ("Снег", "NOUN")]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.conll", "в O\nТвери\nи O\n", "a.conll:2: expected 2 CoNLL columns"),
        ("a.conll", "в O\nТвери B-LOC\nТуле LOC\n", "a.conll:3: the tag 'LOC'"),
        ("a.conll", b"in O\n" + "Тверь B-LOC\n".encode("cp1251"), "a.conll:2: this is not UTF-8"),
        ("a.conll", "", "holds no documents"),
        ("a.tsv", "0\t1\tИдёт\n1\t2\tмокрый\n2\t3\tснег\n", "found no column of words followed by"),
        ("a.conllu", conllu((1, "Да", "_", "_")), "a.conllu:1: .* no part of speech"),
        ("a.conllu", "1\tДа\tPART\n", "a.conllu:1: expected the 10"),
        ("a.csv", "0\t1\tДа\tPART#_\n1\t2\tнет\n", "a.csv:2: expected an index"),
        ("a.txt", "в|PR|O\nТвери|I-LOC\n", "a.txt:2: expected token"),
    ],
)
def test_errors_name_the_line(write, name, content, message):
    with pytest.raises(InputError, match=message):
        read_corpus(write(name, content))
