"""`ner-mtl tag`."""

import os
from argparse import ArgumentParser, Namespace

import ner_mtl
from ner_mtl.cli.flags import add_model_flags, add_text_flags, load_tagger, text_options
from ner_mtl.errors import NerMtlError
from ner_mtl.output.registry import BUILT_IN


def add_arguments(parser: ArgumentParser) -> None:
    add_model_flags(parser)
    add = parser.add_argument
    add("files", nargs="*", metavar="FILE", help="text, JSON Lines, CSV or Parquet; or folders (default: stdin)")
    add("--threshold", type=float, metavar="P", help="list all spans at least this probable; they may overlap")
    add("--normal", action="store_true", help="add each entity's nominative")
    add_text_flags(parser)
    add("--to", metavar="FORMAT", help=f"{', '.join(BUILT_IN)} (default: by the suffix; text on a terminal; jsonl)")
    add("-o", "--output", default="-", metavar="PATH", help="a file, or a new folder for brat (default: stdout)")
    add("--workers", type=int, metavar="N", help="processes to tag in (default: 1; on Ray, one for each core)")
    add = parser.add_argument_group("on Ray Data, with the ray extra").add_argument
    add("--ray", action="store_true", help="tag on a private Ray instance, started for this run")
    add("--ray-address", metavar="HOST:PORT", help="tag on this cluster, or auto; files must be on shared storage")
    add("--parts", action="store_true", help="leave JSON Lines as numbered files in the new folder --output")


def run(arguments: Namespace) -> None:
    # Tagging's matrices are too small for numpy's own threads, which would only take the workers' cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    inputs, output, options = arguments.files or ["-"], arguments.output, text_options(arguments)
    on_ray = arguments.ray or arguments.ray_address
    if arguments.parts and not on_ray:
        raise NerMtlError("--parts needs --ray or --ray-address")
    tagger = load_tagger(arguments)
    chosen = {name: getattr(arguments, name) for name in ("to", "threshold", "normal")}
    if not on_ray:
        workers = 1 if arguments.workers is None else arguments.workers
        ner_mtl.tag_files(inputs, output, tagger, workers=workers, **chosen, **vars(options))
        return
    from ner_mtl.output.files import plan_tagging

    plan = plan_tagging(inputs, output, tagger, options, in_parts=arguments.parts, **chosen)
    from ner_mtl.integrations.ray.files import write_results

    write_results(plan, arguments.ray_address, arguments.workers, arguments.threads, arguments.parts)
