"""The few closed classes of words that the dictionary does not mark."""

from functools import lru_cache

from ner_mtl.morphology.dictionary import CACHED_WORDS, readings

_GOVERNED: dict[str, dict[str, float]] = {
    "без близ вблизи вдоль вместо вне внутри возле вокруг впереди вроде вследствие для до из из-за из-под": {"gent": 1},
    "изо кроме мимо накануне напротив насчет около от ото относительно позади помимо после посреди": {"gent": 1},
    "против ради сверх среди у": {"gent": 1},
    "благодаря вопреки к ко навстречу согласно": {"datv": 1},
    "включая про сквозь через": {"accs": 1},
    "меж между над перед передо": {"ablt": 1},
    "при": {"loct": 1},
    "в во на": {"loct": 1, "accs": 0.5},
    "о об обо": {"loct": 1, "accs": 0.03},
    "с со": {"ablt": 1, "gent": 0.4},
    "за под": {"ablt": 1, "accs": 0.8},
    "по": {"datv": 1, "accs": 0.03, "loct": 0.01},
}
# The cases that each preposition takes, and how readily before a name.
PREPOSITIONS = {word: cases for words, cases in _GOVERNED.items() for word in words.split()}


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# A place's name may share their case: города Твери.
PLACE_TYPES = word_set(
    "город г река р село с деревня д посёлок пос станица хутор аул остров о полуостров озеро оз гора штат республика "
    "провинция королевство княжество"
)
# With these it usually does.
AGREEING_TYPES = word_set("город г река")
# A name after one of these is usually in the nominative: газеты «Известия».
NAME_TYPES = PLACE_TYPES | word_set(
    "компания фирма корпорация холдинг концерн группа банк фонд завод комбинат предприятие общество объединение "
    "ассоциация организация партия движение блок клуб команда агентство издание издательство газета журнал портал "
    "сайт канал телеканал радио радиостанция сеть магазин ресторан кафе отель гостиница аэропорт станция театр центр "
    "авиакомпания телекомпания госкорпорация фильм роман книга спектакль сериал программа проект альбом песня "
    "фракция группировка электростанция база пункт порт округ графство городок стадион "
    "ооо оао зао пао ао нпо фгуп гк фк хк"
)
# A lone surname after one of these is somebody else's: жена Иванова.
RELATIVES = word_set(
    "жена супруга вдова невеста подруга мать мама дочь сестра внучка муж супруг отец сын брат внук друг"
)


@lru_cache(CACHED_WORDS)
def is_one_of(word: str, nouns: frozenset[str]) -> bool:
    """Whether the word, in lower case, is a singular form of one of the nouns."""
    return word in nouns or any(r.nominative in nouns and r.slot[1] != "plur" for r in readings(word))
