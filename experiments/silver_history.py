"""Writes the HistQA files (github.com/vmkhlv/histqa) as a glossary and a file of passages, for `ner-mtl silver`."""

import argparse
import json
from pathlib import Path

from ner_mtl._internal.files import write_whole
from ner_mtl.recipes.silver.rows import write_rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="the folder with one_hop_questions.json and the *_doc.json files")
    parser.add_argument("output", type=Path, help="the folder for titles.txt and passages.jsonl")
    arguments = parser.parse_args()
    questions = json.loads((arguments.source / "one_hop_questions.json").read_bytes())
    titles = dict.fromkeys(question["label"].strip() for question in questions.values())
    write_whole(arguments.output / "titles.txt", "".join(f"{title}\n" for title in titles))
    items = (item for path in sorted(arguments.source.glob("*_doc.json")) for item in json.loads(path.read_bytes()))
    passages = dict.fromkeys(text for item in items for text in item["doc"]["documents"])
    write_rows(arguments.output / "passages.jsonl", ({"text": text} for text in passages))


if __name__ == "__main__":
    main()
