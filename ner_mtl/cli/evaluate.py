"""`ner-mtl evaluate`"""

import json
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ner_mtl._internal.files import atomic_path
from ner_mtl.data.corpus import SPLITS
from ner_mtl.errors import NerMtlError

if TYPE_CHECKING:
    from ner_mtl.evaluation.error_analysis import Mistake
    from ner_mtl.evaluation.evaluator import Evaluation

_VIEWS = "by_tag", "one_label"


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--model", type=Path, metavar="DIR", help="a model folder, or a run with --folds (default: the shipped model)")
    add("--tasks", help="corpora, as in training (default: those that the model was trained on)")
    add("--task", help="the head that tags (default: the one with the corpus's name)")
    add("--split", choices=[*SPLITS, "all"], default="test", help="`all` is for a corpus that the model never saw")
    add("--show-errors", type=int, default=10, metavar="N", help="errors to print for each corpus (default: 10)")
    add("--errors", type=Path, metavar="FILE", help="write every error, as JSON Lines")
    add("--factru-answers", type=Path, metavar="DIR", help="write .task1 files for the FactRuEval scorer")
    add("--by-tag", action="store_true", help="also score each token's BIO tag, with the mean weighted by support")
    add("--one-label", action="store_true", help="the same, with all entity types counted as one")
    add("--json", action="store_true", help="print the scores as JSON")
    add("--precision", choices=["int8", "fp32"], help="as in `ner-mtl tag`")
    add("--threads", type=int, default=1)


def _evaluations(model: Path, arguments: Namespace) -> dict[str, "Evaluation"]:
    import ner_mtl
    from ner_mtl.data.tasks import load_tasks, parse_tasks
    from ner_mtl.evaluation.evaluator import evaluate
    from ner_mtl.run_folder import RunFolder

    tagger = ner_mtl.load(model, threads=arguments.threads, precision=arguments.precision)
    sources = RunFolder.sources_of(model)
    own = ",".join(sources.get(task, task) for task in ([arguments.task] if arguments.task else tagger.tasks))
    tasks = RunFolder.as_trained(model, arguments.tasks or own)
    if arguments.factru_answers and len(parse_tasks(tasks)) > 1:
        raise NerMtlError("--factru-answers is for one corpus: add --tasks factru")
    return {corpus.name: evaluate(tagger, corpus, arguments.split, arguments.task) for corpus in load_tasks(tasks)}


def _scores(result: "Evaluation", views: list[str]) -> dict[str, Any]:
    from ner_mtl.evaluation.tag_table import tag_scores

    views = views if result.tags.kind == "entities" else []
    return result.scores() | {view: tag_scores(result.judged, view == "one_label") for view in views}


def _report(scores: dict[str, Any], mistakes: list["Mistake"], shown: int) -> Iterator[str]:
    from ner_mtl.evaluation.report import format_scores
    from ner_mtl.evaluation.tag_table import format_tag_scores

    yield format_scores(scores)
    yield from ("\n" + format_tag_scores(scores[view], view.replace("_", " ")) for view in _VIEWS if view in scores)
    kinds = Counter(mistake.kind for mistake in mistakes)
    yield "errors: " + (", ".join(f"{count} {kind}" for kind, count in kinds.most_common()) or "none")
    for mistake in mistakes[:shown]:
        yield f"  {mistake.kind}: gold {mistake.gold or '-'}, predicted {mistake.predicted or '-'}"
        yield f"    {mistake.document}: {mistake.context}"


def _write_errors(mistakes: dict[str, list["Mistake"]], path: Path) -> None:
    from ner_mtl.output.jsonl import object_line

    records = ({"corpus": name, **mistake._asdict()} for name, own in mistakes.items() for mistake in own)
    path.write_text("".join(map(object_line, records)), "utf-8", "backslashreplace", newline="")


def run(arguments: Namespace) -> None:
    from ner_mtl.evaluation.report import mean_scores
    from ner_mtl.run_folder import RunFolder
    from ner_mtl.runtime.folder import SHIPPED

    for output in (arguments.errors, arguments.factru_answers):
        if output and output.exists():
            raise NerMtlError(f"{output} already exists")
    model = arguments.model or SHIPPED
    models = RunFolder(model).fold_models() or [model]
    if arguments.factru_answers and len(models) > 1:
        raise NerMtlError(f"--factru-answers is for one model, such as {models[0]}")
    folds = [_evaluations(model, arguments) for model in models]
    results = {name: [fold[name] for fold in folds] for name in folds[0]}
    views = [view for view in _VIEWS if getattr(arguments, view)]
    scores = {name: mean_scores([_scores(result, views) for result in own]) for name, own in results.items()}
    mistakes = {name: [mistake for result in own for mistake in result.mistakes()] for name, own in results.items()}

    with ExitStack() as drafts:  # both outputs or neither, as one alone would stand in the next run's way
        if arguments.errors:
            _write_errors(mistakes, drafts.enter_context(atomic_path(arguments.errors)))
        if arguments.factru_answers:
            (result,) = folds[0].values()
            result.write_factru_answers(arguments.factru_answers)
    if arguments.json:
        print(json.dumps(scores, ensure_ascii=False, indent=1))
        return
    for name, own in results.items():
        documents = sum(len(result.judged) for result in own)
        print(f"{name}, {arguments.split}, {documents} documents" + f", mean of {len(own)} folds" * (len(own) > 1))
        print(*_report(scores[name], mistakes[name], arguments.show_errors), "", sep="\n")
