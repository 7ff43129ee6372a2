"""Label Studio's JSON export. Its JSON-MIN export is plain spans, which `jsonl` reads."""

import json
from collections.abc import Iterable
from typing import Any, TextIO

from ner_mtl.document import Document


def _text(data: dict[str, Any]) -> str:
    texts = [value for value in data.values() if isinstance(value, str)]
    if "text" not in data and len(texts) != 1:
        raise ValueError(f"cannot tell which field of data was labelled ({', '.join(data)}); name it text")
    return data["text"] if "text" in data else texts[0]


def _relation(result: dict[str, Any]) -> dict[str, Any]:
    head, tail = result["from_id"], result["to_id"]
    if result.get("direction") == "left":
        head, tail = tail, head
    labels = result.get("labels") or ["related"]
    return {"head": head, "tail": tail, "label": labels[0] if isinstance(labels, list) else labels}


def task_record(task: dict[str, Any]) -> dict[str, Any] | None:
    """The task as a plain record of spans, from its ground truth or else its latest annotation. None if it has none."""
    try:
        finished = [
            each for each in task.get("annotations") or task.get("completions") or [] if not each.get("was_cancelled")
        ]
        if not finished:
            return None
        chosen = max(
            reversed(finished), key=lambda each: (bool(each.get("ground_truth")), str(each.get("updated_at") or ""))
        )
        results = chosen["result"]
        spans = [each["value"] | {"id": each.get("id")} for each in results if each["type"] == "labels"]
        relations = [_relation(each) for each in results if each["type"] == "relation"]
    except (AttributeError, KeyError, TypeError) as error:
        raise ValueError(f"not a Label Studio task with annotations that have a result: {error!r}") from None
    name = task["data"].get("id", task.get("id"))
    return {"id": name, "text": _text(task["data"]), "entities": spans, "relations": relations}


def _task(document: Document) -> dict[str, Any]:
    ids = {span: f"T{number}" for number, span in enumerate(document.spans, 1) if not span.fragments}
    results: list[dict[str, Any]] = []
    for (start, end, label, _), name in ids.items():
        value = {"start": start, "end": end, "text": document.text[start:end], "labels": [label]}
        results.append({"id": name, "from_name": "label", "to_name": "text", "type": "labels", "value": value})
    results += [
        {"type": "relation", "from_id": ids[head], "to_id": ids[tail], "direction": "right", "labels": [label]}
        for head, tail, label in document.relations
        if head in ids and tail in ids
    ]
    return {"data": {"id": document.id, "text": document.text}, "annotations": [{"result": results}]}


def write_label_studio(documents: Iterable[Document], out: TextIO) -> None:
    """For a project whose tags are `<Labels name="label" toName="text">` and `<Text name="text" value="$text">`."""
    out.write("[")
    for number, document in enumerate(documents):
        out.write((",\n" if number else "\n") + json.dumps(_task(document), ensure_ascii=False))
    out.write("\n]\n")
