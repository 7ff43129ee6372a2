"""`ner-mtl vectors`."""

from argparse import ArgumentParser, Namespace

from ner_mtl.cli.flags import add_text_flags, keywords_for


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="+", metavar="FILE", help="text, JSON Lines or CSV, compressed or not; a folder; - for stdin")
    add("--output", required=True, help="a new file in word2vec's text format, or binary if named .bin")
    add_text_flags(parser)
    add("--exclude-tasks", metavar="TASKS", help="leave out texts that repeat these tasks' dev or test text")
    add("--size", type=int, help="dimensions (default: 100)")
    add("--window", type=int, help="context words on each side (default: 5)")
    add("--min-count", type=int, help="rarer words get no vector (default: 5)")
    add("--epochs", type=int, help="passes over the text (default: 5)")
    add("--skip-gram", action="store_true", help="skip-gram in place of CBOW; slower")
    add("--threads", type=int, help="1 repeats exactly (default: your cores, up to 8)")
    add("--seed", type=int, help="(default: 0)")


def run(arguments: Namespace) -> None:
    from ner_mtl.recipes.word2vec import train_vectors

    train_vectors(**keywords_for(train_vectors, arguments))
