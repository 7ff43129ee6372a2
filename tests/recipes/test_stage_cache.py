import pytest

from ner_mtl import NerMtlError
from ner_mtl._internal.stage_cache import StageCache, contents, shared_stage


def test_a_stage_runs_again_only_if_its_inputs_changed_or_its_outputs_are_gone(tmp_path):
    source, result = tmp_path / "source", tmp_path / "result"

    def run(option):
        return StageCache(tmp_path).run("copy", [option, contents([source])], [result], result.touch)

    source.write_text("one")
    assert [run(1), run(1), run(2), run(2)] == [True, False, True, False]
    source.write_text("two")
    assert [run(2), run(2)] == [True, False]
    result.unlink()
    assert run(2)


def test_a_stage_that_broke_off_is_not_done_even_on_its_earlier_inputs(tmp_path):
    StageCache(tmp_path).run("stage", 1, [], list)
    with pytest.raises(ZeroDivisionError):
        StageCache(tmp_path).run("stage", 2, [], lambda: 1 / 0)
    assert StageCache(tmp_path).run("stage", 1, [], list)


@pytest.mark.parametrize("is_old", [False, True])
def test_held_inputs_cannot_change(tmp_path, is_old):
    if is_old:
        (tmp_path / "corpora.crc").write_text("1")
    else:
        StageCache(tmp_path).hold("corpora.crc", "1", "")
    with pytest.raises(NerMtlError, match="they have changed since"):
        StageCache(tmp_path).hold("corpora.crc", "2", "they have changed")
    StageCache(tmp_path).hold("corpora.crc", "1", "")


def test_two_runs_can_make_one_shared_stage(tmp_path):
    def write(folder):
        folder.mkdir()
        (folder / "file").touch()

    def write_slowly(folder):
        shared_stage(tmp_path, "words", 1, write)
        write(folder)

    assert (shared_stage(tmp_path, "words", 1, write_slowly) / "file").exists()
