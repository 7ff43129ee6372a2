"""One small corpus, in the shapes that annotation tools and published datasets give it."""

import csv
import io
import json

import pytest

import ner_mtl
from ner_mtl import NerMtlError, read_corpus, write_corpus

TEXTS = ["Марина Котова живёт в Туле .", "Игорь Панкратов работает в Омске .", "Снег идёт весь день ."]
SPANS = [[(0, 13, "PER"), (22, 26, "LOC")], [(0, 15, "PER"), (27, 32, "LOC")], []]
TAGS = ["B-PER I-PER O O B-LOC O", "B-PER I-PER O O B-LOC O", "O O O O O"]
NAMES = [("Марина Котова", "PER"), ("Туле", "LOC"), ("Игорь Панкратов", "PER"), ("Омске", "LOC")]
ROWS = list(zip(range(3), TEXTS, SPANS, TAGS, strict=True))


def lines(record):
    return "".join(json.dumps(record(*row), ensure_ascii=False) + "\n" for row in ROWS)


def table(header, row, separator=","):
    csv.writer(out := io.StringIO(), delimiter=separator).writerows([header.split(), *(row(*each) for each in ROWS)])
    return out.getvalue()


def columns(template):
    def sentence(number, text, _, tags):
        pairs = enumerate(zip(text.split(), tags.split(), strict=True), 1)
        return "".join(template.format(s=number, n=n, word=word, tag=tag) + "\n" for n, (word, tag) in pairs)

    return ("" if "{s}" in template else "\n").join(sentence(*row) for row in ROWS)


def keyed(text, spans, keys):
    """Spans as objects. The keys are those of the start, end, label and, if there is one, the quote."""
    return [dict(zip(keys.split(), (*span, text[span[0] : span[1]]), strict=False)) for span in spans]


def studio(text, spans):
    return [{"start": start, "end": end, "text": text[start:end], "labels": [label]} for start, end, label in spans]


def results(text, spans):
    return [{"type": "labels", "from_name": "label", "value": value} for value in studio(text, spans)]


EXPORTS = {
    "doccano-data.jsonl": lines(lambda n, text, spans, _: {"id": n, "data": text, "label": spans}),
    "doccano.csv": table("id text label", lambda n, text, spans, _: [n, text, spans]),
    "studio-undefined.json": lines(
        lambda n, text, spans, _: {"data": {"$undefined$": text}, "annotations": [{"result": results(text, spans)}]}
    ),
    "studio-storage.json": lines(
        lambda n, text, spans, _: {"result": results(text, spans), "task": {"id": n, "data": {"text": text}}}
    ),
    "studio.csv": table(
        "annotation_id annotator id ner text",
        lambda n, text, spans, _: [n, 1, n, json.dumps(studio(text, spans)), text],
    ),
    "pipeline.jsonl": lines(
        lambda n, text, spans, _: {"text": text, "entities": keyed(text, spans, "start end entity_group word")}
    ),
    "camel-case.jsonl": lines(
        lambda n, text, spans, _: {"Text": text, "Entities": keyed(text, spans, "BeginOffset EndOffset Type")}
    ),
    "two-strings.jsonl": lines(
        lambda n, text, spans, _: {"masked": "*" * 40, "raw": text, "mask": keyed(text, spans, "start end label value")}
    ),
    "lengths.jsonl": lines(
        lambda n, text, spans, _: {
            "text": text,
            "entities": [{"offset": start, "length": end - start, "type": label} for start, end, label in spans],
        }
    ),
    "inclusive.jsonl": lines(
        lambda n, text, spans, _: {"sentences": text, "ners": [[start, end - 1, label] for start, end, label in spans]}
    ),
    "brat-lines.jsonl": lines(
        lambda n, text, spans, _: {
            "text": text,
            "entities": [f"T{start}\t{label} {start} {end}\t{text[start:end]}" for start, end, label in spans],
            "relations": [f"R1\tIN Arg1:T0 Arg2:T{start}" for start, *_ in spans[1:]],
        }
    ),
    "gliner.json": lines(
        lambda n, text, spans, _: {"tokenized_text": text.split(), "ner": [[0, 1, "PER"], [4, 4, "LOC"]][: len(spans)]}
    ),
    "by-id.json": json.dumps({f"d{n}": {"text": text, "entities": spans} for n, text, spans, _ in ROWS}),
    "pandas.json": json.dumps({"text": dict(enumerate(TEXTS)), "entities": dict(enumerate(SPANS))}),
    "annotator.json": json.dumps({"classes": [], "annotations": [[t, {"entities": s}] for _, t, s, _ in ROWS]}),
    "lists.csv": table("Sentence Tag", lambda n, text, _, tags: [text, tags.split()], ";"),
    "tags-first.csv": table("labels text", lambda n, text, _, tags: [tags, text]),
    "padded.csv": "Sentence #, Word, Tag\n" + columns("Sentence: {s}, {word}, {tag}"),
    "lists-as-strings.jsonl": lines(lambda n, text, spans, _: {"text": text, "label": str(spans)}),
    "pandas.csv": "review_id,word_id,word,ner\n" + columns("r{s},{n},{word},{tag}"),
    "tags-first.bio": columns("{tag}\t{word}"),
    "wikiann.txt": columns("ru:{word}\t{tag}"),
    "wikineural.conllu": columns("{n}\t{word}\t{tag}"),
    "multinerd.tsv": columns("{n}\t{word}\t{tag}").replace("B-LOC", "B-LOC\tQ1\tгород в России"),
    "two-layers.tsv": "#\thttp://example.org [2009]\n" + columns("{n}\t{word}\t{tag}\tO"),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_is_read_as_it_is(write, labelled, name):
    documents = read_corpus(write(name, EXPORTS[name]))
    assert ([each.text.replace(" .", ".") for each in documents], labelled(documents)) == (
        [text.replace(" .", ".") for text in TEXTS],
        NAMES,
    )


def test_each_refusal_names_the_option_that_is_needed_next(write, labelled):
    def record(number, text, spans, _):
        return {"тело": text, "шум": "ш " * 40, "найдено": keyed(text, spans, "от до что")}

    path, options = write("a.jsonl", lines(record)), {}
    for message, more in [
        ("it has 'тело', 'шум', 'найдено'.*--spans", {"spans": "найдено"}),
        ("--field", {"field": "тело"}),
        ("'от', 'до', 'что'.*--start and --end", {"start": "от", "end": "до"}),
        ("--label", {"label": "что"}),
    ]:
        with pytest.raises(NerMtlError, match=message):
            read_corpus(path, **options)
        options |= more
    assert labelled(read_corpus(path, **options)) == NAMES


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("prose.txt", "Иван живёт в Туле\nАнна едет в Омск\n", "--tokens and --tags"),
        ("moved.jsonl", lines(lambda n, text, spans, _: {"text": f"Вот{text}", "label": spans}), "cut a word"),
        ("edited.csv", EXPORTS["studio.csv"].replace(",Марина", ",Мария"), "was the text changed"),
        ("some-files.jsonl", EXPORTS["doccano-data.jsonl"].replace(TEXTS[1], "/data/upload/1/a b.txt"), "addresses"),
        ("names.jsonl", '{"text": "Анна", "entities": [{"text": "Анна", "label": "PER"}]}', "found no offsets"),
    ],
)
def test_what_cannot_be_placed_is_refused(write, name, content, message):
    with pytest.raises(NerMtlError, match=message):
        read_corpus(write(name, content))


