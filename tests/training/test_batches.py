import json
from collections import Counter

import numpy as np
import pytest

from ner_mtl.data.task_spec import task_entries
from ner_mtl.document import Document, Span
from ner_mtl.tags import TagSet
from ner_mtl.text.alignment import align
from ner_mtl.training.options import DataOptions, RunOptions
from ner_mtl.training.passages import TrainingTask
from ner_mtl.training.run import Training
from ner_mtl.training.sampler import TaskSampler

LENGTHS = {"large": np.tile([5, 10, 15], 1200), "small": np.tile([5, 10, 15], 75)}
TAGS = TagSet("entities", ("LOC", "PER"))
TEXT = "Олег Ильич Лисин ждёт. В Твери дождь. Вера спит в Нижнем Новгороде."
SPANS = [Span(0, 16, "PER"), Span(25, 30, "LOC"), Span(38, 42, "PER"), Span(50, 66, "LOC")]


def epoch(number, seed=1, rank=0, processes=1, **options):
    sampler = TaskSampler(LENGTHS, DataOptions(batch_tokens=50, **options), seed, rank, processes)
    sampler.set_epoch(number)
    draws = list(sampler)
    assert len(draws) == len(sampler)
    return draws


@pytest.mark.parametrize(
    ("smoothing", "weights", "ratio"), [(1, {}, 16), (0.5, {}, 4), (0, {}, 1), (0.5, {"small": 2}, 2)]
)
def test_shares_follow_smoothed_sizes(smoothing, weights, ratio):
    counts = Counter(draw.task for draw in epoch(0, smoothing=smoothing, weights=weights))
    assert counts["large"] / counts["small"] == pytest.approx(ratio, rel=0.02)


def test_every_passage_comes_equally_often_across_epochs():
    draws = [draw for number in range(3) for draw in epoch(number, smoothing=0.5)]
    for task, lengths in LENGTHS.items():
        counts = np.bincount([passage for draw in draws if draw.task == task for passage in draw.passages])
        assert len(counts) == len(lengths) and counts.min() >= counts.max() - 1 > 0


def test_the_plan_depends_on_seed_and_epoch_alone():
    assert epoch(2) == epoch(2) != epoch(3)
    assert epoch(2) != epoch(2, seed=2)


def test_processes_take_the_same_task_and_no_passage_twice():
    first, second = (epoch(0, rank=rank, processes=2, smoothing=1) for rank in (0, 1))
    assert [draw.task for draw in first] == [draw.task for draw in second]
    seen = [(draw.task, passage) for draw in first + second for passage in draw.passages]
    assert len(set(seen)) == len(seen) > 0.99 * sum(map(len, LENGTHS.values()))


def mentions(batch):
    return [
        (" ".join(words[first:end]), TAGS.labels[label])
        for row, words in enumerate(batch.passages)
        for first, end, label in zip(*TAGS.decode(batch.tags[: len(words), row]), strict=True)
    ]


@pytest.mark.parametrize(("context", "lengths"), [(0, [5, 4, 6]), (9, [9, 6]), (100, [15])])
def test_context_joins_sentences_and_keeps_their_entities(context, lengths):
    task = TrainingTask("t", TAGS, [align(Document("d", TEXT, SPANS), "entities")], context)
    batch = task.batch(range(len(lengths)), DataOptions(lowercase=0, uppercase=0, swap_mentions=0), seed=0)
    assert batch.lengths.tolist() == lengths
    assert mentions(batch) == [(TEXT[span.start : span.end], span.label) for span in SPANS]


