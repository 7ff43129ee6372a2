import json
import re
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ner_mtl.corpora.conversion import SUFFIXES, write_corpus
from ner_mtl.corpora.corpus import kind_of
from ner_mtl.corpora.formats.standoff import make_span
from ner_mtl.corpora.paths import read_documents
from ner_mtl.corpora.records import RecordReader
from ner_mtl.document import Document, flatten
from ner_mtl.errors import InputError
from ner_mtl.text.alignment import align

quick = settings(max_examples=80, derandomize=True, deadline=None, database=None)

TEXT = "Анна в Твери"
SPAN = {"id": "a", "type": "labels", "value": {"start": 0, "end": 4, "labels": ["PER"], "text": "Анна"}}
RELATION = {"type": "relation", "from_id": "a", "to_id": "a"}
VALID = {
    "a.conll": "-DOCSTART- O\n\nАнна X B-PER\nв X O\n\nТвери X I-LOC\n",
    "a.conllu": "# newdoc\n1\tАнна\t_\tPROPN\t_\t_\t0\t_\t_\t_\n2\tтут\t_\tADV\t_\t_\t1\t_\t_\t_\n",
    "a.csv": 'Id,Num,Text,Prediction\n0,1,Анна,PROPN#_\n1,2,",",PUNCT#_\n',
    "a.wp3": "Анна|S|I-PER в|PR|O\n\nТвери|S|I-LOC\n",
    "a.ann": "T1\tPER 0 4;7 12\tАнна Твери\nT2\tLOC 7 12\tТвери\nR1\tIN Arg1:T1 Arg2:T2\n",
    "a.objects": "1 Person 1 # Анна\n2 Org 1 2\n",
    "a.jsonl": json.dumps(
        {"text": TEXT, "entities": [[0, 4, "P"]], "relations": [{"head": 0, "tail": 0, "label": "R"}]}
        | {"token_offsets": [[[0, 4], [5, 6]]]}
    ),
    "a.json": json.dumps([{"data": {"text": TEXT}, "annotations": [{"result": [SPAN, RELATION]}]}]),
}
NOISE = st.sampled_from(
    [*' \t\n\r"#|,;-\0²😀', "", "0", "99", "-1", "O", "B-", "null", "[]", "{}", '""', "[[0]]", "true"]
)


@pytest.mark.parametrize("name", VALID)
@quick
@given(st.lists(st.tuples(st.integers(0, 200), NOISE), max_size=3))
def test_a_damaged_file_is_read_soundly_or_refused(name, edits):
    pieces = re.findall(r'"[^"]*"|\w+|\W', VALID[name])
    for place, noise in edits:
        pieces[place % len(pieces)] = noise
    with TemporaryDirectory() as folder:
        for file, content in {name: "".join(pieces), "a.txt": TEXT, "a.spans": "1 name 0 4\n2 loc_name 7 5"}.items():
            Path(folder, file).write_bytes(content.encode())
        with suppress(InputError):
            assert all(isinstance(record.text, str) for record in RecordReader([Path(folder, name)]).read())
        try:
            documents = read_documents(Path(folder, name))
        except InputError:
            assert edits
            return
    for document in documents:
        assert all(0 <= span.start < span.end <= len(document.text) for span in document.spans)
        align(document, kind_of(documents))


@st.composite
def labelled_documents(draw):
    text = "".join(draw(st.lists(st.sampled_from([*'Аб1.,"#-😀 \t\n', "\r\n", ". Да"]), min_size=1, max_size=25))) + "я"
    offsets = st.tuples(*[st.integers(0, len(text))] * 2).map(sorted).filter(lambda pair: text[slice(*pair)].strip())
    spans = {make_span(text, [pair], draw(st.sampled_from("AB"))) for pair in draw(st.lists(offsets, max_size=4))}
    return Document("a", text, sorted(spans), [])


@pytest.mark.parametrize("form", ["jsonl", "brat", "label-studio", "conll"])
@quick
@given(labelled_documents())
def test_round_trip(form, document):
    with TemporaryDirectory() as folder:
        write_corpus({None: [document]}, form, path := Path(folder, "out" + SUFFIXES[form]))
        (copy,) = read_documents(path)

    def unspaced(each):
        return [("".join(each.text[start:end].split()), label) for start, end, label, _ in flatten(each.spans)]

    assert unspaced(copy) == unspaced(document)
    assert form == "conll" or copy == document
