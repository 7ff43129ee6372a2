import json

import pytest

import ner_mtl
from ner_mtl.cli.main import main


def evaluate(run, *options):
    main(["evaluate", f"--model={run / 'model'}", *map(str, options)])


def test_scores_and_errors_agree_with_the_run(sample_run, tmp_path, capsys):
    evaluate(sample_run, "--json", "--precision=fp32", "--errors", tmp_path / "errors.jsonl")
    scores = json.loads(capsys.readouterr().out)
    trained = json.loads((sample_run / "metrics.json").read_text())["tasks"]
    assert scores == {task: splits["test"] for task, splits in trained.items()}
    errors = [json.loads(line) for line in (tmp_path / "errors.jsonl").read_text().splitlines()]
    for task, figures in scores.items():
        not_found = round(figures["exact"]["support"] * (1 - figures["exact"]["recall"] / 100))
        assert sum(error["corpus"] == task and error["kind"] != "spurious" for error in errors) == not_found
    with pytest.raises(SystemExit, match="already exists"):
        evaluate(sample_run, "--errors", tmp_path / "errors.jsonl")


def test_one_head_on_another_corpus_counts_its_unknown_labels_as_missed(sample_run, capsys):
    evaluate(sample_run, "--tasks=sample_business", "--task=sample_news", "--split=all")
    report = capsys.readouterr().out
    assert next(line.split()[:4] for line in report.splitlines() if line.startswith("MONEY")) == [
        "MONEY",
        *["0.00"] * 3,
    ]
    assert "label: gold" in report
    with pytest.raises(SystemExit, match="labels words"):
        evaluate(sample_run, "--tasks=sample_pos", "--task=sample_news")


def test_factru_answers_are_one_file_a_document(sample_run, tmp_path, capsys):
    evaluate(sample_run, "--tasks=sample_news", "--factru-answers", tmp_path / "answers")
    assert f"test, {len(list((tmp_path / 'answers').glob('*.task1')))} documents" in capsys.readouterr().out
    with pytest.raises(SystemExit, match="no type for"):
        evaluate(sample_run, "--tasks=sample_business", "--factru-answers", tmp_path / "other")


def test_a_full_disk_leaves_neither_output(sample_run, tmp_path, full_disk, capsys):
    outputs = "--errors", tmp_path / "errors.jsonl", "--factru-answers", tmp_path / "answers"
    with pytest.raises(SystemExit, match="Make room"), full_disk(300):  # enough for each answer file
        evaluate(sample_run, "--tasks=sample_business", "--task=sample_news", *outputs)
    assert not list(tmp_path.iterdir())


def test_a_run_is_scored_on_its_own_split_of_a_corpus_however_that_is_given(quick, tmp_path, capsys):
    path = tmp_path / "my, corpus.jsonl"
    records = (
        {"text": f"Анна едет в дом {n}.", "entities": [[0, 4, "Имя клиента"]], "source": n // 4} for n in range(40)
    )
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    task = ner_mtl.Task(path, options=ner_mtl.ReadOptions(group="source", labels={"Имя клиента": "PER"}))
    run = ner_mtl.fit({"mine": task}, output=tmp_path / "run", options=quick | {"trainer.max_epochs": 1})
    assert ner_mtl.fit(config=tmp_path / "run/config.yaml", output=tmp_path / "run", resume=True).metrics == run.metrics
    for system in (run.tagger, tmp_path / "run"):
        result = ner_mtl.evaluate(system, path)
        assert list(result.by_label) == ["PER"]
        assert len({int(one.text[16:-1]) // 4 for one in result.predictions}) == 1
    capsys.readouterr()
    evaluate(tmp_path / "run")
    assert capsys.readouterr().out.startswith("mine, test, 4 documents")
