"""CPU time of the spaCy component beside `tagger.pipe`, on a corpus's texts. Each is timed with a warm word cache."""

import argparse
import time
from collections import deque

import spacy

import ner_mtl
from ner_mtl.data.tasks import load_tasks
from ner_mtl.text.tokens import tokenize


def best_seconds(pipe, texts, repeats):
    times = []
    for _ in range(repeats):
        start = time.process_time()
        deque(pipe(texts), maxlen=0)
        times.append(time.process_time() - start)
    return min(times)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--task", default="persons1000")
    parser.add_argument("--documents", type=int, nargs="+", default=[100, 1000])
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    texts = [document.text for document in load_tasks(arguments.task)[0].documents]
    tagger, blank, nlp = ner_mtl.load(), spacy.blank("ru"), spacy.blank("ru")
    nlp.add_pipe("ner_mtl")
    for pipeline in blank, nlp:
        pipeline.max_length = sum(map(len, texts)) + len(texts)
    pipes = {"tagger.pipe": tagger.pipe, "spaCy's tokenizer alone": blank.pipe, "nlp.pipe": nlp.pipe}
    for count in arguments.documents:
        part = texts[:count]
        tokens = sum(len(tokenize(text).words) for text in part)
        expected = [[tuple(entity[:3]) for entity in doc.entities] for doc in tagger.pipe(part)]
        found = [[(ent.start_char, ent.end_char, ent.label_) for ent in doc.ents] for doc in nlp.pipe(part)]
        print(f"{count} documents, {tokens} tokens, {sum(map(len, expected))} entities; the same: {found == expected}")
        for name, pipe in pipes.items():
            print(f"  {name}: {tokens / best_seconds(pipe, part, arguments.repeats):,.0f} tokens/s")
        print(f"  nlp, on them as one text: {tokens / best_seconds(nlp.pipe, [chr(10).join(part)], 1):,.0f} tokens/s")


if __name__ == "__main__":
    main()