def test_a_table_of_short_texts_is_no_table_of_tokens(write, labelled):
    path = write("a.csv", "id,tokens,tags\n1,Анна,B-PER\n2,Тула,B-LOC\n3,Иван тут,B-PER O\n")
    assert labelled(read_corpus(path)) == [("Анна", "PER"), ("Тула", "LOC"), ("Иван", "PER")]


def test_numbered_tags_in_a_token_table_take_names(write, labelled):
    path = write("a.csv", "sentence_id,word,label\n0,Иван,1\n0,тут,0\n1,Анна,1\n")
    with pytest.raises(NerMtlError, match="--labels 0=O"):
        read_corpus(path)
    assert labelled(read_corpus(path, labels={"0": "O", "1": "B-PER"})) == [("Иван", "PER"), ("Анна", "PER")]


def test_json_min_gives_each_annotated_task_once(write, labelled):
    def record(number, spans):
        return {"id": 1, "text": TEXTS[0], "ner": studio(TEXTS[0], spans), "annotator": 1, "annotation_id": number}

    records = [record(1, SPANS[0]) | {"updated_at": "2025"}, record(2, SPANS[0][:1]), {"id": 2, "text": TEXTS[1]}]
    documents = read_corpus(write("a.json", json.dumps(records)))
    assert (len(documents), labelled(documents)) == (1, NAMES[:2])


def test_a_null_text_is_empty(write):
    documents = read_corpus(write("a.jsonl", EXPORTS["doccano-data.jsonl"] + '{"id": 3, "data": null, "label": []}'))
    assert [document.text for document in documents] == [*TEXTS, ""]


def test_a_brat_note_may_have_two_lines(write):
    write("a.txt", TEXTS[0])
    (document,) = read_corpus(write("a.ann", "T1\tPER 0 6\tМарина\n#1\tAnnotatorNotes T1\tдве\nстроки\n"))
    assert list(document.span_meta.values()) == [{"notes": ["AnnotatorNotes\tдве строки"]}]


def test_a_models_output_is_label_studios_predictions(tmp_path, labelled):
    write_corpus(ner_mtl.load().pipe(TEXTS), tagged := tmp_path / "tagged.jsonl")
    write_corpus(documents := read_corpus(tagged), tmp_path / "tasks.json")
    tasks = json.loads((tmp_path / "tasks.json").read_bytes())
    assert [list(task) for task in tasks] == [["data", "predictions"]] * 3
    scores = [result["score"] for task in tasks for result in task["predictions"][0]["result"]]
    assert scores == [score for document in documents for score in document.scores.values()]
    assert (len(scores), labelled(read_corpus(tmp_path / "tasks.json"))) == (4, NAMES)


def test_labels_that_people_gave_are_label_studios_annotations(write, tmp_path):
    write_corpus(read_corpus(write("a.csv", EXPORTS["doccano.csv"])), tmp_path / "tasks.json")
    assert [list(task) for task in json.loads((tmp_path / "tasks.json").read_bytes())] == [["data", "annotations"]] * 3


@pytest.mark.parametrize(
    ("name", "documents", "spans"),
    [("seccoll", 854, 15985), ("multiconer_ru", 15300, 19840), ("x5_queries", 27481, 32482)],
)
def test_published_corpora(real_data, name, documents, spans):
    corpus = read_corpus(real_data / name)
    assert (len(corpus), sum(len(document.spans) for document in corpus)) == (documents, spans)
