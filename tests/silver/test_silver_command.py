import csv
import json
import logging
import zipfile
from pathlib import Path

import pytest
import yaml
from small_wiki import WIKI, dump_xml

from ner_mtl.cli.main import main
from ner_mtl.data.corpus import SPLITS
from ner_mtl.data.tasks import load_tasks
from ner_mtl.morphology import lexicon
from ner_mtl.recipes.silver import pipeline
from ner_mtl.recipes.silver.options import STAGES

CONFIGS = Path(__file__).parents[2] / "configs"
SHARED_LEXICON = lexicon.Lexicon()
TEXTS = [
    "Царь ввёл опричнину. Шёл дождь. Стрельцы <b>ушли</b> с тегиляями.",
    "Шёл снег.",
    "ЦАРЬ ВВЕЛ ОПРИЧНИНУ! Опричнина кончилась.",
    "О стрельцах пели песни.",
    "Стрельцам платили мало.",
]


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("NER_MTL_DATA", raising=False)
    monkeypatch.setattr(pipeline, "Lexicon", lambda: SHARED_LEXICON)
    Path("terms.csv").write_text("name,label\nопричнина,\nстрелец,RANK\nземщина,\nон,\n", encoding="utf-8")
    Path("texts.txt").write_text("\r\n".join(TEXTS), encoding="utf-8-sig")
    config = {"vocabulary": {"glossaries": ["terms.csv"]}, "texts": {"paths": ["texts.txt"]}}
    Path("silver.yaml").write_text(yaml.safe_dump(config | {"output": "out", "general": {"model": "none"}}))


@pytest.fixture
def silver(caplog):
    """Runs the command, and returns the stages that it ran."""

    def run(*flags):
        caplog.clear()
        with caplog.at_level(logging.INFO):
            main(["silver", "--config", "silver.yaml", *flags])
        return [message.removesuffix(": running") for message in caplog.messages if message.endswith(": running")]

    return run


def records():
    lines = {split: Path(f"out/corpus/{split}.jsonl").read_text(encoding="utf-8").splitlines() for split in SPLITS}
    return [json.loads(line) | {"split": split} for split in SPLITS for line in lines[split]]


def test_the_corpus_has_no_repeats_or_empty_sentences_and_is_split_by_document(silver):
    silver("--corpus.keep_empty=false")
    assert [(record["id"], record["split"], record["text"]) for record in records()] == [
        ("texts.txt:1", "train", "Царь ввёл опричнину.\n\nСтрельцы <b>ушли</b> с тегиляями."),
        ("texts.txt:5", "train", "Стрельцам платили мало."),
        ("texts.txt:3", "dev", "Опричнина кончилась."),
        ("texts.txt:4", "test", "О стрельцах пели песни."),
    ]
    first = load_tasks("silver=out/corpus")[0].train[0]
    assert [(first.text[span.start : span.end], span.label) for span in first.spans] == [
        ("опричнину", "MISC"),
        ("Стрельцы", "RANK"),
    ]
    assert {entity["source"] for record in records() for entity in record["entities"]} == {"vocabulary"}
    page = Path("out/review.html").read_text(encoding="utf-8")
    assert "&lt;" in page and "<b>" not in page


def test_the_report_names_entries_that_never_match_or_match_too_often(silver):
    Path("texts.txt").write_text("\n".join(f"Стрельцов было {n}." for n in range(25)), encoding="utf-8")
    assert silver("--stage", "match") == ["vocabulary", "texts", "match"]
    rows = csv.DictReader(Path("out/entries.csv").read_text(encoding="utf-8-sig").splitlines())
    assert {row["name"]: (row["matches"], row["note"]) for row in rows} == {
        "стрелец": ("25", "suspiciously often"),
        "опричнина": ("0", "never matched"),
        "земщина": ("0", "never matched"),
        "он": ("0", "too plain to look for"),
    }


