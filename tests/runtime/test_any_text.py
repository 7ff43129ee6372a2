import re
import tracemalloc
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ner_mtl
from ner_mtl.encoders.bilstm import word_cache
from ner_mtl.runtime import chunks as pieces
from ner_mtl.runtime.chunks import Tokenized
from ner_mtl.text.spelling import fold
from ner_mtl.text.tokens import tokenize

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=120)

INVISIBLE = ["\u200b", "\u200c", "\u200d", "\u2060", "\xad", "\ufeff", "\u200e", "\ufe0f", "\x1b[1;32m"]
SPACES = [" ", "\xa0", "\u2009", "\u202f", "\u3000", "  "]
LOOK_ALIKES = dict(zip("АВСЕНКМОРТХасеорхуеЕ-", "ABCEHKMOPTXaceopxyёЁ\u2011", strict=True))
PLAIN = "Иван|Грозный|ввёл|Йошкар-Ола|кто-то|по-русски|5-го|г.|ул.|С.|в|о|Москве.|ООО|«Заря»,|1999|?|\n|ее|Самаре|—"

plain_texts = st.lists(st.sampled_from(PLAIN.split("|")), min_size=1, max_size=20).map(" ".join)
any_texts = st.lists(
    st.sampled_from([*PLAIN.split("|"), *INVISIBLE, *SPACES, "\u0301", "❤️", "👩‍👩‍👧", "\r\n", "\0", "\ud83d", "ﷺ"])
    | st.text(max_size=3)
).map("".join)


@st.composite
def disguised(draw, letter):
    """What a reader takes for `letter`."""
    if letter == " ":
        letter = draw(st.sampled_from(SPACES))
    else:
        forms = [letter, unicodedata.normalize("NFD", letter), LOOK_ALIKES.get(letter, letter)]
        letter = draw(st.sampled_from(forms)) + draw(st.sampled_from(["", "\u0301"])) * (letter in "аеёиоуыэюяИО")
    return draw(st.sampled_from([""] * 8 + INVISIBLE)) + letter


@seeded
@given(any_texts)
def test_offsets_point_into_the_callers_text(tagger, text):
    doc = tagger(text, ["news", "items"])
    assert doc.text is text
    for found in doc.layers.values():
        end = 0
        for entity in found:
            assert end <= entity.start < entity.end
            assert text[entity.start : entity.end] == entity.text == entity.text.strip()
            assert 0 <= entity.score <= 1
            end = entity.end
    assert re.findall("[а-я]", "".join(word.text for word in doc.layers["items"])) == re.findall("[а-я]", text)


@seeded
@given(plain_texts, st.data())
def test_a_disguised_text_is_tagged_like_the_plain_one(tagger, text, data):
    odd = "".join(data.draw(disguised(letter)) for letter in text)
    plain_tokens, odd_tokens = tokenize(text), tokenize(odd)
    assert list(map(fold, odd_tokens.words)) == list(map(fold, plain_tokens.words))
    assert odd_tokens.sentence_ends == plain_tokens.sentence_ends

    def in_tokens(text, tokens):
        return [(tokens.starts.index(e.start), tokens.ends.index(e.end), e.score) for e in tagger(text).entities]

    assert in_tokens(odd, odd_tokens) == in_tokens(text, plain_tokens)


@settings(seeded, max_examples=50)
@given(st.lists(any_texts, max_size=8))
def test_neighbours_change_nothing(tagger, texts):
    assert list(tagger.pipe(texts)) == list(map(tagger, texts))


@seeded
@given(st.lists(plain_texts | any_texts, max_size=12).map(" ".join), st.integers(5, 80), st.sampled_from([0, 12]))
def test_pieces_hold_the_passages_of_the_whole_text(text, size, context):
    def passages(source):
        found = []
        for piece in pieces.pieces(source, context):
            places = [(piece.offset + a, piece.offset + b) for a, b in zip(*piece.tokens[1:3], strict=True)]
            found += [places[a:b] for a, b in zip([0, *piece.passage_ends], piece.passage_ends, strict=False)]
        return found

    whole = passages(text)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pieces, "PIECE_CHARACTERS", size)
        assert passages(text) == passages(Tokenized(text, tokenize(text))) == whole


def test_a_million_words_without_a_stop_are_all_tagged(tagger):
    text = "вчера Иван видел Москву " * 250_000
    entities = tagger(text, "items").entities
    assert len(entities) == 1_000_000
    assert entities[-1][:2] == (len(text) - 7, len(text) - 1)


@pytest.mark.parametrize(
    "unit", ["а", "я\u0301", "\u0301", "\u200b", " ", "\n", ".", "1.", "по-", "А. ", "\u0316\u0301"]
)
def test_a_long_run_of_one_thing_is_tagged_to_its_end(tagger, unit):
    text = f"Иван {unit * 60_000} Москва"
    assert tagger(text, "items").entities[-1].text == "Москва"


def test_working_memory_does_not_grow_with_the_text(model, monkeypatch):
    monkeypatch.setattr(word_cache, "MAX_BYTES", 1 << 20)
    monkeypatch.setattr(pieces, "PIECE_CHARACTERS", 10_000)

    def peak(words):
        tagger, text = ner_mtl.load(model), " ".join(f"слово{number}" for number in range(words))
        tagger.group_characters = 20_000
        tracemalloc.start()
        tagger(text, threshold=1)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(60_000) < 1.3 * peak(12_000)
