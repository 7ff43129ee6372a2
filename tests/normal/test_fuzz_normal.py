import re

import pytest
from fuzzing import mutants, parsed_or_refused

from ner_mtl.normal import normal_forms

MARKED = (
    "Министр [Анне Лисиной-Корф|PER] заявила в [Ростове-на-\nДону|LOC] газете [«Тверским известиям»|ORG] о "
    "[двадцати двух новых домах|X], [5-го|ADJ] [Кузнецовой|PROPN] [стали|VERB] и [Е.В. Петра|PER] у [Google'а|ORG]."
)


def check_forms(marked):
    text, *pieces = re.split(r"\[([^\[|]*)\|(\w*)\]", marked)
    spans = []
    for name, label, after in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True):
        spans.append((len(text), len(text + name), label))
        text += name + after
    with parsed_or_refused(marked, naming="any span has a normal form"):
        forms = normal_forms(text, spans)
        assert len(forms) == len(spans) and all(isinstance(form, str) for form in forms)
        return forms


def test_fuzz_normal_forms():
    assert check_forms(MARKED)[:2] == ["Анна Лисина-Корф", "Ростов-на-Дону"]
    for marked in mutants(MARKED, 200):
        check_forms(marked)


@pytest.mark.parametrize("name", ["-".join(["Белову"] * 50_000), " ".join(["-".join(["ау", "бы"] * 16)] * 10)], ids=len)
def test_a_name_of_countless_parts_stays_as_it_is(name):
    assert normal_forms(name, [(0, len(name), "PER")]) == [name]
