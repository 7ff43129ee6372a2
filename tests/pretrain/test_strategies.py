import csv
import json
import random

import pytest
import yaml

import ner_mtl
from ner_mtl._internal.locks import owning
from ner_mtl._internal.options import load_options
from ner_mtl.cli.main import main
from ner_mtl.recipes.pretrain.options import PretrainOptions
from ner_mtl.recipes.pretrain.strategies import MODELS, Comparison


@pytest.fixture
def corpus(tmp_path):
    (folder := tmp_path / "corpus").mkdir()
    for number in range(10):
        material = random.Random(number).choice(["сплав", "полимер", "раствор"])
        (folder / f"{number}.txt").write_text(f"{number} кг {material}", "utf-8")
        lines = (
            f"T1\tValue 0 4\t{number} кг",
            f"T2\tMaterial 5 {5 + len(material)}\t{material}",
            "R1\tOf Arg1:T1 Arg2:T2",
        )
        (folder / f"{number}.ann").write_text("\n".join(lines), "utf-8")
    return folder


def test_one_command_gives_the_table_and_a_repeat_trains_nothing(small_flags, general_file, corpus, tmp_path, capsys):
    training = {"trainer.max_steps": 1, "trainer.accelerator": "cpu", "trainer.logger": False, "heads.hidden_size": 8}
    (plan := tmp_path / "plan.yaml").write_text(yaml.safe_dump({"training": training, "seeds": [4]}))
    output = tmp_path / "ten"
    command = ["strategies", f"--plan={plan}", f"--task=own:mlp+relations={corpus}", f"--output={output}"]
    command += [*small_flags, "--max-steps=1", "--general", str(general_file)]
    main(command)
    table = capsys.readouterr().out
    assert [line.split()[1] for line in table.splitlines()[2:12]] == list(MODELS)
    for row in csv.DictReader((output / "results.csv").open()):
        run = output / row["model"] / "seed-4"
        scores = json.loads((run / "metrics.json").read_text())["tasks"]["own"][row["split"]]
        assert float(row["Entity R"]) == scores["exact"]["macro"]["recall"]
        assert float(row["Relation (gold) F"]) == scores["relations"]["gold_entities"]["macro"]["f1"]
        encoder = "VII/encoder/general" if row["model"] == "I" else f"{row['model']}/encoder"
        assert yaml.safe_load((run / "config.yaml").read_text())["encoder"] == str(output / encoder / "model")
    saved = yaml.safe_load((output / "X" / "encoder" / "config.yaml").read_text())
    assert (saved["strategy"], saved["vocabulary"]) == ("pipeline", "concat") and str(corpus) in saved["exclude_tasks"]

    written = {path: path.stat().st_mtime_ns for path in output.rglob("metrics.json")}
    main(command)
    assert capsys.readouterr().out == table
    assert written == {path: path.stat().st_mtime_ns for path in output.rglob("metrics.json")}
    (corpus / "0.txt").write_text((corpus / "0.txt").read_text("utf-8") + " и вода", "utf-8")
    with pytest.raises(SystemExit, match="has changed"):
        main(command)


@pytest.mark.parametrize(("name", "folds"), [("ten_models", True), ("ten_models_small", False)])
def test_the_shipped_plans_are_valid_and_keep_scored_text_out(name, folds, request, tmp_path):
    plan = yaml.safe_load((request.config.rootpath / "configs" / f"{name}.yaml").read_text("utf-8"))
    texts = {"general": [__file__], "texts": [__file__], "output": tmp_path}
    options = load_options(PretrainOptions, plan["pretraining"], texts)
    options = Comparison(options, [plan["training"]], plan["task"]).pretraining
    assert options.exclude_tasks == plan["task"] and options.exclude_train == folds


def test_mistakes_are_refused_before_any_pretraining(corpus, tmp_path):
    def compare(**changes):
        given = {"texts": ["Сплав."], "general": ["Река."], "task": {"own:mlp+relations": corpus}} | changes
        ner_mtl.compare_strategies({"pretraining": {"model": "scratch"}}, output=tmp_path / "out", **given)

    with pytest.raises(ner_mtl.NerMtlError, match="with a relation head"):
        compare(task={"own": corpus})
    with pytest.raises(ner_mtl.NerMtlError, match="hidden_size does not apply"):
        compare(training={"bilstm.hidden_size": 8})
    with owning(tmp_path / "out"), pytest.raises(ner_mtl.NerMtlError, match="another run"):
        compare()
    assert not list((tmp_path / "out").glob("[!.]*"))
