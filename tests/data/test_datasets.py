import json
import shutil

import pyarrow
import pytest
from datasets import ClassLabel, Dataset, DatasetDict, List, load_from_disk
from fuzzing import check_document, json_mutants, parsed_or_refused
from pyarrow import parquet

from ner_mtl import from_dataset, read_corpus, read_splits, to_dataset, write_corpus
from ner_mtl.data.corpus import kind_of
from ner_mtl.document import Document, Relation, Span
from ner_mtl.errors import InputError

WORDS = ["Анна", "Ли", "в", "Твери", "."]
FOUND = [("Анна Ли", "PER"), ("Твери", "LOC")]
NAMES = ["O", "B-PER", "I-PER", "B-LOC"]
BANK, TVER, ANNA = Span(0, 10, "ORG"), Span(5, 10, "LOC"), Span(20, 24, "PER")
RELATIONS = [Relation(BANK, TVER, "IN"), Relation(ANNA, BANK, "AT")]
DOCUMENT = Document("a", "Банк Твери растёт.\r\nАнна там. Всё", [BANK, TVER, ANNA], RELATIONS, unknown=[(25, 33)])


def numbered(tags=(1, 2, 0, 3, 0), rows=1):
    dataset = Dataset.from_dict({"tokens": [WORDS] * rows, "ner_tags": [list(tags)] * rows})
    return dataset.cast_column("ner_tags", List(ClassLabel(names=NAMES)))


def test_what_we_write_suits_the_recipe(tmp_path):
    corpus = {"train": [DOCUMENT], "dev": [Document("b", "Тула", [Span(0, 4, "CITY")])]}
    write_corpus(corpus, tmp_path / "saved", "datasets")
    write_corpus(corpus, tmp_path / "hub", "parquet")
    saved = load_from_disk(tmp_path / "saved")
    assert saved["train"].features == saved["validation"].features
    assert saved["train"].features["ner_tags"].feature.names[:5] == ["O", "B-CITY", "I-CITY", "B-LOC", "I-LOC"]
    assert list(saved["train"]["tokens"]) == [["Банк", "Твери", "растёт", "."], ["Анна", "там", "."], ["Всё"]]
    assert list(saved["train"]["ner_tags"]) == [[5, 6, 0, 0], [7, -100, -100], [-100]]
    assert Dataset(parquet.read_table(tmp_path / "hub/validation.parquet")).features == saved["train"].features
    assert from_dataset(saved) == read_splits(tmp_path / "hub") == read_splits(tmp_path / "saved")


@pytest.mark.parametrize(
    ("columns", "tags"),
    [
        (("tokens", "ner_tags"), "B-PER I-PER O B-LOC O"),
        (("Words", "NER"), "B-PER L-PER O U-LOC O"),
        (("tokens", "fine_grained"), "PER PER O LOC O"),
    ],
)
def test_schemes_and_column_names(labelled, columns, tags):
    (document,) = from_dataset(Dataset.from_dict({columns[0]: [WORDS, []], columns[1]: [tags.split(), []]}))
    assert (document.text, labelled([document])) == ("Анна Ли в Твери.", FOUND)


def test_unknown_tags_own_text_and_chosen_columns(labelled):
    dataset = numbered([1, 2, -100, -1, 0]).add_column("text", ["Анна\nЛи в  Твери ."]).add_column("id", [7])
    dataset = dataset.add_column("upos", [["PROPN", "PROPN", "ADP", "_", "PUNCT"]])
    (document,) = from_dataset(dataset)
    assert (document.id, labelled([document]), document.unknown) == ("7", [("Анна\nЛи", "PER")], [(8, 16)])
    (words,) = from_dataset(dataset, tags="upos")
    assert (kind_of([words]), words.spans[2].label, words.unknown) == ("words", "ADP", [(11, 16)])


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"tokens": [["а"]], "tags": [[1]]}, "the tag 1 in tags has no name"),
        ({"tokens": [["а"]], "tags": [["1"]]}, "has no name"),
        ({"tokens": [["а"], ["б"]], "tags": [["O"], []]}, "Dataset:2: tokens and tags must be lists of one length"),
        ({"tokens": [["а", "б"]], "tags": [["B-PER", "LOC"]]}, "'LOC' in tags has no prefix"),
        ({"tokens": [[5]], "tags": [["O"]]}, "tokens must be strings"),
        ({"text": ["а"], "label": [1]}, "it has 'text', 'label'"),
    ],
)
def test_refusals(columns, message):
    with pytest.raises(InputError, match=message):
        from_dataset(Dataset.from_dict(columns))


