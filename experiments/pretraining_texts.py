"""Clean the ACL abstracts of retarfi/aclanthology-translate for pretraining.

python experiments/pretraining_texts.py $NER_MTL_DATA/text/translated_ja translated_ja.jsonl
"""

import json
import sys
from pathlib import Path

from ner_mtl._internal.files import write_whole
from ner_mtl.data.raw_text import RecordReader, TextOptions


def main(source: str, output: str) -> None:
    records = list(RecordReader([source], TextOptions(field="jabstract")).read())
    # A volume's front matter has an identifier for an abstract, and the translator made up a text for it.
    texts = [record.text for record in records if " " in record.fields["abstract"]]
    # An abstract is one paragraph. What comes before it is the prompt, which the translator repeated.
    cleaned = [text.rpartition("\n\n")[2] for text in texts]
    write_whole(Path(output), "".join(json.dumps({"text": text}, ensure_ascii=False) + "\n" for text in cleaned))
    prompts = sum(map(str.__ne__, texts, cleaned))
    print(f"{len(cleaned)} abstracts; dropped {len(records) - len(texts)} stubs and {prompts} prompts")


if __name__ == "__main__":
    main(*sys.argv[1:])