def test_only_stages_whose_inputs_or_options_changed_run_again(silver):
    assert silver() == list(STAGES)
    assert silver() == []
    assert silver("--stage", "general", "--force") == ["general"]
    assert "Шёл снег." in [record["text"] for record in records()]
    assert silver("--corpus.keep_empty", "false") == ["corpus"]
    assert silver("--unify.label", "TERM") == list(STAGES[4:])
    Path("out/vocabulary.csv").write_text("name\nцарь\n", encoding="utf-8")
    assert silver() == list(STAGES[3:])
    Path("texts.txt").write_text("Царь уехал.", encoding="utf-8")
    assert silver() == list(STAGES[1:])
    Path("out/corpus/dev.jsonl").unlink()
    assert silver() == ["corpus"]


def test_neighbouring_matches_stay_apart_and_a_label_has_one_spelling(silver):
    Path("terms.csv").write_text("name,label\nхолоп,Role\nвира,Term\nмыто,\n", encoding="utf-8")
    Path("texts.txt").write_text("Заплатил холоп виру и мыто.", encoding="utf-8")
    silver("--unify.label=Term")
    spans = [(entity["text"], entity["label"]) for entity in records()[0]["entities"]]
    assert spans == [("холоп", "Role"), ("виру", "Term"), ("мыто", "Term")]


def test_each_document_has_its_own_id(silver):
    for number, name in enumerate(["in/a/1.txt", "in/b/1.txt"]):
        Path(name).parent.mkdir(parents=True)
        Path(name).write_text(f"Стрельцов было {number}.", encoding="utf-8")
    Path("in/one_line.json").write_text(json.dumps([{"text": f"Стрельцов стало {n} \ud83d."} for n in range(2)]))
    with zipfile.ZipFile("in/z.zip", "w") as archive:
        archive.writestr("a/1.txt", "Стрельцы ушли.")
    silver("--texts.paths=[in]")
    ids = ["a/1.txt:1", "b/1.txt:1", "one_line.json:1", "one_line.json:1#2", "z.zip/a/1.txt:1"]
    assert sorted(record["id"] for record in records()) == ids


@pytest.mark.parametrize(
    ("sizes", "expected", "documents"),
    [
        ([3], [1, 1, 1], 3),
        ([100], [90, 5, 5], 3),
        ([40, 60], [90, 5, 5], 4),
        ([100, 100, 100], [270, 15, 15], 5),
        ([5, 200, 180, 7, 8], [380, 8, 12], 5),
        ([9] * 4, [18, 9, 9], 4),
    ],
)
def test_a_few_whole_files_give_a_fair_split(silver, sizes, expected, documents):
    Path("books").mkdir()
    for book, size in enumerate(sizes):
        sentences = (f"Стрельцы ушли {book} и {number} раз. Шёл {book} и {number} день." for number in range(size))
        Path(f"books/{book}.txt").write_text("\n".join(sentences), encoding="utf-8")
    silver("--texts.paths=[books]", "--texts.format=whole", "--corpus.swaps=0")
    (corpus,) = load_tasks("silver=out/corpus")
    names = [[one.text[span.start : span.end] for one in corpus.split(part) for span in one.spans] for part in SPLITS]
    assert names == [["Стрельцы"] * count for count in expected]
    assert len({record["id"] for record in records()}) == len(records()) == documents


