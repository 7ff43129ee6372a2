import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ner_mtl.recipes.translate.flaws import find_flaw
from ner_mtl.recipes.translate.segments import halves, join, paragraphs, split


@pytest.mark.parametrize(
    "marked",
    [
        "It melts at 300 K. |The gap closes at 5 T. |A film of $x=0.5$ stays.",
        "See Fig. 3 by Smith et al. [4] and J. K. Lee, Phys. Rev. B 12. |It has 5 wt. % of tin, e.g. in wires.",
        "Prof. Ivanov lives in the U.S. today. |Why? |Nobody knows.",
        "Плёнку отжигали в г. Твери. |А. С. Попов её измерил.",
        "Am 3. Oktober schmolz es, z. B. Zinn. |Dann fror es.",
        "¿Se funde? |Sí, a 30 grados.",
        "膜は３．５度で溶けた。|「なぜ？」と聞いた。|終わり．",
        "他说：“薄膜熔化了。”|为什么？|不知道。",
        "यह पिघल गया। |फिर जम गया।",
        "هل ذاب؟ |نعم ذاب. |ثم تجمد.",
        "ფირი გადნა. |შემდეგ გაიყინა.",
        "필름이 녹았다. |그리고 얼었다.",
    ],
)
def test_sentences(marked):
    sentences = [sentence.strip() for sentence in marked.split("|")]
    assert split(marked.replace("|", ""), lambda text: True, as_passages=False) == sentences


def test_wrapped_lines_are_joined_and_others_kept():
    text = (
        "\ufeffA title\r\nThe films were grown on sapphire and then measured by the method of\r\n"
        "Van der Pauw,\r\nin  the\xa0dark.\r\n\r\nsecond\x00 paragraph\ud800"
    )
    assert list(paragraphs(text)) == [
        "A title",
        "The films were grown on sapphire and then measured by the method of Van der Pauw, in the dark.",
        "second paragraph",
    ]


def test_a_long_title_is_not_joined_to_its_text():
    lines = ["Growth of thin superconducting films on sapphire at low temperatures", "The films melt. " * 9 + "End."]
    assert list(paragraphs("\n".join(lines))) == lines


def test_passages_hold_as_many_whole_sentences_as_fit():
    assert split("One two. Three. Four five. Six.", lambda text: len(text) <= 15, True) == [
        "One two. Three.",
        "Four five. Six.",
    ]


def test_cuts_prefer_clauses_and_keep_marks_on_letters():
    assert halves("one two three, four five six seven eight") == ["one two three,", "four five six seven eight"]
    assert all(half.startswith("e") for half in halves("e\u0301" * 11))


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.text("aB я5.?。」語😀\u0301\u200b,\n", max_size=120), st.integers(4, 60), st.booleans())
def test_segments_fit_and_lose_nothing(text, limit, as_passages):
    def fits(segment):
        return len(segment.encode()) <= limit

    segments = [segment for paragraph in paragraphs(text) for segment in split(paragraph, fits, as_passages)]
    assert all(map(fits, segments))
    assert "".join("".join(segments).split()) == "".join(text.split())


def test_japanese_is_joined_without_spaces():
    assert join(["溶けた。", "", "凍った。", "Then.", "Next."]) == "溶けた。凍った。 Then. Next."


@pytest.mark.parametrize(
    ("source", "translation", "flaw"),
    [
        ("The film melts.", "Der Film schmilzt.", None),
        ("The film melts.", " . ", "empty"),
        ("The film melts and flows.", "Der Film und und und und und und", "looping"),
        ("The film melts and flows.", "膜は溶けて溶けて溶けて溶けて", "looping"),
        ("The film melts in the furnace.", "Der Film schmilzt in dem Ofen. Der Film schmilzt in dem Ofen.", "looping"),
        ("Tin.", " ".join(f"Zinn {number}" for number in range(20)), "looping"),
        ("It is very very very hot.", "Там очень очень очень жарко.", None),
        ("Sites 0, 0, 0, 0, 0, 0, 0, 0, 0 are empty.", "Die Orte 0, 0, 0, 0, 0, 0, 0, 0, 0 sind leer.", None),
        ("熔点高。", "The melting point is very high.", None),
    ],
)
def test_flaws(source, translation, flaw):
    assert find_flaw(source, translation) == flaw
