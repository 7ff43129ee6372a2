import random
from collections import Counter

import pytest

import ner_mtl

ILLS = """бронхит гастрит артрит гепатит колит отит нефрит дерматит синусит ринит менингит миозит цистит панкреатит
тонзиллит фарингит ларингит трахеит плеврит энтерит стоматит гингивит пульпит кератит бурсит флебит васкулит неврит
энцефалит перитонит холецистит пиелонефрит эндокардит миокардит перикардит простатит уретрит гайморит блефарит мастит"""
DRUGS = """пенициллин ампициллин тетрациклин эритромицин гентамицин стрептомицин азитромицин амоксициллин доксициклин
ванкомицин кларитромицин линкомицин оксациллин рифампицин неомицин канамицин амикацин левофлоксацин ципрофлоксацин
офлоксацин клиндамицин тобрамицин мидекамицин джозамицин"""
NAMES = dict.fromkeys(ILLS.split(), "Болезнь") | dict.fromkeys(DRUGS.split(), "drug")
MISSING = set(list(NAMES)[::4])
GLOSSARY = {name: label for name, label in NAMES.items() if name not in MISSING}
THINGS = "стол город вопрос закон завод план поезд договор ответ берег журнал театр проект совет рынок доклад"
FRAMES = "Врач вспомнил {} через {} минут.", "Нам описали {} на странице {}.", "Там обсуждали {} уже {} дней."


@pytest.fixture(autouse=True)
def no_named_corpora(monkeypatch):
    monkeypatch.delenv("NER_MTL_DATA", raising=False)


def texts():
    rng = random.Random(0)
    words = [name for name in NAMES for _ in range(2 if name in MISSING else rng.randint(1, 6))] + THINGS.split() * 20
    rng.shuffle(words)
    return [rng.choice(FRAMES).format(word, number) for number, word in enumerate(words)]


def run(folder, glossary=GLOSSARY, extra=(), **options):
    result = ner_mtl.silver([*texts(), *extra], glossary, output=folder, options={"general.model": "none", **options})
    documents = [one for own in ner_mtl.read_splits(result.corpus).values() for one in own]
    found = Counter((one.text[span.start : span.end], span.label) for one in documents for span in one.spans)
    return result, documents, found


def test_names_that_the_glossary_lacks_are_guessed_with_its_own_labels_and_everyday_words_are_not(tmp_path):
    result, _, found = run(tmp_path, **{"corpus.swaps": 0})
    assert {name for name, _ in found} <= set(NAMES)
    assert sum((name, NAMES[name]) in found for name in MISSING) >= 0.75 * len(MISSING)
    assert result.estimate.seen == len(GLOSSARY) and result.estimate.found > 0.75
    assert str(result.estimate).splitlines()[1] in (tmp_path / "review.html").read_text(encoding="utf-8")


def test_a_glossary_whose_entries_are_like_any_word_gives_no_flood(tmp_path):
    words = [*NAMES, *THINGS.split()]
    glossary = dict.fromkeys(random.Random(1).sample(words, 16), "X")
    _, _, found = run(tmp_path, glossary, **{"corpus.swaps": 0})
    matched = sum(count for (name, _), count in found.items() if name in glossary)
    assert found.total() <= 1.5 * matched


def test_self_training_fills_in_what_is_left_unknown(tmp_path, quick):
    training = {key: value for key, value in quick.items() if key != "tasks"} | {"trainer.max_epochs": 8}
    more = [f"Уже {number} лет лечат {name}." for number, name in enumerate(list(GLOSSARY) * 6)]
    _, documents, _ = run(tmp_path, extra=more, **{"unify.guess": False, "self_training.training": training})
    sources = [(one.text[span.start : span.end], meta) for one in documents for span, meta in one.span_meta.items()]
    found = {name for name, meta in sources if meta["source"] == "self-training"}
    assert found and found <= MISSING


def test_too_few_entries_give_no_guesses_and_say_so(tmp_path):
    result, _, found = run(tmp_path, dict(list(GLOSSARY.items())[:5]))
    assert len(found) == 5 and "Too few" in str(result)


@pytest.mark.parametrize("trusted", [[], ["вопрос"]])
def test_an_everyday_word_in_the_glossary_is_unknown_unless_trusted(tmp_path, trusted):
    result, documents, found = run(tmp_path, GLOSSARY | {"вопрос": "drug"}, **{"unify.trusted": trusted})
    unknown = {one.text[start:end] for one in documents for start, end in one.unknown}
    assert (("вопрос", "drug") in found, "вопрос" in unknown) == (bool(trusted), not trusted)
    assert result.estimate.everyday == ([] if trusted else ["вопрос"])


def test_an_entry_that_the_text_lacks_gets_sentences_for_training_only(tmp_path):
    result, _, found = run(tmp_path, GLOSSARY | {"острый аппендицит": "Болезнь"})
    assert sum(count for (name, _), count in found.items() if "аппендицит" in name) == 15
    splits = ner_mtl.read_splits(result.corpus)
    assert not any(one.id.startswith("swapped") for one in splits["dev"] + splits["test"])


@pytest.mark.parametrize("text", ["", "...", "1 2 3", "и"])
def test_a_text_with_no_names_is_refused_in_words(tmp_path, text):
    with pytest.raises(ner_mtl.NerMtlError):
        ner_mtl.silver([text], GLOSSARY, output=tmp_path, options={"general.model": "none"})


def test_entries_that_never_match_take_the_place_of_general_names(tmp_path):
    news = [f"Ольга Соколова приехала на {number} дней." for number in range(40)]
    result = ner_mtl.silver(news, {"роутер": "DEVICE"}, output=tmp_path)
    train = ner_mtl.read_splits(result.corpus)["train"]
    assert sum(one.text.startswith("Роутер приехала") and one.spans[0].label == "DEVICE" for one in train) == 15
