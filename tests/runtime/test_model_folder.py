import json
import shutil
from pathlib import Path

import onnx
import pytest

import ner_mtl
from ner_mtl.errors import InputError
from ner_mtl.runtime.folder import MANIFEST, ModelFolder, write_manifest
from ner_mtl.training.export import load_network, save_model

# Every later release must read these folders. Never write them again.
VERSION_1, VERSION_2 = Path(__file__).with_name("version_1"), Path(__file__).with_name("version_2")


@pytest.fixture
def copy(model, tmp_path):
    return shutil.copytree(model, tmp_path / "копия модели")


def edit_manifest(folder, **changes):
    manifest = json.loads((folder / MANIFEST).read_bytes())
    (folder / MANIFEST).write_text(json.dumps(manifest | changes))


def rewrite(folder, name, content):
    """Change a file and its checksum too."""
    opened = ModelFolder(folder)
    (folder / MANIFEST).unlink()
    (folder / name).write_bytes(content)
    write_manifest(folder, opened.encoder, opened.tasks, opened.head_settings, opened.default_task, "general")


def assert_gives_expected_output(folder, precision):
    expected = json.loads((VERSION_1 / "expected.json").read_bytes())
    tagger = ner_mtl.load(folder, list(expected["layers"]), precision=precision)
    for task, found in tagger(expected["text"]).layers.items():
        assert [list(entity[:4]) for entity in found] == [entity[:4] for entity in expected["layers"][task]]
        scores = [entity[4] for entity in expected["layers"][task]]
        assert [entity.score for entity in found] == pytest.approx(scores, abs=1e-4 if precision == "fp32" else 0.05)


@pytest.mark.parametrize("precision", ["int8", "fp32"])
def test_version_1_still_tags(precision):
    assert_gives_expected_output(VERSION_1 / "model", precision)


def test_version_1_still_loads_for_training(tmp_path):
    network = load_network(VERSION_1 / "model")
    save_model(network, tmp_path / "model", next(iter(network.heads)))
    assert_gives_expected_output(tmp_path / "model", "fp32")


def test_version_2_still_tags_with_every_head_and_loads_for_training(tmp_path):
    expected = json.loads((VERSION_2 / "expected.json").read_bytes())
    save_model(load_network(VERSION_2 / "model"), tmp_path / "model", "nested")
    for folder, precision in (VERSION_2, "int8"), (VERSION_2, "fp32"), (tmp_path, "fp32"):
        doc = ner_mtl.load(folder / "model", list(expected["entities"]), precision=precision)(expected["text"])
        for task, entities in expected["entities"].items():
            assert [[entity.text, entity.label] for entity in doc.layers[task]] == entities
        for task, relations in expected["relations"].items():
            assert [[each.head.text, each.tail.text, each.label] for each in doc.relation_layers[task]] == relations


def test_a_copy_tags_alike(copy, tagger, texts):
    assert ner_mtl.load(copy)(texts[5]) == tagger(texts[5])
    assert {path.suffix for path in copy.iterdir()} == {".json", ".onnx", ".safetensors"}
    assert len({path.stat().st_mode for path in copy.iterdir()}) == 1


@pytest.mark.parametrize("load", [ner_mtl.load, load_network])
def test_any_damaged_file_is_noticed(copy, load):
    for path in list(copy.iterdir()):
        content = path.read_bytes()
        for damaged in content[: len(content) // 2], content[:-9] + bytes([content[-9] ^ 0x80]) + content[-8:], None:
            path.unlink()
            if damaged:
                path.write_bytes(damaged)
            with pytest.raises(InputError, match=r"damaged|has no model\.json"):
                load(copy)
        path.write_bytes(content)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"version": 99, "tasks": "in a new form"}, "version 99.*Upgrade"),
        ({"format": "other"}, "not a model folder"),
        ({"encoder": {}}, "damaged"),
        ({"tasks": [{"name": "news", "kind": "entities", "labels": ["PER"]}]}, "damaged"),
        ({"tasks": [{"name": "news", "kind": "entities", "labels": ["LOC", "ORG", ["PER"]]}]}, "not text"),
        ({"encoder": {"kind": "os:system", "precisions": ["fp32"], "config": {}}}, "unknown encoder 'os:system'"),
        ({"tasks": [{"name": "news", "kind": "entities", "labels": [], "head": "os:system"}]}, "unknown head"),
        ({"language": "tlh"}, "unknown language"),
        ({"files": {}}, "does not list"),
        ({"files": {"../beside": {}}}, "leads out"),
    ],
)
def test_a_wrong_manifest_is_refused(copy, changes, message):
    edit_manifest(copy, **changes)
    with pytest.raises(InputError, match=message):
        ner_mtl.load(copy)


def test_a_relation_head_with_labels_missing_is_refused(tmp_path):
    copy = shutil.copytree(VERSION_2 / "model", tmp_path / "model")
    tasks = json.loads((copy / MANIFEST).read_bytes())["tasks"]
    next(task["relations"] for task in tasks if task["relations"])["labels"].pop()
    edit_manifest(copy, tasks=tasks)
    with pytest.raises(InputError, match="does not fit its labels"):
        ner_mtl.load(copy)


def test_the_wrong_folder_is_explained(copy):
    with pytest.raises(InputError, match="no such model folder"):
        ner_mtl.load(copy / "nowhere")
    with pytest.raises(InputError, match=r"Did you mean .*model\?"):
        ner_mtl.load(VERSION_1)


def test_a_link_out_of_the_folder_is_refused(copy):
    outside = (copy / "weights.safetensors").rename(copy.parent / "outside")
    (copy / "weights.safetensors").symlink_to(outside)
    with pytest.raises(InputError, match="leads out"):
        ner_mtl.load(copy)


@pytest.mark.parametrize("location", ["inside", "../outside", "{parent}/outside", "link"])
def test_a_graph_reads_weights_only_from_its_folder(copy, location):
    graph = onnx.load(copy / "words.int8.onnx")
    tensor = max(graph.graph.initializer, key=lambda tensor: len(tensor.raw_data))
    for path in copy / "inside", copy.parent / "outside":
        path.write_bytes(tensor.raw_data)
    tensor.ClearField("raw_data")
    tensor.data_location = onnx.TensorProto.EXTERNAL
    tensor.external_data.add(key="location", value=location.format(parent=copy.parent))
    rewrite(copy, "words.int8.onnx", graph.SerializeToString())
    (copy / "link").symlink_to(copy.parent / "outside")
    if location == "inside":
        assert ner_mtl.load(copy).task == "news"
    else:
        with pytest.raises(InputError, match="does not list"):
            ner_mtl.load(copy)


def test_a_transformers_config_cannot_name_code(random_network, tiny_bert, tmp_path):
    save_model(random_network(tiny_bert), folder := tmp_path / "model", "news")
    config = json.loads((folder / "transformer.json").read_bytes())
    assert str(tiny_bert) not in json.dumps(config)
    rewrite(folder, "own.py", f"open({str(tmp_path / 'ran')!r}, 'w')".encode())
    config |= {"auto_map": {"AutoModel": "own.Model"}, "_name_or_path": str(folder), "attn_implementation": "own"}
    rewrite(folder, "transformer.json", json.dumps(config).encode())
    assert type(load_network(folder).encoder.transformer).__name__ == "BertModel"
    assert not (tmp_path / "ran").exists()
