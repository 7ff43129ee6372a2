import csv
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import yaml

import ner_mtl
from ner_mtl import evaluate, train
from ner_mtl._internal.locks import owning
from ner_mtl.cli.main import main
from ner_mtl.data.tasks import load_tasks
from ner_mtl.evaluation.bootstrap import paired_bootstrap


def test_a_benchmark_reports_what_finished_and_resumes(quick_options, tmp_path, capsys):
    rows = {"=small|one": {"seeds": [1, 2]}, "broken": {"encoder": "./nowhere"}, "slovnet": None}
    (tmp_path / "plan.yaml").write_text(yaml.safe_dump({"rows": rows, "seeds": [1]}, sort_keys=False))
    command = ["benchmark", f"--plan={tmp_path / 'plan.yaml'}", f"--output={tmp_path}", "--workers=2", *quick_options]
    # As a benchmark that was killed before it scored this run left it.
    early = tmp_path / "sample_news+sample_business+sample_pos/small-one/seed-2"
    train.main([*quick_options, "--seed_everything=2", "--test=false", f"--output={early}"])
    stamp = (early / "metrics.json").stat().st_mtime_ns
    with pytest.raises(SystemExit, match=r"1 of 4 runs failed.*cannot open the encoder"):
        main(command)
    records = list(csv.DictReader((tmp_path / "results.csv").read_text().splitlines()))
    assert [record["task"] for record in records if record["row"] == "slovnet"] == ["sample_news"]
    ours = [record for record in records if (record["row"], record["task"]) == ("'=small|one", "sample_news")]
    models = sorted(tmp_path.glob("*/small-one/seed-?/model"))
    scores = [evaluate(ner_mtl.load(model), *load_tasks("sample_news")).scores()["score"] for model in models]
    assert [float(record["score"]) for record in ours] == pytest.approx(scores) and len(scores) == 2
    assert all(float(ours[0][cost]) > 0 for cost in ("tokens_per_second", "memory_mb", "size_mb", "training_minutes"))
    markdown = "## " + capsys.readouterr().out.partition("## ")[2]
    assert f"| =small\\|one | 2 | {np.mean(scores):.2f} ± {np.std(scores, ddof=1):.2f} |" in markdown
    assert (early / "metrics.json").stat().st_mtime_ns == stamp
    assert (tmp_path / "results.png").read_bytes().startswith(b"\x89PNG")

    del rows["broken"]
    (tmp_path / "plan.yaml").write_text(yaml.safe_dump({"rows": rows}, sort_keys=False))
    (early / "stages.json").unlink()  # 0.3.0 wrote none
    main(command)
    assert capsys.readouterr().out == markdown
    with pytest.raises(SystemExit, match=r"began with --trainer\.max_epochs 4"):
        main([*command, "--trainer.max_epochs=5"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"options": {"transformer.context": 5}}, "transformer.context does not apply"),
        ({"tasks": "gareev,sample_news"}, "on request"),
        ({"rows": {"a": {"seed_everything": 5}}}, "seed_everything cannot be given"),
        ({"rows": {"slovnet": {"patience": 5}}}, "takes no options"),
        ({"rows": {"a b": {}, "A-B": {}}}, "share a folder"),
        ({"workers": 0}, "workers must be"),
    ],
)
def test_a_mistake_is_refused_before_any_run(arguments, message, tmp_path, monkeypatch):
    monkeypatch.delenv("NER_MTL_DATA", raising=False)
    with pytest.raises(ner_mtl.NerMtlError, match=message):
        ner_mtl.benchmark(**{"encoders": "bilstm", "tasks": "sample_news"} | arguments, output=tmp_path / "out")
    assert not list(tmp_path.iterdir())


def test_a_folder_in_use_is_refused(tmp_path):
    with owning(tmp_path), pytest.raises(ner_mtl.NerMtlError, match="another run"):
        ner_mtl.benchmark(encoders="bilstm", tasks="sample_news", output=tmp_path)


def test_documents_in_memory_with_shared_and_own_options(tiny_bert, tmp_path):
    (news,) = load_tasks("sample_news")
    splits = {"train": news.train, "dev": news.dev, "test": news.test}
    rows = {"bert\x1b[2J": {"encoder": str(tiny_bert)}, "small": {"bilstm.hidden_size": 8}}
    options = {"vectors": "none", "bilstm.hidden_size": 16, "trainer.max_steps": 1, "trainer.accelerator": "cpu"}
    settings = {"rows": rows, "seeds": [1], "options": options, "output": tmp_path, "workers": 2}
    report = ner_mtl.benchmark(tasks={"mine": splits}, **settings)
    assert [(record["row"], record["task"]) for record in report.records] == [(row, "mine") for row in rows]
    assert "\x1b" not in str(report) and f"{report}\n" == (tmp_path / "results.md").read_text("utf-8")
    assert yaml.safe_load((tmp_path / "mine/small/seed-1/config.yaml").read_bytes())["bilstm"]["hidden_size"] == 8

    splits["test"] = [replace(document, text=document.text + " Да.") for document in news.test]
    with pytest.raises(ner_mtl.NerMtlError, match="corpora have changed"):
        ner_mtl.benchmark(rows={"slovnet": None}, tasks={"mine": splits}, output=tmp_path)


def test_it_imports_where_there_is_no_resource_module():
    script = "import sys; sys.modules['resource'] = sys.modules['fcntl'] = None; import ner_mtl; ner_mtl.benchmark"
    subprocess.run([sys.executable, "-c", script], check=True)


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
