from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ner_mtl import read_corpus, write_corpus
from ner_mtl.data.formats.standoff import make_span
from ner_mtl.document import Document, flatten

quick = settings(max_examples=80, derandomize=True, deadline=None, database=None)


@st.composite
def labelled_documents(draw):
    text = "".join(draw(st.lists(st.sampled_from([*'Аб1.,"#-😀 \t\n', "\r\n", ". Да"]), min_size=1, max_size=25))) + "я"
    offsets = st.tuples(*[st.integers(0, len(text))] * 2).map(sorted).filter(lambda pair: text[slice(*pair)].strip())
    spans = {make_span(text, [pair], draw(st.sampled_from("AB"))) for pair in draw(st.lists(offsets, max_size=4))}
    return Document("a", text, sorted(spans), [])


@pytest.mark.parametrize("form", ["jsonl", "brat", "label-studio", "doccano", "conll"])
@quick
@given(labelled_documents())
def test_round_trip(form, document):
    with TemporaryDirectory() as folder:
        write_corpus({None: [document]}, path := Path(folder, "out"), form)
        (copy,) = read_corpus(path)

    def unspaced(each):
        return [("".join(each.text[start:end].split()), label) for start, end, label, _ in flatten(each.spans)]

    assert unspaced(copy) == unspaced(document)
    assert form == "conll" or copy == document
