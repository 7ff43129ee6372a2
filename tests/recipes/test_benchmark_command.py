import csv

import numpy as np
import pytest
import yaml

import ner_mtl
from ner_mtl import evaluate
from ner_mtl.cli.main import main
from ner_mtl.data.tasks import load_tasks
from ner_mtl.evaluation.bootstrap import paired_bootstrap
from ner_mtl.recipes.benchmark.run import make_cells
from ner_mtl.training.command import TrainingCLI


def test_a_benchmark_reports_what_finished_and_resumes(quick_options, tmp_path, capsys):
    rows = {"=small|one": {"seeds": [1, 2]}, "broken": {"encoder": "./nowhere"}, "slovnet": None}
    (tmp_path / "plan.yaml").write_text(yaml.safe_dump({"rows": rows, "seeds": [1]}, sort_keys=False))
    command = ["benchmark", f"--plan={tmp_path / 'plan.yaml'}", f"--output={tmp_path}", "--workers=2", *quick_options]
    (early,) = make_cells(
        {"=small|one": {}}, [quick_options[0].partition("=")[2]], [2], tmp_path, quick_options, tmp_path
    )
    TrainingCLI(early.flags).train()  # as a benchmark that was killed before it scored this run left it
    with pytest.raises(SystemExit, match=r"1 of 4 runs failed.*cannot open the encoder"):
        main(command)
    records = list(csv.DictReader((tmp_path / "results.csv").read_text().splitlines()))
    assert [record["task"] for record in records if record["row"] == "slovnet"] == ["sample_news"]
    ours = [record for record in records if (record["row"], record["task"]) == ("'=small|one", "sample_news")]
    models = sorted(tmp_path.glob("*/small-one/seed-?/model"))
    scores = [evaluate(ner_mtl.load(model), *load_tasks("sample_news")).scores()["score"] for model in models]
    assert [float(record["score"]) for record in ours] == pytest.approx(scores) and len(scores) == 2
    assert all(float(ours[0][cost]) > 0 for cost in ("tokens_per_second", "memory_mb", "size_mb", "training_minutes"))
    markdown = capsys.readouterr().out
    assert f"| =small\\|one | 2 | {np.mean(scores):.2f} ± {np.std(scores, ddof=1):.2f} |" in markdown
    assert (tmp_path / "results.png").read_bytes().startswith(b"\x89PNG")

    del rows["broken"]
    (tmp_path / "plan.yaml").write_text(yaml.safe_dump({"rows": rows}, sort_keys=False))
    main(command)
    assert capsys.readouterr().out == markdown
    with pytest.raises(SystemExit, match=r"began with --trainer\.max_epochs 4"):
        main([*command, "--trainer.max_epochs=5"])


def test_a_bad_option_is_refused_before_any_run(tmp_path):
    with pytest.raises(SystemExit, match="nonsense"):
        main(["benchmark", "--encoders=bilstm", "--tasks=sample_news", f"--output={tmp_path}", "--nonsense=1"])
    assert not list(tmp_path.iterdir())


def test_a_rows_own_options_win_and_changed_corpora_are_refused(tmp_path):
    (cell,) = make_cells({"row": {"vectors": "none"}}, ["sample_news"], [1], tmp_path, ["--vectors=navec"], tmp_path)
    assert TrainingCLI(cell.flags).options.vectors == "none"

    corpus = tmp_path / "mine.conll"
    command = ["benchmark", "--encoders=slovnet", f"--tasks=mine={corpus}", f"--output={tmp_path / 'out'}"]
    corpus.write_text("".join(f"Олег B-PER\nспит O\n{n} O\n\n" for n in range(20)), encoding="utf-8")
    main(command)
    corpus.write_text(corpus.read_text("utf-8").replace("Олег", "Иван"), encoding="utf-8")
    with pytest.raises(SystemExit, match="corpora have changed"):
        main(command)


def counts(right):
    return np.stack([right, np.full_like(right, 20)] * 2, -1)[None]


def test_the_bootstrap_is_paired_and_matches_the_normal_interval():
    rng = np.random.default_rng(0)
    right, gain = rng.integers(2, 18, 200), rng.integers(-1, 3, 200)
    assert paired_bootstrap(counts(right), counts(right)) == (0, 0, 0, 1)
    points, low, high, p_value = paired_bootstrap(counts(right + gain), counts(right))
    margin = 1.96 * 5 * gain.std() / 200**0.5
    assert (points, low, high) == pytest.approx((5 * gain.mean(), points - margin, points + margin), abs=0.08)
    assert p_value < 0.01
