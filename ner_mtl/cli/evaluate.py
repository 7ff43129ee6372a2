"""`ner-mtl evaluate`"""

from argparse import ArgumentParser, Namespace
from contextlib import ExitStack
from pathlib import Path

from ner_mtl._internal.files import open_text_output
from ner_mtl._internal.logs import printable_json
from ner_mtl.cli.corpus_flags import add_corpus_flags, add_task_flags, corpus_options, given_tasks
from ner_mtl.data.corpus import SPLITS
from ner_mtl.data.label_map import parse_label_map
from ner_mtl.errors import NerMtlError


def add_arguments(parser: ArgumentParser) -> None:
    add_task_flags(parser, "corpora, as in training (default: those that the model was trained on)")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--model", type=Path, metavar="DIR", help="a model folder, or a run with --folds (default: the shipped model)")
    add("--predictions", type=Path, metavar="PATH", help="score these, in any corpus format, in place of a model's")
    add = parser.add_argument
    add("--task", help="the head that tags (default: the one with the corpus's name, or else the model's default)")
    add("--split", choices=[*SPLITS, "all"], help="default: test, but all of a CORPUS that is new and has no test set")
    add(
        "--predicted-labels",
        default="",
        metavar="MAP",
        help="as --labels, which maps both sides, for predictions alone",
    )
    add("--prediction-options", default="", metavar="OPTIONS", help="how to read --predictions: field=body:spans=found")
    add("--show-errors", type=int, default=10, metavar="N", help="errors to print for each corpus (default: 10)")
    add("--errors", type=Path, metavar="FILE", help="write every error, as JSON Lines")
    add("--factru-answers", type=Path, metavar="DIR", help="write .task1 files for the FactRuEval scorer")
    add("--by-tag", action="store_true", help="also score each token's BIO tag, with the mean weighted by support")
    add("--one-label", action="store_true", help="the same, with all entity types counted as one")
    add("--confusion", action="store_true", help="also print which labels are taken for which")
    add("--json", action="store_true", help="print the scores as JSON")
    add("--precision", choices=["int8", "fp32"], help="as in `ner-mtl tag`")
    add("--threads", type=int, default=1)
    add_corpus_flags(parser)


def run(arguments: Namespace) -> None:
    from ner_mtl.data.options import ReadOptions
    from ner_mtl.data.task_syntax import parse_options
    from ner_mtl.evaluation.api import Request, evaluate_models, evaluate_predictions, load_models
    from ner_mtl.evaluation.factru import write_factru_answers
    from ner_mtl.runtime.folder import SHIPPED

    for output in (arguments.errors, arguments.factru_answers):
        if output and output.exists():
            raise NerMtlError(f"{output} already exists")
    tasks, options = given_tasks(arguments), corpus_options(arguments)
    split = arguments.split
    if arguments.tasks and not arguments.predictions:  # a task is split as in training
        split = split or "test"
    labels = options.pop("labels", {}), parse_label_map(arguments.predicted_labels)
    request = Request(split, arguments.task, *labels, ReadOptions(**options))
    if arguments.predictions:
        reading = parse_options(arguments.prediction_options)
        results = [evaluate_predictions(arguments.predictions, tasks, request, reading)]
    elif arguments.prediction_options:
        raise NerMtlError("--prediction-options is for --predictions")
    else:
        models = load_models(arguments.model or SHIPPED, arguments.precision, arguments.threads)
        results = evaluate_models(models, tasks, request)
    if arguments.factru_answers and (len(results) > 1 or results[0].folds > 1):
        raise NerMtlError("--factru-answers is for one corpus, such as --tasks factru, and the model of one fold")

    with ExitStack() as drafts:  # both outputs or neither, as one alone would stand in the next run's way
        if arguments.errors:
            out = drafts.enter_context(open_text_output(arguments.errors))
            for result in results:
                out.writelines(
                    printable_json({"corpus": result.name, **one._asdict()}) + "\n" for one in result.mistakes()
                )
            out.flush()
        if arguments.factru_answers:
            write_factru_answers(results[0].predictions, arguments.factru_answers)
    views = arguments.by_tag, arguments.one_label
    if arguments.json:
        print(printable_json({result.name: result.scores(*views) for result in results}, indent=1))
    else:
        print(
            *(result.report(arguments.show_errors, *views, arguments.confusion) + "\n" for result in results), sep="\n"
        )