def test_augmented_passages_keep_whole_mentions_with_their_labels_and_endings():
    other = Document("e", "Анна Ильинична из Южной Осетии", [Span(0, 14, "PER"), Span(18, 30, "LOC")])
    task = TrainingTask("t", TAGS, [align(document, "entities") for document in (Document("d", TEXT, SPANS), other)], 0)
    batch = task.batch([2] * 60, DataOptions(lowercase=0.5, uppercase=0.5, swap_mentions=1), seed=0)
    alike = [("Вера", "PER"), ("Анна Ильинична", "PER"), ("Нижнем Новгороде", "LOC")]
    assert set(mentions(batch)) == {(recase(text), label) for text, label in alike for recase in (str.lower, str.upper)}


def test_unpunctuated_passages_keep_their_spans_and_unknown_words():
    text = "Итак, ООО «Заря» — в Улан-Удэ, кажется."
    document = Document("d", text, [Span(6, 16, "PER"), Span(17, 18, "LOC"), Span(21, 29, "LOC")], unknown=[(31, 38)])
    task = TrainingTask("t", TAGS, [align(each, "entities") for each in (document, Document("e", "..."))], 0)
    batch = task.batch([0, 1], DataOptions(unpunctuated=1, swap_mentions=0), seed=0)
    assert list(map(" ".join, batch.passages)) == ["Итак ООО Заря в Улан - Удэ кажется", "..."]
    tags = [TAGS.names[allowed.argmax()] if allowed.sum() == 1 else "?" for allowed in batch.tags[:, 0]]
    assert " ".join(tags) == "O B-PER I-PER O B-LOC I-LOC I-LOC ?"


def test_sentences_can_be_joined_in_training_alone(tmp_path):
    records = ({"text": f"Иван пришёл. Было {hour} часов.", "entities": [[0, 4, "PER"]]} for hour in range(20))
    (corpus := tmp_path / "corpus.jsonl").write_text("\n".join(map(json.dumps, records)))

    def run(context):
        options = RunOptions(tasks=f"mine={corpus}", vectors="none", data=DataOptions(context=context))
        return Training(options, task_entries(options.tasks))

    plain, joined = (run(context).data.tasks["mine"].lengths for context in (0, 48))
    assert 2 * len(joined) == len(plain) and joined.sum() == plain.sum()
    assert run(48).network.encoder.context == 0


def rewritings(task, number, surname_first=1):
    """The forms that a passage takes in training, with its entities in brackets."""
    batch = task.batch([number] * 60, DataOptions(swap_mentions=0, surname_first=surname_first), 0)
    forms = set()
    for words, tags in zip(map(list, batch.passages), np.asarray(batch.tags).T, strict=True):
        for first, end, _ in zip(*TAGS.decode(tags[: len(words)]), strict=True):
            words[first] = f"[{words[first]}"
            words[end - 1] += "]"
        forms.add(" ".join(words))
    return forms


def test_names_are_rewritten_as_in_official_papers():
    text = "Ждут Анну Белову и Джона Смита. Звали Анну Ивановну и Петра Ильича Котова."
    spans = [Span(5, 16, "PER"), Span(19, 30, "PER"), Span(38, 51, "PER"), Span(54, 73, "PER")]
    task = TrainingTask("t", TAGS, [align(Document("d", text, spans), "entities")], 0)
    assert rewritings(task, 0) == {
        f"Ждут [Белову {given}] и [Джона Смита] ." for given in ("Анну Ивановну", "А . И .", "А .")
    }
    assert rewritings(task, 1) == {
        f"Звали [Анну Ивановну] и [Котова {ending}" for ending in ("Петра Ильича] .", "П . И .]", "П .]")
    }


def test_initials_keep_their_last_stop_only_when_names_are_rewritten():
    document = Document("d", "Котов П.И. ждёт в корпусе Б.", [Span(0, 9, "PER"), Span(18, 27, "LOC")])
    task = TrainingTask("t", TAGS, [align(document, "entities")], 0)
    assert rewritings(task, 0, 0.2) == {"[Котов П . И .] ждёт в [корпусе Б] ."}
    assert rewritings(task, 0, 0) == {"[Котов П . И] . ждёт в [корпусе Б] ."}
