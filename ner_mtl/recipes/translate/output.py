"""The files of translated and of dropped text."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ner_mtl._internal.files import atomic_path, check_not_among
from ner_mtl.data.io.tables import find_name
from ner_mtl.data.raw_text import Record
from ner_mtl.errors import InputError, NerMtlError
from ner_mtl.output.jsonl import object_line
from ner_mtl.recipes.translate.translator import Counts, Result


def check_outputs(outputs: list[Path], cache: Path, inputs: list[Path], named: list[Path]) -> None:
    if len({path.resolve() for path in [*outputs, cache]}) <= len(outputs):
        raise NerMtlError("--output, --dropped and --cache must be different files")
    for output in outputs:
        # Under another name, the other commands would take the JSON itself for the text.
        if output.suffix.lower() != ".jsonl" or output.is_dir():
            raise InputError(output, "name a file that ends in .jsonl")
        check_not_among(output, inputs)
        # The next run, to resume or for another language, would read it as text and pay for it.
        if any(output.resolve().is_relative_to(name.resolve()) for name in named):
            raise InputError(output, "is in a folder of inputs; write to another place")


@contextmanager
def _json_lines(path: Path) -> Iterator[Callable[[dict[str, object]], object]]:
    with atomic_path(path) as draft, draft.open("w", encoding="utf-8", errors="backslashreplace") as file:
        yield lambda row: file.write(object_line(row))


def _origin(record: Record) -> dict[str, object]:
    key = find_name(record.fields, ["id"])
    own = {"id": record.fields[key]} if key else {}
    return own | {"source": record.source, "line": record.line}


def write_results(results: Iterable[Result], counts: Counts, output: Path, dropped_output: Path | None) -> None:
    with _json_lines(output) as write:
        with ExitStack() as stack:
            write_dropped = stack.enter_context(_json_lines(dropped_output)) if dropped_output else lambda row: None
            for record, text, dropped in results:
                origin = _origin(record)
                if text:
                    write({"text": text, **origin})
                for segment, translation in dropped:
                    write_dropped({"reason": translation.flaw, "from": segment, "to": translation.text, **origin})
        if not counts.written:
            problem = f"every translation was dropped ({counts.reasons})" if counts.texts else "the input has no text"
            raise NerMtlError(f"{problem}; {output} is not written")