def test_a_saved_folder_is_read_without_its_caches_and_only_if_whole(tmp_path, labelled, caplog):
    splits = DatasetDict(train=numbered(rows=4), valid=numbered(), test=numbered(rows=2))
    splits.save_to_disk(tmp_path, num_shards={"train": 2, "valid": 1, "test": 1})
    load_from_disk(tmp_path).map(lambda row: {"ner_tags": [0] * 5})
    assert list(tmp_path.glob("train/cache-*.arrow"))
    corpus = read_splits(tmp_path)
    assert {split: labelled(part) for split, part in corpus.items()} == {
        "train": FOUND * 4,
        "dev": FOUND,
        "test": FOUND * 2,
    }
    assert not caplog.text
    (tmp_path / "train/data-00001-of-00002.arrow").unlink()
    with pytest.raises(InputError, match=r"00002\.arrow' is missing"):
        read_splits(tmp_path)
    shutil.rmtree(tmp_path / "train")
    with pytest.raises(InputError, match=r"train/state\.json' is missing"):
        read_splits(tmp_path)


def test_a_hub_repository(write, tmp_path, labelled):
    write("README.md", "---\n")
    write("dataset_infos.json", "{}")
    write("corpus.py", "raise SystemExit")
    (tmp_path / "data").mkdir()
    old_features = {"ner_tags": {"feature": {"names": NAMES, "_type": "ClassLabel"}, "_type": "Sequence"}}
    table = pyarrow.table({"tokens": [WORDS], "ner_tags": [[1, 2, 0, 3, 0]]})
    table = table.replace_schema_metadata({"huggingface": json.dumps({"info": {"features": old_features}})})
    for name in "train-00000-of-00002-1a2b", "validation-00000-of-00001", "train-00001-of-00002-3c4d":
        parquet.write_table(table, last := tmp_path / f"data/{name}.parquet")
    assert {split: labelled(part) for split, part in read_splits(tmp_path).items()} == {
        "train": FOUND * 2,
        "dev": FOUND,
    }
    last.write_text("version https://git-lfs.github.com/spec/v1\n")
    with pytest.raises(InputError, match="Git LFS pointer"):
        read_splits(tmp_path)
    last.unlink()
    with pytest.raises(InputError, match="1 of its 2 shards"):
        read_splits(tmp_path)


def test_rows_in_json_lines(write, labelled):
    row = {"text": " ".join(WORDS), "tokens": WORDS, "ner_tags": ["B-PER", "I-PER", "O", "B-LOC", "O"]}
    assert labelled(read_corpus(write("a.jsonl", json.dumps(row)))) == FOUND
    assert labelled(read_corpus(write("b.jsonl", json.dumps(row | {"entities": [[0, 4, "A"]]})))) == [("Анна", "A")]
    with pytest.raises(InputError, match=r"c\.jsonl:2: expected tokens and ner_tags"):
        read_corpus(write("c.jsonl", json.dumps(row) + '\n{"text": "а"}'))


def test_fuzz_rows(write):
    dataset = to_dataset([DOCUMENT])
    names = dict(enumerate(dataset.features["ner_tags"].feature.names))
    rows = [row | {"ner_tags": list(map(names.get, row["ner_tags"]))} for row in dataset]
    assert read_corpus(write("a.json", json.dumps(rows))) == [DOCUMENT]
    for mutant in json_mutants(rows, 300):
        with parsed_or_refused(mutant, naming="a.json"):
            for document in (documents := read_corpus(write("a.json", json.dumps(mutant)))):
                check_document(document, kind_of(documents))


def test_shuffled_and_filtered_rows(labelled, caplog):
    dataset = to_dataset([DOCUMENT])
    assert from_dataset(dataset.select([2, 0, 1])) == [DOCUMENT] and not caplog.text
    first, last = from_dataset(dataset.select([0, 2]))
    assert (first.spans, first.relations, last.text) == ([BANK, TVER], RELATIONS[:1], "Всё")
    assert from_dataset(dataset.select([1]))[0].relations == [] and "relations left out" in caplog.text


def test_edited_tags_and_tokens_win(labelled, caplog):
    dataset = to_dataset([DOCUMENT])
    (document,) = from_dataset(dataset.map(lambda row: {"ner_tags": [{3: 1, 4: 2}.get(n, n) for n in row["ner_tags"]]}))
    place = Span(0, 10, "LOC")
    assert (document.text, document.spans, document.relations) == (DOCUMENT.text, [place, ANNA], [(ANNA, place, "AT")])
    assert "tokens and tags alone: 1" in caplog.text
    (document,) = from_dataset(dataset.map(lambda row: {"tokens": [word.upper() for word in row["tokens"]]}))
    assert labelled([document]) == [("БАНК ТВЕРИ", "ORG"), ("АННА", "PER")]
    names = [name.replace("PER", "PERSON") for name in dataset.features["ner_tags"].feature.names]
    (document,) = from_dataset(dataset.cast_column("ner_tags", List(ClassLabel(names=names))))
    assert [span.label for span in document.spans] == ["ORG", "LOC", "PERSON"]
