import logging
import random

import pytest

from ner_mtl.data.corpus import Corpus
from ner_mtl.data.splitting.leaks import Leak, drop_leaks
from ner_mtl.document import Document
from ner_mtl.errors import NerMtlError


def prose(seed, length=80):
    generator = random.Random(seed)
    return " ".join("".join(generator.choices("абвгдеёклмнопрст", k=6)) for _ in range(length))


def dropped(train, test):
    train, test = ([Document(str(n), text) for n, text in enumerate(texts)] for texts in ([*train, "иное"], test))
    return [int(leak.document) for leak in drop_leaks([Corpus("a", "entities", train, [], test)])[1]]


TEXT = prose(0)
FOOTER = prose(1, 40)


@pytest.mark.parametrize(
    "copy",
    [
        TEXT.upper().replace("Ё", "Е"),
        "«" + TEXT.replace(" ", " ,\r\n") + "»",
        TEXT.replace("а", "а\u0301").replace("б", "б\xad"),
        f"{prose(2, 5)} {TEXT[:200]} правка {TEXT[230:]}",
        f"{prose(2, 900)} {TEXT} {prose(3, 900)}",
        TEXT[70:140],
    ],
)
def test_copies_are_found(copy):
    assert dropped([prose(4), copy], [prose(5), TEXT]) == [1]


def test_short_texts_count_only_as_wholes():
    stock = "Об этом сообщает агентство со ссылкой на пресс-службу ведомства."
    assert dropped(["Жил в Твери.", f"{TEXT} Жил в Твери. {stock}"], ["жил в твери", stock]) == [0]


def test_a_shared_footer_is_no_copy():
    assert dropped([f"{prose(2)} {FOOTER}"], [f"{TEXT} {FOOTER}"]) == []
    briefs = [f"{prose(seed, 15)} {FOOTER}" for seed in range(10, 30)]
    assert dropped(briefs[1:], [briefs[0], FOOTER]) == []
    assert dropped([*briefs[1:], f"Срочно {briefs[0]}"], briefs[:1]) == [19]


def test_many_copies_are_not_taken_for_boilerplate():
    copies = [f"{TEXT} вариант{number}" for number in range(20)]
    assert dropped(copies, [TEXT]) == list(range(20))
    assert dropped([TEXT], copies) == [0]


def test_leaks_cross_tasks_and_are_logged(caplog):
    caplog.set_level(logging.INFO, "ner_mtl")
    documents = [Document(f"d{seed}", prose(seed)) for seed in range(4)]
    first, second = (
        Corpus("a", "entities", documents[:3], [], []),
        Corpus("b", "words", documents[3:], documents[:1], []),
    )
    cleaned, leaks = drop_leaks([first, second], also_held_out=documents[1:2])
    assert [corpus.train for corpus in cleaned] == [documents[2:3], documents[3:]]
    assert leaks[0] == Leak("a", "d0", "b dev", "d0")
    assert "a: dropped from training for repeating b dev: 1" in caplog.text
    with pytest.raises(NerMtlError, match="b: every training document"):
        drop_leaks([second], documents)
