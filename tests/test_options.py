"""The one way that dataclasses of options are read from files, mappings and flags."""

import pickle
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

import pytest

from ner_mtl import NerMtlError
from ner_mtl._internal.bounds import Positive, Seed, Share
from ner_mtl._internal.options import load_options, options_parser, parse_flags, read_config


@dataclass
class Text:
    path: str
    tokens: Positive | None = None


@dataclass
class Data:
    share: Share = 0.5
    weights: dict[str, Share] = field(default_factory=dict)


@dataclass
class Plan:
    trials: Positive = 1
    output: str | None = None
    seeds: list[Seed] = field(default_factory=list)
    texts: list[Text | str] = field(default_factory=list)
    rows: dict[str, Any] = field(default_factory=dict)
    data: Data = field(default_factory=Data)


@dataclass(frozen=True)
class Dashed:
    """Options.

    Args:
        mask_rate: Such as 15%.
    """

    flags: ClassVar = "dashed"
    mask_rate: Share = 0.15
    buckets: tuple[Positive, ...] = (64,)
    local_start: bool = False


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def written(text):
    Path("plan.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return "plan.yaml"


def test_later_sources_win_in_either_spelling():
    file = written("trials: 0\nseeds:\ndata:\n  share: 1e-3\n  weights: {a: 1}\ntexts: [a, {path: b, tokens: 2}]")
    plan = load_options(Plan, file, None, {"data.weights.b-c": 0, "output": Path("out")}, {"trials": 3, "seeds+": 7})
    assert plan == Plan(3, "out", [7], ["a", Text("b", 2)], {}, Data(0.001, {"a": 1, "b-c": 0}))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("trials: 1\nrows: [a\n", "3: not YAML"),
        ("trials: 1\nrows: {ряд: }".encode("cp1251"), "2: this is not UTF-8"),
        ("rows:\n  a: {}\n  a: {}", "3: a is given twice"),
        ("trials: 1\noutput: !!python/object/apply:os.getcwd []", "2: the tag"),
        ("seeds: []\ntrials: 0", "2: trials must be at least 1, not 0"),
        ("seeds: []\ntrials:", "2: trials needs a value"),
        ("seeds: []\ntrials: many", "2: bad value for trials"),
        ("seeds: []\ntrial: 2", "2: unknown option 'trial'; did you mean 'trials'"),
        ("trials: 1\nseeds: 2", "2: seeds must be a list"),
        ("seeds:\n  - 1\n  - -1", "3: seeds must be from 0"),
        ("seeds:\n  - 1\n  - yes", "3: bad value for seeds"),
        ("trials: 1\ndata: 3", "2: data needs options of its own"),
        ("data:\n  weights: {}\n  share: .nan", "3: data.share must be from 0 to 1"),
        ("data.weights:\n  a: 1\n  b: 2", "3: data.weights.b must be from 0 to 1"),
        ("texts:\n  - a\n  - path: a\n    tokens: 0", "4: texts.tokens must be at least 1"),
        ("texts:\n  - a\n  - tokens: 1", "3: bad value for texts"),
    ],
)
def test_a_mistake_gets_its_line(text, message):
    with pytest.raises(NerMtlError, match=rf"^plan\.yaml:{message}"):
        load_options(Plan, written(text))


def test_a_part_of_a_file_keeps_its_lines_in_another_process():
    row = pickle.loads(pickle.dumps(read_config(written("rows:\n  a:\n    seeds: []\n    trials: 0")).at("rows", "a")))
    with pytest.raises(NerMtlError, match=r"^plan\.yaml:4: trials"):
        load_options(Plan, row)
    with pytest.raises(NerMtlError, match=r"^trials must be"):
        load_options(Plan, row, {"trials": -1})


def test_files_as_people_save_them():
    file = written("a: &a {x: 1, y: 2}\r\nno: {<<: *a, y: 2024-01-31}\r\n0.10: ряд\r\n".encode("utf-8-sig"))
    assert read_config(file) == {"a": {"x": 1, "y": 2}, "no": {"x": 1, "y": "2024-01-31"}, "0.10": "ряд"}


def test_aliases_cannot_fill_memory():
    levels = "".join(f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 10)}]\n" for n in range(9))
    with pytest.raises(NerMtlError, match="has over 100,000 entries"):
        read_config(written("a0: &a0 x\n" + levels))


def test_a_class_in_an_open_mapping_is_not_imported():
    rows = {"a": {"class_path": "tabnanny.Whitespace", "init_args": {"ws": " "}}}
    assert load_options(Plan, {"rows": rows}).rows == rows
    assert "tabnanny" not in sys.modules


def test_flags_give_only_what_was_said_and_keep_the_files_lines():
    parser = options_parser("test", "", "", Dashed)
    file = written("local_start: false\nmask_rate: 7")
    given = parse_flags(parser, ["--config", file, "--buckets", "1", "2", "--local-start"])
    assert given == {"mask_rate": 7, "buckets": [1, 2], "local_start": True}
    assert load_options(Dashed, given, {"mask_rate": 1}) == Dashed(1, (1, 2), True)
    with pytest.raises(NerMtlError, match=r"^plan\.yaml:2: --mask-rate must be"):
        load_options(Dashed, given)
    with pytest.raises(NerMtlError, match=r"^--mask-rate must be"):
        load_options(Dashed, parse_flags(parser, ["--config", file, "--mask-rate=7"]))
    assert "Such as 15%." in parser.format_help()
