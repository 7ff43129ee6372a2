"""Label Studio's tasks. Its JSON-MIN and CSV exports are plain records, one for each annotation."""

import json
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import TextIO

from ner_mtl.data.formats.columns import listed
from ner_mtl.data.formats.conversion_warnings import note
from ner_mtl.data.formats.extras import Numbered, Record, score_field, with_fields
from ner_mtl.data.formats.records import RECORD_OPTIONS
from ner_mtl.data.formats.registry import CorpusFormat
from ner_mtl.data.options import ReadOptions
from ner_mtl.document import Document, TaskKind
from ner_mtl.errors import InputError

UNLABELLED = "left out texts that are unlabelled, skipped or rejected"
_OTHER_ANNOTATIONS = "annotations left out for a later one, or the ground truth, of the same task"


def is_task(record: Record) -> bool:
    """One with its spans beside `data` is some other tool's."""
    return isinstance(record.get("data"), dict) and not record.keys() & {"entities", "spans", "label", "labels"}


def _precedence(annotation: Record) -> tuple[bool, str]:
    return bool(annotation.get("ground_truth")), str(annotation.get("updated_at") or annotation.get("created_at") or "")


def latest_annotations(path: Path, records: Numbered) -> Numbered:
    """In JSON-MIN and CSV, a task has a record for each annotation, or one with no `annotation_id` if it has none."""
    is_export = any(record.keys() >= {"annotation_id", "annotator"} for _, record in records)
    if not is_export or not all("id" in record for _, record in records):
        return records
    tasks: dict[str, tuple[int, Record]] = {}
    for line, record in records:
        # Any list may be spans, as in a file that joins an export with other records.
        is_new = "annotation_id" not in record and not any(isinstance(value, list) for value in record.values())
        if is_new or record.get("annotation_id", 0) in (None, "") or record.get("was_cancelled") in (True, "True"):
            note(UNLABELLED, 1, path, line)
        elif (name := str(record["id"]) if "annotation_id" in record else f"#{len(tasks)}") in tasks:
            note(_OTHER_ANNOTATIONS, 1, path, line)
            tasks[name] = max(tasks[name], (line, record), key=lambda pair: _precedence(pair[1]))
        else:
            tasks[name] = line, record
    return list(tasks.values())


def _finished(task: Record) -> list[Record]:
    annotations = task.get("annotations") or task.get("completions") or []
    return [each for each in annotations if not each.get("was_cancelled") and not each.get("skipped")]


def _relations(result: Record) -> list[Record]:
    head, tail = result["from_id"], result["to_id"]
    if result.get("direction") == "left":
        head, tail = tail, head
    labels = result.get("labels") or ["related"]
    labels = labels if isinstance(labels, list) else [labels]
    return [{"head": head, "tail": tail, "label": label, "score": result.get("score")} for label in labels]


def _task_record(path: Path, line: int, task: Record, reads_predictions: bool, control: str | None) -> Record | None:
    """From the ground truth, or else the latest annotation or prediction. `control` names the one tag to read."""
    if not (choices := (task.get("predictions") or []) if reads_predictions else _finished(task)):
        note(UNLABELLED, 1, path, line)
        return None
    note(_OTHER_ANNOTATIONS, len(choices) - 1, path, line)
    spans, links, controls = [], [], {}
    for result in max(reversed(choices), key=_precedence)["result"]:
        kind, value = result["type"].lower(), result.get("value") or {}
        labels = value.get(kind) if kind == "labels" or (kind == "taxonomy" and "start" in value) else None
        if kind == "relation":
            links += _relations(result)
        elif (kind == "labels" or labels) and control in (None, result.get("from_name")):
            labels = [label[-1] if kind == "taxonomy" else label for label in labels or []]
            span = {key: value.get(key) for key in ("start", "end", "text")} | {"labels": labels}
            score = result.get("score", value.get("score")) if reads_predictions else None
            controls[result.get("to_name")] = result.get("from_name")
            spans.append(span | {"id": result.get("id"), "score": score})
        elif kind.endswith("labels") and kind != "labels":
            raise InputError(path, f"{kind!r:.40} results have no offsets in plain text; label with <Text>", line)
        else:
            note(f"results of the tag {result.get('from_name') or kind!r:.40}, left out", 1, path, line)
    if len(controls) > 1:
        advice = f"choose one with --field, and its tag with --spans from {listed(controls.values())}"
        raise InputError(path, f"several texts of this task are labelled, {listed(controls)}; {advice}", line)
    ids = [span["id"] for span in spans]
    relations = [link for link in links if not control or (link["head"] in ids and link["tail"] in ids)]
    note("relations of spans that are left out", len(links) - len(relations), path, line)
    data = task["data"] | ({"meta": task["meta"]} if task.get("meta") else {})
    own = {"id": data.pop("id", task.get("id")), "entities": spans, "relations": relations}
    return with_fields(own, data)


