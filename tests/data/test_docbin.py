import pytest
import spacy
from spacy.tokens import Doc, DocBin
from spacy.training import Corpus
from spacy.training.converters import conll_ner_to_docs, conllu_to_docs

from ner_mtl import from_docbin, to_docbin, write_corpus
from ner_mtl.data.corpus import kind_of
from ner_mtl.document import Document, Relation, Span
from ner_mtl.errors import InputError

BANK, TVER, ZARYA = Span(0, 10, "ORG"), Span(5, 10, "LOC"), Span(24, 28, "ORG")
RELATIONS = [Relation(BANK, TVER, "IN"), Relation(BANK, ZARYA, "OWNS")]
DOCUMENT = Document("a", "Банк Твери растёт.\nА ОАОЗаря там", [BANK, TVER, ZARYA], RELATIONS, unknown=[(29, 32)])


@pytest.fixture(scope="module")
def nlp():
    return spacy.blank("ru")


def read(*docs, **options):
    """Through a DocBin with spaCy's default settings."""
    return from_docbin(DocBin().from_bytes(DocBin(docs=docs).to_bytes()), **options)


def test_spacy_trains_on_what_we_write(nlp, tmp_path):
    write_corpus([DOCUMENT], tmp_path / "train.spacy", "spacy")
    (example,) = Corpus(tmp_path / "train.spacy")(nlp)
    doc = example.reference
    assert doc.text == DOCUMENT.text
    assert [ent.text for ent in doc.ents] == ["Банк Твери", "Заря"]
    assert [span.text for span in doc.spans["sc"]] == ["Банк Твери", "Твери", "Заря"]
    assert [sentence[0].text for sentence in doc.sents] == ["Банк", "А"]
    tags = example.get_aligned_ner()
    assert (tags[:3], tags[-1]) == (["B-ORG", "L-ORG", "O"], None)


def test_missing_annotation_is_unknown(nlp):
    partly, unlabelled, empty = map(nlp.make_doc, ["Анна  и её Тверь тут", "Ни слова", "Нет имён"])
    partly.set_ents([partly.char_span(0, 4, "PER")], outside=[partly[2:3]], blocked=[partly[5:]], default="missing")
    empty.ents = []
    documents = read(partly, unlabelled, empty)
    assert [list(document.unknown) for document in documents] == [[(8, 16)], [(0, 8)], []]
    assert (documents[0].spans, documents[0].sentences) == ([Span(0, 4, "PER")], None)
    with pytest.raises(InputError, match="has no entities"):
        read(unlabelled)


def test_what_spacy_convert_writes(labelled):
    (document,) = read(*conll_ner_to_docs("Анна B-PER\nтут O\n\nТверь B-LOC\n", no_print=True))
    assert labelled([document]) == [("Анна", "PER"), ("Тверь", "LOC")]
    assert list(map(len, document.sentences)) == [2, 1]
    conllu = "1\tАнна\t_\tPROPN\tNNP\t_\t2\tnsubj\t_\t_\n2\tтут\t_\tADV\tRB\t_\t0\troot\t_\t_\n\n" * 2
    docs = list(conllu_to_docs(conllu, no_print=True))
    assert (kind_of(read(*docs)), list(map(len, read(*docs)[0].sentences))) == ("words", [2, 2])
    assert labelled(read(*docs))[:2] == [("Анна", "PROPN"), ("тут", "ADV")]
    assert labelled(read(*docs, layer="tag"))[0] == ("Анна", "NNP")


def test_a_word_without_a_label_is_unknown(nlp):
    (document,) = read(Doc(nlp.vocab, ["Анна", "\n", "тут"], tags=["имя", "", ""]))
    assert (kind_of([document]), document.scorable(document.spans)) == ("words", [Span(0, 4, "имя")])
    assert from_docbin(to_docbin([document])) == [document]


def test_span_groups(nlp, caplog):
    doc, bare = map(nlp.make_doc, ["Банк Твери", "Ни слова"])
    doc.spans["names"] = [doc.char_span(*BANK[:3]), doc.char_span(*TVER[:3])]
    first, second = read(doc, bare)
    assert (first.spans, first.unknown, second.unknown) == ([BANK, TVER], (), [(0, 8)])
    doc.spans["other"] = [doc.char_span(0, 4, "WORD")]
    with pytest.raises(InputError, match="span groups names, other"):
        read(doc)
    with pytest.raises(InputError, match="it has: names, other"):
        read(doc, layer="sc")
    assert read(doc, layer="other")[0].spans == [Span(0, 4, "WORD")]
    doc.ents = [doc.spans["names"][0]]
    assert read(doc)[0].spans == [BANK]
    assert "not read unless --spans names one (names, other)" in caplog.text


def test_edited_entities_win_over_what_was_stored_beside_them(nlp, caplog):
    (doc,) = to_docbin([DOCUMENT]).get_docs(nlp.vocab)
    assert read(doc) == [DOCUMENT] and not caplog.text
    doc.ents = [doc.char_span(0, 10, "BANK"), doc.ents[1]]
    (document,), bank = read(doc), Span(0, 10, "BANK")
    assert (document.spans, document.relations, document.unknown) == ([bank, ZARYA], [(bank, ZARYA, "OWNS")], ())
    assert "disagrees with doc.ents" in caplog.text and "relations left out" in caplog.text
    doc.ents = []
    assert read(doc)[0].spans == []
