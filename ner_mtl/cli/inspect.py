"""`ner-mtl inspect`."""

from argparse import ArgumentParser, Namespace

from ner_mtl.cli.corpus_flags import add_corpus_flags, add_task_flags, corpus_options, given_tasks
from ner_mtl.data.inspection import inspect_corpora
from ner_mtl.errors import NerMtlError
from ner_mtl.vectors.table import load_vectors


def add_arguments(parser: ArgumentParser) -> None:
    add_task_flags(parser, "as for training, such as factru,pos,mine=path/to/corpus")
    parser.add_argument(
        "--vectors",
        default="navec",
        help="vectors to show the coverage of: navec, a word2vec or fastText file, or none (default: %(default)s)",
    )
    parser.add_argument("--examples", type=int, default=3, help="how many of each finding to show (default: 3)")
    add_corpus_flags(parser)


def run(arguments: Namespace) -> None:
    if not (tasks := given_tasks(arguments)):
        raise NerMtlError("say what to inspect: a corpus, or --tasks factru,mine=path/to/corpus")
    vectors = None if arguments.vectors == "none" else load_vectors(arguments.vectors)
    print(inspect_corpora(tasks, vectors=vectors, examples=arguments.examples, **corpus_options(arguments)))
