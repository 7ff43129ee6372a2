"""`ner-mtl evaluate`"""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ner_mtl.corpora.corpus import SPLITS
from ner_mtl.errors import NerMtlError
from ner_mtl.files import atomic_path


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--model", required=True, type=Path, metavar="DIR", help="a model folder")
    add("--tasks", help="corpora, as in training (default: those that the model was trained on)")
    add("--task", help="the head that tags (default: the one with the corpus's name)")
    add("--split", choices=[*SPLITS, "all"], default="test", help="`all` is for a corpus that the model never saw")
    add("--show-errors", type=int, default=10, metavar="N", help="errors to print for each corpus (default: 10)")
    add("--errors", type=Path, metavar="FILE", help="write every error, as JSON Lines")
    add("--factru-answers", type=Path, metavar="DIR", help="write .task1 files for the FactRuEval scorer")
    add("--json", action="store_true", help="print the scores as JSON")
    add("--precision", choices=["int8", "fp32"], help="as in `ner-mtl tag`")
    add("--threads", type=int, default=1)


def run(arguments: Namespace) -> None:
    from collections import Counter

    import ner_mtl
    from ner_mtl.corpora.tasks import load_tasks
    from ner_mtl.scoring.report import format_scores
    from ner_mtl.study.evaluation import evaluate
    from ner_mtl.training.folder import RunFolder

    for output in (arguments.errors, arguments.factru_answers):
        if output and output.exists():
            raise NerMtlError(f"{output} already exists")
    tagger = ner_mtl.load(arguments.model, threads=arguments.threads, precision=arguments.precision)
    sources = RunFolder.sources_of(arguments.model)
    own = (sources.get(task, task) for task in ([arguments.task] if arguments.task else tagger.tasks))
    corpora = load_tasks(arguments.tasks or ",".join(own))
    if arguments.factru_answers and len(corpora) > 1:
        raise NerMtlError("--factru-answers is for one corpus: add --tasks factru")
    results = {corpus.name: evaluate(tagger, corpus, arguments.split, arguments.task) for corpus in corpora}

    if arguments.factru_answers:
        (result,) = results.values()
        result.write_factru_answers(arguments.factru_answers)
    if arguments.errors:
        with atomic_path(arguments.errors) as draft, draft.open("w", encoding="utf-8") as file:
            for name, result in results.items():
                for mistake in result.mistakes():
                    print(json.dumps({"corpus": name, **mistake._asdict()}, ensure_ascii=False), file=file)
    if arguments.json:
        print(json.dumps({name: result.scores() for name, result in results.items()}, ensure_ascii=False, indent=1))
        return
    for name, result in results.items():
        mistakes = result.mistakes()
        kinds = ", ".join(f"{count} {kind}" for kind, count in Counter(m.kind for m in mistakes).most_common())
        print(f"{name}, {arguments.split}, {len(result.documents)} documents\n{format_scores(result.scores())}")
        print(f"errors: {kinds or 'none'}")
        for mistake in mistakes[: arguments.show_errors]:
            print(f"  {mistake.kind}: gold {mistake.gold or '-'}, predicted {mistake.predicted or '-'}")
            print(f"    {mistake.document}: {mistake.context}")
        print()