def task_records(path: Path, records: Numbered, options: ReadOptions) -> tuple[Numbered, ReadOptions]:
    """Each task as a plain record, with the options that read it. Predictions count only where nobody annotated.

    `--spans` is "annotations", "predictions" or the name of one `<Labels>` tag.
    """
    if not any(is_task(record) for _, record in records):
        return records, options
    control = None if options.spans in ("annotations", "predictions") else options.spans
    plain, line = [], None
    try:
        has_annotations = any(_finished(record) for _, record in records if is_task(record))
        reads_predictions = options.spans == "predictions" or not (has_annotations or options.spans == "annotations")
        for line, record in records:
            if read := _task_record(path, line, record, reads_predictions, control) if is_task(record) else record:
                plain.append((line, read))
                note("tasks read from a model's predictions", reads_predictions and is_task(record), path)
    except (AttributeError, LookupError, TypeError) as error:
        raise InputError(path, f"not a Label Studio task with results: {error!r:.200}", line) from None
    if control and not any(record.get("entities") for _, record in plain):
        raise InputError(path, f"no tag is named {control!r:.60}; --spans is a tag's name, annotations or predictions")
    return plain, replace(options, spans=None, field=options.field and options.field.removeprefix("data."))


def _read(path: Path, options: ReadOptions) -> list[Document]:
    from ner_mtl.data.formats.jsonl import read_json  # it calls this module for the tasks among its records

    return read_json(path, options)


def _task(document: Document, is_predicted: bool) -> Record:
    ids = {span: f"T{number}" for number, span in enumerate(document.spans, 1) if not span.fragments}
    results: list[Record] = []
    for span, name in ids.items():
        start, end, label, _ = span
        value = {"start": start, "end": end, "text": document.text[start:end], "labels": [label]}
        result = {"id": name, "from_name": "label", "to_name": "text", "type": "labels", "value": value}
        results.append(result | score_field(document, span))
    for relation in document.relations:
        if relation.head in ids and relation.tail in ids:
            ends = {"from_id": ids[relation.head], "to_id": ids[relation.tail], "direction": "right"}
            results.append({"type": "relation", **ends, "labels": [relation.label]} | score_field(document, relation))
    data = with_fields({"id": document.id, "text": document.text}, document.meta)
    if not is_predicted:
        return {"data": data, "annotations": [{"result": results}]}
    mean = {"score": fmean(document.scores.values())} if document.scores else {}
    return {"data": data, "predictions": [{"model_version": "ner_mtl", **mean, "result": results}]}


def _write(documents: Iterable[Document], out: TextIO, kind: TaskKind) -> None:
    """For a project whose tags are `<Labels name="label" toName="text">` and `<Text name="text" value="$text">`."""
    documents = list(documents)
    # A text with no spans has no scores to tell who labelled it, so it goes with the rest.
    is_gold = any(document.spans and not document.scores for document in documents)
    for number, document in enumerate(documents):
        task = _task(document, bool(document.scores) or not is_gold)
        out.write((",\n" if number else "[\n") + json.dumps(task, ensure_ascii=False, default=str))
    out.write("\n]\n" if documents else "[]\n")


FORMAT = CorpusFormat(
    "label-studio",
    [".json"],
    _read,
    _write,
    holds=["text", "nested", "relations", "scores", "meta", "spaced labels"],
    options=["encoding", *RECORD_OPTIONS],
)
