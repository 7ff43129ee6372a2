import json

import pytest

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