def test_a_stopped_run_goes_on_from_its_stage(silver, monkeypatch):
    def stop(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(pipeline, "match_texts", stop)
        silver()
    assert silver() == list(STAGES[3:])


def test_after_a_full_disk_in_each_stage_the_corpus_is_that_of_an_unbroken_run(silver, full_disk, capsys):
    Path("terms.csv").write_text("\n".join(["name", "стрелец", *(f"полк {n}" for n in range(99))]), encoding="utf-8")
    Path("texts.txt").write_text("\n".join(f"Стрельцов было {n}." for n in range(99)), encoding="utf-8")
    silver("--output=whole", "--unify.unknown=false")
    for stage in STAGES:
        with full_disk(1000), pytest.raises(SystemExit, match=r"^error: [^\n]*$"):
            silver("--stage", stage, "--unify.unknown=false")
        assert stage != "corpus" or not any(Path("out/corpus").iterdir())
        assert silver("--stage", stage, "--unify.unknown=false") == [stage]
    whole, mended = ({f.name: f.read_bytes() for f in Path(run).rglob("*") if f.is_file()} for run in ("whole", "out"))
    assert mended == whole


def test_an_upgrade_keeps_an_edited_vocabulary(silver, monkeypatch):
    silver()
    Path("out/vocabulary.csv").write_text("name\nцарь\n", encoding="utf-8")
    monkeypatch.setattr(pipeline, "version", lambda _: "99")
    assert silver() == list(STAGES[1:])
    assert {entity["text"] for record in records() for entity in record["entities"]} == {"Царь"}


def test_a_general_model_labels_and_a_joined_corpus_keeps_its_held_out_text_out(silver, sample_run):
    (news,) = load_tasks("sample_news")
    trained = [document.text for document in news.train[:20]]
    leak = f"Стрельцы долго шли к реке, а потом так же долго шли от реки к лесу. {news.test[0].text} " * 2
    Path("texts.txt").write_text("\n".join([*TEXTS, *trained, leak + TEXTS[0] * 3]), encoding="utf-8")
    general = f"--general.model={sample_run / 'model'}", "--general.task=sample_news"
    silver(*general, "--corpus.join=sample_news", "--unify.unknown=false")  # so small a model is never sure
    own = [record for record in records() if record["id"].startswith("texts")]
    assert "general" in {entity["source"] for record in own for entity in record["entities"]}
    assert any("к реке" in record["text"] for record in own)
    assert not any(news.test[0].text in record["text"] for record in own)
    joined = [(record["split"], record["text"]) for record in records() if record not in own]
    assert joined == [(split, document.text) for split in SPLITS for document in news.split(split)]


def test_a_term_in_a_joined_corpus_is_unknown(silver):
    Path("terms.csv").write_text("name\nстрелец\nмост\n", encoding="utf-8")
    silver("--corpus.join=sample_news")
    joined = [record for record in records() if record["id"].startswith("sample_news/")]
    assert {record["text"][start:end][:4].lower() for record in joined for start, end in record["unknown"]} == {"мост"}


def test_the_history_config_runs_on_a_dump():
    Path("wiki.xml").write_bytes(dump_xml(WIKI))
    wiki = ["--vocabulary.dumps=[wiki.xml]", "--vocabulary.categories=[Войны России]"]
    main(["silver", f"--config={CONFIGS / 'silver_history.yaml'}", "--output=out", "--general.model=none", *wiki])
    assert "Оте́чественная война" in [entity["text"] for record in records() for entity in record["entities"]]


def test_the_general_recipe_is_a_training_config():
    from ner_mtl.training.config import resolve_options

    assert resolve_options(CONFIGS / "silver_general.yaml").options.tasks == "wikiner"


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--texts.paths=[gone.txt]", "gone.txt: no such file"),
        ("--texts.paths=[]", "no text to label"),
        ("--general.model=gone", "gone"),
        ("--corpus.join=sample_pos", "labels every word"),
        ("--unify.label=O", "not O"),
        ("--unify.gues=false", "unify.gues"),
        ("--output=.", "texts.jsonl: is in the way"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_written(silver, flag, message):
    Path("texts.jsonl").write_text("mine")
    before = set(Path().iterdir())
    with pytest.raises(SystemExit, match=message):
        silver(flag)
    assert set(Path().iterdir()) == before


def test_all_of_a_gold_file_is_held_out(silver):
    Path("gold.jsonl").write_text("\n".join(json.dumps({"text": text, "entities": []}) for text in TEXTS[1:4]))
    silver("--texts.held_out=mine=gold.jsonl")
    assert sorted(record["id"] for record in records()) == ["texts.txt:1", "texts.txt:5"]
