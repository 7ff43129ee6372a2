import hashlib
import json
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

import ner_mtl
from ner_mtl._internal.locks import owning
from ner_mtl._internal.options import load_options
from ner_mtl.cli.main import main
from ner_mtl.data.splitting.dedup import RepeatIndex
from ner_mtl.data.tasks import load_tasks
from ner_mtl.document import Span
from ner_mtl.encoders.transformer.options import TransformerConfig
from ner_mtl.encoders.transformer.pretrained import load_pretrained
from ner_mtl.errors import NerMtlError
from ner_mtl.recipes.distill import teacher as teaching
from ner_mtl.recipes.distill.api import DistillPlan
from ner_mtl.recipes.distill.labels import agreed_spans
from ner_mtl.recipes.distill.sources import Passage, TextSource, read_passages, sample
from ner_mtl.runtime.folder import ModelFolder
from ner_mtl.tags import TagSet
from ner_mtl.training.export import save_model
from ner_mtl.training.network import Network

TEXTS = [
    f"{name} {verb} в {place}."
    for name in ("Иван Петров", "Анна Белова", "Сергей Орлов")
    for verb, place in (("приехал", "Москву"), ("работает", "Казани"), ("живёт", "Твери"))
]


def rows(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


@pytest.fixture(scope="module")
def distilled(tmp_path_factory, sample_run, quick_options):
    folder = tmp_path_factory.mktemp("distill")
    (news,) = load_tasks("sample_news")
    leaks = [" ".join(document.text.upper().split()) for document in (news.dev[0], news.test[0])]
    (folder / "raw.txt").write_text("\r\n".join([*TEXTS, "", TEXTS[0], *leaks]), encoding="utf-8-sig")
    command = ["distill", f"--teacher={sample_run / 'model'}", "--texts", str(folder / "raw.txt")]
    command += [f"--output={folder / 'run'}", *quick_options[1:]]
    main(command)
    return folder / "run", command


def test_the_student_trains_on_gold_and_on_the_teachers_labels_and_on_no_held_out_text(distilled, sample_run):
    run, teacher = distilled[0], ner_mtl.load(sample_run / "model")
    for corpus in load_tasks("sample_news,sample_pos"):
        train = rows(run / "corpora" / corpus.name / "train.jsonl")
        added = [row for row in train if row["id"].startswith("teacher-")]
        assert [row["text"] for row in added] == TEXTS
        assert len(train) - len(added) == 3 * len(corpus.train)
        assert [row["text"] for row in rows(run / "corpora" / corpus.name / "test.jsonl")] == [
            document.text for document in corpus.test
        ]
        for row in added:
            sure = {entity[:3] for entity in teacher(row["text"], corpus.name, threshold=0.51).entities}
            possible = {entity[:3] for entity in teacher(row["text"], corpus.name, threshold=0.04).entities}
            assert sure <= {(own["start"], own["end"], own["label"]) for own in row["entities"]} <= possible
    assert all(len(row["entities"]) == 6 for row in added)  # each word has its part of speech


def test_calibration_changes_scores_and_not_entities(distilled):
    run = distilled[0]
    temperatures = json.loads((run / "metrics.json").read_bytes())["temperatures"]
    before, after = (ner_mtl.load(path)(" ".join(TEXTS)).entities for path in (run / "student/model", run / "model"))
    assert before and [entity[:3] for entity in before] == [entity[:3] for entity in after]
    assert temperatures.keys() == {"sample_news", "sample_business"}
    assert (temperatures["sample_news"] == 1) == (before == after)


def test_another_student_needs_no_teacher(distilled, tmp_path, monkeypatch):
    monkeypatch.setattr(teaching, "open_teacher", None)
    main([*distilled[1], f"--output={tmp_path / 'second'}", "--trainer.max_epochs=1", "--tasks=sample_news"])
    assert list(ner_mtl.load(tmp_path / "second" / "model").tasks) == ["sample_news"]


def test_a_finished_folder_is_kept_and_refuses_other_texts(distilled, tmp_path, capsys, monkeypatch):
    run, command = distilled
    stamp = (run / "model" / "model.json").stat().st_mtime_ns
    stages = json.loads((run / "stages.json").read_bytes())
    (run / "stages.json").unlink()
    for name in "inputs.sha256", "files.sha256":  # as 0.3.0 kept them
        (run / name).write_text(stages[name])
    with monkeypatch.context() as patch:
        patch.setattr(TextSource, "texts", None)
        main(command)
    (tmp_path / "more.txt").write_text("Пётр Ильин уехал в Омск.", encoding="utf-8")
    with pytest.raises(SystemExit) as stop:
        main([*command, "--texts", str(tmp_path / "more.txt")])
    assert "texts or corpora have changed" in f"{stop.value}{capsys.readouterr().err}"
    assert (run / "model" / "model.json").stat().st_mtime_ns == stamp


def test_a_full_disk_does_not_change_the_corpora(distilled, tmp_path, full_disk, monkeypatch, capsys):
    monkeypatch.setenv("NER_MTL_CACHE", str(tmp_path / "cache"))
    for size, message in (5_000, r"\.sqlite.*free some space"), (50_000, "Make room"), (10**6, "max_epochs"):
        assert not (tmp_path / "run" / "corpora").exists()
        with pytest.raises(SystemExit, match=message), full_disk(size):
            main([*distilled[1], f"--output={tmp_path / 'run'}", "--trainer.max_epochs=0"])
    for made in (distilled[0] / "corpora").glob("*/*"):
        assert (tmp_path / "run" / made.relative_to(distilled[0])).read_bytes() == made.read_bytes()


def test_interrupted_labelling_goes_on_where_it_stopped(sample_run, tmp_path, monkeypatch):
    monkeypatch.setenv("NER_MTL_CACHE", str(tmp_path))
    texts = [f"Иван уехал на {number} дней." for number in range(1100)]
    folder, tagger, asked = ModelFolder(sample_run / "model"), ner_mtl.load(sample_run / "model"), []
    pipe = tagger.pipe

    def failing_once(texts, *options):
        asked.append(texts)
        if len(asked) == 2:
            raise KeyboardInterrupt
        return pipe(texts, *options)

    tagger.pipe = failing_once
    monkeypatch.setattr(teaching, "open_teacher", lambda _: tagger)
    with pytest.raises(KeyboardInterrupt):
        list(teaching.candidates(folder, texts))
    assert len(list(teaching.candidates(folder, texts))) == len(texts)
    assert asked[1] == asked[2] and [text for part in (asked[0], *asked[2:]) for text in part] == texts


def test_a_transformer_teaches_what_it_tags(tiny_bert, tmp_path):
    network = Network(load_pretrained(str(tiny_bert), TransformerConfig()), {"a": TagSet("entities", ("X",))})
    save_model(network.eval(), tmp_path / "model", "a")
    texts = [*TEXTS[:3], "Да", " ".join(TEXTS * 3)]
    taggers = ner_mtl.load(tmp_path / "model"), teaching.open_teacher(ModelFolder(tmp_path / "model"))
    for plain, taught in zip(*(tagger.pipe(texts, threshold=0.001) for tagger in taggers), strict=True):
        scores = {entity[:3]: entity.score for entity in taught.entities}
        assert plain.entities
        assert all(scores.get(entity[:3], 0) == pytest.approx(entity.score, abs=0.02) for entity in plain.entities)


def test_teachers_are_averaged_and_the_likelier_of_overlapping_spans_wins():
    first = [(0, 4, "PER", 0.6), (0, 9, "ORG", 0.4), (10, 12, "LOC", 0.6)]
    second = [(0, 9, "ORG", 0.9), (20, 25, "LOC", 0.8)]
    assert agreed_spans([first, second], 0.35) == [Span(0, 9, "ORG"), Span(20, 25, "LOC")]


def test_a_sample_fits_its_budget_and_favours_rare_names():
    common = [Passage(f"он был в Москве {number} раз", 10) for number in range(500)]
    rare = [Passage(f"он был в А{number}ске", 10) for number in range(500)]
    drawn = sample(common + rare, 1000)
    assert len(drawn) == 100 and len(set(drawn) & set(rare)) > 65


def test_a_download_is_kept_only_if_its_digest_matches(tmp_path):
    (tmp_path / "a.txt").write_bytes(content := TEXTS[0].encode())
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/a.txt"
        source = TextSource(address, hashlib.sha256(content).hexdigest())
        assert read_passages([source], RepeatIndex([]), "general") == TEXTS[:1]
        for _ in range(2):
            with pytest.raises(NerMtlError, match="does not match"):
                TextSource(address, "0" * 64).local_path()
        server.shutdown()
    assert list(source.texts()) == TEXTS[:1]


def test_the_shipped_plan_is_whole(request):
    path = request.config.rootpath / "configs" / "shipped.yaml"
    plan = load_options(DistillPlan, path)
    assert all((path.parent / name).exists() for name in plan.teachers) and all(source.sha256 for source in plan.texts)


def added_texts(run, task):
    return [row["text"] for row in rows(run / "corpora" / task / "train.jsonl") if row["id"].startswith("teacher-")]


def test_texts_and_corpora_in_memory(sample_run, tmp_path):
    (news,) = load_tasks("sample_news")
    tasks = {"sample_news": {"train": news.train, "dev": news.dev, "test": news.test}}
    texts = iter([*TEXTS[:2], ner_mtl.Document("a", TEXTS[2]), news.test[0]])
    options = {"vectors": "none", "bilstm.hidden_size": 8, "trainer.max_steps": 1, "trainer.accelerator": "cpu"}
    run = ner_mtl.distill(teachers=sample_run / "model", texts=texts, tasks=tasks, options=options, output=tmp_path)
    assert added_texts(tmp_path, "sample_news") == TEXTS[:3]
    assert list(run.tagger.tasks) == ["sample_news"] and str(run).startswith("sample_news, exact F1: dev")
    with owning(tmp_path), pytest.raises(NerMtlError, match="another run"):
        ner_mtl.distill(teachers=sample_run / "model", texts=TEXTS, output=tmp_path)


def test_a_plan_trains_its_teacher_on_two_devices_and_reads_texts_beside_it(tmp_path, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    small = "vectors: none, bilstm.hidden_size: 8, trainer.max_steps: 1, trainer.accelerator: cpu, tasks: sample_news"
    (tmp_path / "teacher.yaml").write_text(f"{{{small}, trainer.devices: 2}}")
    (tmp_path / "a.txt").write_text(f"{TEXTS[0]}\n{TEXTS[1]}\n\n{TEXTS[2]}", "cp1251")
    (tmp_path / "b.csv").write_text(f"title,lead\n{TEXTS[3]},{TEXTS[4]}", "utf-8")
    texts = "[{path: a.txt, format: paragraphs, encoding: cp1251}, {path: b.csv, field: [title, lead]}]"
    (tmp_path / "plan.yaml").write_text(f"teachers: [teacher.yaml]\ntexts: {texts}\nstudent: {{{small}}}")
    ner_mtl.distill(tmp_path / "plan.yaml", output=tmp_path / "run")
    assert added_texts(tmp_path / "run", "sample_news") == [f"{TEXTS[0]}\n{TEXTS[1]}", *TEXTS[2:5]]


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--folds=3", "--folds cannot"),
        ("--tasks=sample_news:nested", "no flat task"),
        ("--tasks=sample_news=", "lacks"),
    ],
)
def test_students_that_the_teacher_does_not_fit(distilled, tmp_path, flag, message):
    flag += str(distilled[0] / "corpora" / "sample_business") * flag.endswith("=")
    with pytest.raises(SystemExit, match=message):
        main([*distilled[1], f"--output={tmp_path}", flag])


def test_a_finishing_run_goes_on_from_the_student(distilled, tmp_path):
    (plan := tmp_path / "plan.yaml").write_text("finish: {optimizer.learning_rate: 0, optimizer.average: false}")
    main([*distilled[1], f"--plan={plan}", f"--output={tmp_path / 'run'}", "--trainer.max_epochs=1"])
    first, second = (tmp_path / "run" / name / "model" / "weights.safetensors" for name in ("student", "finish"))
    assert first.read_bytes() == second.read_bytes()
