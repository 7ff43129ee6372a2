"""Documents from records, whether JSON objects or a table's rows. The keys are found once for a whole file."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import Any, NamedTuple

from ner_mtl.data.formats.columns import listed
from ner_mtl.data.formats.conversion_warnings import note
from ner_mtl.data.formats.dataset_rows import grouped_documents
from ner_mtl.data.formats.extras import EXTRAS, Numbered, Record
from ner_mtl.data.formats.literals import literal
from ner_mtl.data.formats.standoff import (
    COUNTINGS,
    LabelledText,
    Mention,
    checked_pieces,
    covered_text,
    is_quote,
    place_mentions,
)
from ner_mtl.data.formats.tagged_rows import find_columns, offsets_in, row_documents
from ner_mtl.data.formats.token_table import TAG_NAMES
from ner_mtl.data.io.json_values import dotted_items
from ner_mtl.data.io.tables import find_name
from ner_mtl.data.options import ReadOptions
from ner_mtl.document import Document, Offsets, Relation, Span
from ner_mtl.errors import InputError
from ner_mtl.text.spelling import LONE_SURROGATE

SPAN_OPTIONS = ("field", "spans", "label", "start", "end", "offsets")
RECORD_OPTIONS = (*SPAN_OPTIONS, "tokens", "tags", "sentence", "document")
TEXT_KEYS = ("text", "data", "content", "body", "текст", "sentence")
SPAN_KEYS = ("entities", "spans", "ents", "label", "labels", "annotations", "annotation")
# Each word alone, and as in start_offset, startOffset and char_start.
_UNITS = ("offset", "char", "pos", "position", "index", "idx")
_SHAPES = ("{}", *(f"{{}}{joint}{unit}" for unit in _UNITS for joint in ("_", "")), "char_{}", "span_{}")
START_KEYS = tuple(shape.format(word) for word in ("start", "begin") for shape in _SHAPES)
_END_KEYS = tuple(shape.format(word) for word in ("end", "stop") for shape in _SHAPES)
_PAIR_KEYS = ("fragments", "span", "offsets", "offset")
_LABEL_KEYS = ("label", "labels", "type", "entity_type", "entity_group", "tag", "category", "class", "entity")
# These hold offsets, and are not a record's labels.
_NOT_LABELS = ("tokens", "token_offsets", "unknown", "relations", "sents", "layers", "layer_relations", EXTRAS)
# What annotation tools add to a record.
_BOOKKEEPING = ("id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time", "answer", "username")
_STORED_FILE = re.compile(r"((s3|gs|azure-blob|file)://|/data/(upload|local-files)/|/storage-data/|upload/).+")
_ADDRESS = re.compile(rf"{_STORED_FILE.pattern}|(https?://|/data/)\S+")
# Spans and relations as strings: `0 4 PER`, or brat's lines.
_SPAN_LINES = (
    re.compile(r"(?P<start>\d+) (?P<end>\d+) (?P<label>\S+)"),
    re.compile(r"(?s)(?P<id>T\d+)\s(?P<label>\S+) (?P<fragments>\d+ \d+(?:;\d+ \d+)*)\s(?P<text>.*)"),
)
_RELATION_LINE = re.compile(r"R\d+\s(?P<label>\S+) \w+:(?P<head>\S+) \w+:(?P<tail>\S+)")
_PREFIXED = re.compile(r"([BIESLU])-(.*\S.*)")
_SAMPLE = 50


def _value(record: Any, key: str) -> Any:
    if not isinstance(record, dict):
        return None
    outer, dot, inner = key.partition(".")
    return record[key] if key in record else _value(record.get(outer), inner) if dot else None


def _without(record: Record, keys: Collection[str]) -> Record:
    rest = {key: value for key, value in record.items() if key not in keys}
    for outer, _, inner in (key.partition(".") for key in keys if "." in key):
        if isinstance(value := rest.pop(outer, None), dict):
            value = _without(value, [inner]) or None
        rest |= {} if value is None else {outer: value}
    return rest


def _rank(key: str, names: Sequence[str]) -> int:
    """A key's place among the usual names, in any letter case, or one past them."""
    name = key.rpartition(".")[2].strip().casefold()
    return names.index(name) if name in names else len(names)


def _span_items(value: Any) -> Any:
    """Hugging Face stores a list of objects as an object of lists."""
    if isinstance(value, dict) and find_name(value, START_KEYS) and all(type(each) is list for each in value.values()):
        return [dict(zip(value, item, strict=True)) for item in zip(*value.values(), strict=True)]
    return value


def _unwrapped(item: Any) -> Any:
    """A span as an object, if it is a string or has its offsets one level down, as in Label Studio and Dataturks."""
    if isinstance(item, str):
        found: Record = next((match.groupdict() for line in _SPAN_LINES if (match := line.fullmatch(item))), {})
        if "fragments" in found:
            found["fragments"] = [pair.split() for pair in found["fragments"].split(";")]
        return found or item
    if not isinstance(item, dict):
        return item
    inner = item["points"][0] if isinstance(item.get("points"), list) and item["points"] else item.get("value")
    return _without(item, ["points", "value"]) | inner if isinstance(inner, dict) else item


def _is_span_like(item: Any) -> bool:
    item = _unwrapped(item)
    if isinstance(item, list):
        return sum(type(each) is int for each in item) >= 2 and any(isinstance(each, str) for each in item)
    return isinstance(item, dict) and bool(find_name(item, (*START_KEYS, *_PAIR_KEYS)))


def _holds_spans(key: str, value: Any) -> bool:
    if isinstance(value, dict):
        return isinstance(value.get(find_name(value, START_KEYS) or ""), list)
    if not isinstance(value, list) or not value:
        return False
    return (isinstance(value[0], list | dict) and _rank(key, SPAN_KEYS) < len(SPAN_KEYS)) or _is_span_like(value[0])


def _may_hold_labels(value: Any, depth: int = 0) -> bool:
    """Whether anything within it could be a span, in a shape that is not read."""
    if not isinstance(value, list | dict) or depth > 6:
        return False
    inner = list(value.values()) if isinstance(value, dict) else value
    has_label = isinstance(value, dict) and bool(find_name(value, (*_LABEL_KEYS, *START_KEYS, "ner")))
    if depth and (has_label or sum(type(each) is int for each in inner) >= 2):
        return True
    return any(_may_hold_labels(each, depth + 1) for each in inner)


def _span_keys(source: Path, records: Numbered, options: ReadOptions) -> list[str]:
    """The keys that hold lists of spans, the likeliest first."""
    if options.spans:
        keys = dict.fromkeys(key for _, record in records for key, _ in dotted_items(record))
        if not (key := find_name(keys, [options.spans])):
            raise InputError(source, f"no record has the key {options.spans!r:.60} for --spans; found {listed(keys)}")
        return [key]
    found: dict[str, None] = {}
    for _, record in records:
        for key, value in dotted_items(record):
            if key not in found and key.partition(".")[0] not in _NOT_LABELS and _holds_spans(key, value):
                found[key] = None
    ranked = sorted(found, key=lambda key: (_rank(key, SPAN_KEYS), key.count(".")))
    if len(ranked) > 1 and _rank(ranked[0], SPAN_KEYS) == len(SPAN_KEYS):
        raise InputError(source, f"several keys hold spans: {listed(ranked)}; name one with --spans")
    return ranked


def _check_unlabelled(source: Path, records: Numbered) -> None:
    """A file in which no spans were found must hold nothing like them."""
    for line, record in records:
        has_list = any(record.get(key) == [] for key in SPAN_KEYS[:3])
        for key, value in record.items():
            is_named = _rank(key, SPAN_KEYS) < len(SPAN_KEYS) and (value or value == 0) and value != {"entities": []}
            if not has_list and (is_named or (key not in _NOT_LABELS[1:] and _may_hold_labels(value))):
                problem = f"found no spans with offsets in {key!r:.60}, which is {value!r:.100}"
                advice = "Name the spans with --spans, --start, --end and --label, or give --tokens and --tags"
                raise InputError(source, f"{problem}; it has {listed(record)}. {advice}", line)


class _ItemKeys(NamedTuple):
    start: str | None
    end: str | None
    pair: str | None
    label: str | None
    quote: str | None
    length: str | None


@lru_cache(256)
def _item_keys(keys: tuple[str, ...], start: str | None, end: str | None, label: str | None) -> _ItemKeys:
    return _ItemKeys(
        find_name(keys, [start] if start else START_KEYS),
        find_name(keys, [end] if end else _END_KEYS),
        None if start else find_name(keys, _PAIR_KEYS),
        find_name(keys, [label] if label else _LABEL_KEYS),
        find_name(keys, ["text"]),
        find_name(keys, ["length"]),
    )


def _offsets(pairs: Any) -> list[Offsets]:
    if not isinstance(pairs, list) or not all(isinstance(pair, list) and len(pair) == 2 for pair in pairs):
        raise ValueError(f"expected pairs of offsets, found {pairs!r:.60}")
    if set(map(type, chain(*pairs))) <= {int}:
        return list(map(tuple, pairs))
    if not all(type(offset) is int or str(offset).strip().removesuffix(".0").isdecimal() for offset in chain(*pairs)):
        raise ValueError(f"a span needs a start and an end that are whole numbers; found {pairs!r:.60}")
    return [
        (int(str(start).strip().removesuffix(".0")), int(str(end).strip().removesuffix(".0"))) for start, end in pairs
    ]


def _label(value: Any) -> str:
    """Early versions of doccano export a label's number."""
    if type(value) is not int and (not isinstance(value, str) or not value.strip() or LONE_SURROGATE.search(value)):
        raise ValueError(f"a label must be a name; found {value!r:.60}")
    return str(value).strip()


def _span_object(item: Any, options: ReadOptions) -> Record:
    if isinstance(item := _unwrapped(item), list) and len(item) >= 3:
        # The label may come first, and the covered text may stand on either side.
        at = next((at for at in range(len(item) - 1) if type(item[at]) is type(item[at + 1]) is int), 0)
        label, *rest = item[at + 2 :] + item[:at]
        named = {
            options.start or "start": item[at],
            options.end or "end": item[at + 1],
            options.label or "label": label,
        }
        return named | ({"rest": rest} if rest else {})
    if not isinstance(item, dict):
        raise ValueError(f"a span is an object or [start, end, label]; found {item!r:.60}")
    return item


# A mention with its span's other keys.
_Found = list[tuple[Mention, Record]]


def _mentions(item: Any, text: str, line: int, options: ReadOptions) -> _Found:
    """Label Studio gives one span several labels, or none."""
    item = _span_object(item, options)
    present = tuple(key for key, value in item.items() if value is not None and (value != [] or key != "fragments"))
    keys = _item_keys(present, options.start, options.end, options.label)
    if keys.length and not keys.end and (first := keys.start or keys.pair):
        pieces = [(start, start + length) for start, length in _offsets([[item[first], item[keys.length]]])]
    elif keys.pair and (keys.pair == "fragments" or not keys.start):
        pairs = item[keys.pair]
        pieces = _offsets(pairs if isinstance(pairs, list) and pairs and isinstance(pairs[0], list) else [pairs])
    elif keys.start and keys.end:
        pieces = _offsets([[item[keys.start], item[keys.end]]])
    else:
        raise ValueError(f"found no offsets in a span that has {listed(item)}; name their keys with --start and --end")
    if not keys.label:
        raise ValueError(f"found no label in a span that has {listed(item)}; name its key with --label")
    labels = item[keys.label]
    others = {key: item[key] for key in present if key not in keys}
    covered = covered_text(text, checked_pieces(text, pieces))
    quote = item[keys.quote] if keys.quote else None
    if not isinstance(quote, str):
        # A key such as `word` may hold a normal form, so it can only confirm the offsets.
        quotes = (value for value in others.values() if isinstance(value, str) and not value.isdecimal())
        quote = next((value for value in quotes if is_quote(value, covered)), None)
        if "rest" in others and labels == covered:
            labels, others["rest"] = others["rest"][0], [labels, *others["rest"][1:]]
    labels = labels if isinstance(labels, list) else [labels]
    return [(Mention(pieces, _label(label), quote, line), others) for label in labels]


def _joined(text: str, found: _Found) -> _Found:
    """Whole spans from spans of one word each, whose labels have prefixes such as B- and I-."""
    joined: _Found = []
    is_open = False
    for mention, others in sorted(found, key=lambda pair: pair[0].pieces[0]):
        prefix, label = mention.label[0], mention.label[2:]
        (start, end), *_ = mention.pieces
        last, kept = joined[-1] if joined else (mention, others)
        gap = text[last.pieces[0][1] : start]
        if is_open and label == last.label and (not gap or (prefix in "IEL" and gap.isspace())):
            pieces = [(last.pieces[0][0], end)]
            quote = last.quote and mention.quote and f"{last.quote} {mention.quote}"
            scores = [each["score"] for each in (kept, others) if isinstance(each.get("score"), float)]
            joined[-1] = last._replace(pieces=pieces, quote=quote), {"score": min(scores)} if scores else {}
        elif label:
            joined.append((mention._replace(label=label), others))
        is_open = prefix in "BI"
    return joined


def _text_keys(source: Path, records: Numbered, span_keys: Sequence[str], options: ReadOptions) -> list[str]:
    """The usual keys, unless the spans' quotes are in another. Or else the one string that the spans fit."""
    strings = dict.fromkeys(
        key for _, record in records for key, value in dotted_items(record) if isinstance(value, str)
    )
    if options.field:
        return [find_name(strings, [options.field]) or options.field]
    keys = sorted(strings, key=lambda key: (_rank(key, TEXT_KEYS), key.count(".")))
    usual = [key for key in keys if _rank(key, TEXT_KEYS) < len(TEXT_KEYS)]
    if usual and len(keys) == 1:
        return usual
    labelled = ((record, items) for _, record in records for key in span_keys if (items := _value(record, key)))
    misses = dict.fromkeys((key for key in keys if key not in _BOOKKEEPING), 0)
    confirmed: Counter[str] = Counter()
    has_quotes = False
    for record, items in islice(labelled, _SAMPLE):
        for item in items[:_SAMPLE] if isinstance(items, list) else ():
            for key in misses:
                text = value if isinstance(value := _value(record, key), str) else ""
                with suppress(ValueError):  # it is refused later, with its line
                    for mention, _ in _mentions(item, text, 0, options):
                        word = next(iter((mention.quote or "").replace("\\n", " ").split()), "")
                        has_quotes |= bool(word)
                        confirmed[key] += bool(word) and word in text
                        misses[key] += word not in text if word else mention.pieces[0][1] > len(text)
    ranks = {key: (count, -confirmed[key]) for key, count in misses.items()}
    fitting = [key for key, rank in ranks.items() if rank == min(ranks.values())]
    if usual and (usual[0] in fitting or not has_quotes or misses[fitting[0]]):
        return usual
    return fitting if len(fitting) == 1 else []


def _list(record: Record, key: str) -> list[Any]:
    if not isinstance(value := _span_items(_value(record, key)) or [], list):
        raise ValueError(f"{key} must be a list; found {value!r:.60}")
    return value


class _Parsed(NamedTuple):
    line: int
    labelled: LabelledText
    span_fields: list[Record]
    # What is left of the record.
    fields: Record


def _parse(
    source: Path, line: int, record: Record, text_keys: Sequence[str], span_keys: Sequence[str], options: ReadOptions
) -> _Parsed:
    text_key = next((key for key in text_keys if isinstance(_value(record, key), str)), "")
    words = _first(record, options.tokens or "tokens", "tokenized_text")
    words = words if isinstance(words, list) and all(isinstance(word, str) for word in words) else None
    is_null = any(record.get(key, "") is None for key in text_keys)
    if not text_key and not is_null and (options.field or not words):
        raise ValueError(f"no text here; it has {listed(record)}. Name the text's key with --field")
    text = _value(record, text_key) if text_key else " ".join(words or ())
    present = [key for key in span_keys if _value(record, key) not in (None, "")]
    # Beside a list of spans, "label" is often the class of the whole text.
    key = next((key for key in present if isinstance(_value(record, key), list | dict)), "".join(present[:1]))
    for other in present:
        if other != key and _holds_spans(other, _value(record, other)):
            note(f"records whose spans in {other!r:.60} are not labels unless --spans names them", 1, source, line)
    found: _Found = []
    for item in _list(record, key):
        is_rejected = isinstance(item, dict) and item.get("answer") in ("reject", "ignore")
        mentions = [] if is_rejected else _mentions(item, text, line, options)
        note("spans that were rejected or have no label, left out", not mentions, source, line)
        found += mentions
    fields = _without(record, [text_key, key])
    stated = fields.pop("offsets") if fields.get("offsets") in tuple(COUNTINGS) else None
    labelled = LabelledText(
        text, [mention for mention, _ in found], options.offsets or stated, offsets_in(text, words) if words else None
    )
    return _Parsed(line, labelled, [others for _, others in found], fields)


def _first(record: Record, *keys: str) -> Any:
    return next((record[key] for key in keys if record.get(key) is not None), None)


def _score(fields: Record) -> float | None:
    score: Any = fields.get("score")
    return score if type(score) in (int, float) and 0 <= score <= 1e300 else None


def _document(source: Path, default_id: str, parsed: _Parsed, spans: Sequence[Span | None]) -> Document:
    line, (text, mentions, *_), span_fields, fields = parsed
    by_id: dict[str, Span | None] = {}
    scores: dict[Span | Relation, float] = {}
    span_meta = {}
    for place, (mention, span, others) in enumerate(zip(mentions, spans, span_fields, strict=True)):
        name = others.get("id", place)
        by_id[str(name)] = by_id[f"{mention.pieces[0][0]}-{mention.pieces[-1][1]}"] = span
        # A span that a person accepted in Prodigy is no longer a model's guess.
        score = None if "answer" in fields else _score(others)
        if span and score is not None:
            scores[span] = score
        if span and (rest := others and _without(others, ["id"] if score is None else ["id", "score"])):
            span_meta[span] = rest
    relations = set()
    # With other spans chosen, the relations are those of `entities`.
    for item in [] if fields.get("entities") else _list({"relations": fields.pop("relations", None)}, "relations"):
        if isinstance(item, str) and (match := _RELATION_LINE.fullmatch(item.strip())):
            item = match.groupdict()
        if not isinstance(item, dict):
            raise ValueError(f"a relation is an object; found {item!r:.60}")
        ends = _first(item, "head_span", "from_id", "head"), _first(item, "child_span", "to_id", "tail")
        names = [f"{end.get('start')}-{end.get('end')}" if isinstance(end, dict) else str(end) for end in ends]
        if missing := [name for name in names if name not in by_id]:
            raise ValueError(f"a relation names the span {missing[0]}, which is not in this document")
        if (head := by_id[names[0]]) and (tail := by_id[names[1]]):
            relations.add(relation := Relation(head, tail, _label(_first(item, "label", "type"))))
            scores |= {} if (score := _score(item)) is None else {relation: score}
        else:
            note("relations of spans that are left out", 1, source, line)
    sentences = list(map(_offsets, _list({"token_offsets": fields.pop("token_offsets", None)}, "token_offsets")))
    tokens = list(chain(*sentences))
    if any(a > b for a, b in pairwise([0, *chain(*tokens), len(text)])) or any(a == b for a, b in tokens):
        raise ValueError("token_offsets must be in order and within the text")
    # A table's column of this name, passed through by `tag`, is not a list.
    unknown = sorted(_offsets(fields.pop("unknown"))) if isinstance(fields.get("unknown"), list) else []
    if not all(0 <= start < end <= len(text) for start, end in unknown):
        raise ValueError("each unknown stretch must start before it ends, and lie within the text")
    name = fields.pop(find_name(fields, ["id"]) or "id", None)
    return Document(
        default_id if name is None else str(name),
        text,
        sorted(set(filter(None, spans))),
        sorted(relations),
        sentences or None,
        unknown or (),
        meta=fields,
        scores=scores,
        span_meta=span_meta,
    )


def _gathered(records: Numbered, options: ReadOptions) -> Numbered | None:
    """If each record is one span beside its text, a record for each text."""
    keys = _item_keys(tuple(records[0][1]), options.start, options.end, options.label)
    if not (keys.start and keys.end and keys.label) or any(record.get("entities") == [] for _, record in records):
        return None
    text_key = find_name(records[0][1], [options.field] if options.field else TEXT_KEYS)
    texts: dict[str, tuple[int, Record]] = {}
    for line, record in records:
        _, whole = texts.setdefault(str(record.get(text_key or "")), (line, _without(record, [keys.start, keys.end])))
        whole.pop(keys.label, None)
        shared = {key for key in whole.keys() & record.keys() if whole[key] == record[key]}
        items = whole.setdefault("entities", [])
        if isinstance(items, list) and any(record.get(key) not in (None, "") for key in (keys.start, keys.label)):
            items.append(_without(record, shared))
    return list(texts.values())


def _check_labels(source: Path, parsed: Sequence[_Parsed]) -> None:
    """Refuse what would pass for spans and is none: pieces of an address, or names that are their own labels."""
    labelled = [each for each in parsed if each.labelled.mentions]
    # A text among others may well be just a link.
    pattern = _ADDRESS if all(_ADDRESS.fullmatch(each.labelled.text) for each in labelled) else _STORED_FILE
    for line, (text, mentions, counting, _), *_ in labelled:
        quoted = (each.quote and is_quote(each.quote, covered_text(text, each.pieces)) for each in mentions)
        if pattern.fullmatch(text) and not counting and not any(quoted):
            problem = f"the export holds addresses, not texts, such as {text!r:.100}"
            raise InputError(source, f"{problem}; put each file's text in place of its address", line)
    pairs = [(each.labelled.text, mention) for each in labelled[:_SAMPLE] for mention in each.labelled.mentions]
    if len(pairs) > 1 and all(mention.label == covered_text(text, mention.pieces) for text, mention in pairs):
        problem = f"each label is its span's own text, such as {pairs[0][1].label!r:.60}"
        raise InputError(source, f"{problem}; name the label's key with --label", labelled[0].line)


def _span_documents(source: Path, records: Numbered, span_keys: list[str], options: ReadOptions) -> list[Document]:
    text_keys = _text_keys(source, records, span_keys, options)
    parsed, documents, line = [], [], None
    try:
        for line, record in records:
            parsed.append(_parse(source, line, record, text_keys, span_keys, options))
        _check_labels(source, parsed)
        labels = {mention.label for each in parsed for mention in each.labelled.mentions}
        if any(label[:2] in ("B-", "I-") for label in labels) and all(map(_PREFIXED.fullmatch, labels - {"O"})):
            note("files with a span a word, labelled B- or I-, whose words are joined into whole spans", 1, source)
            for place, each in enumerate(parsed):
                found = _joined(each.labelled.text, list(zip(each.labelled.mentions, each.span_fields, strict=True)))
                labelled = each.labelled._replace(mentions=[mention for mention, _ in found])
                parsed[place] = each._replace(labelled=labelled, span_fields=[others for _, others in found])
        placed = place_mentions(source, [each.labelled for each in parsed])
        for number, (each, spans) in enumerate(zip(parsed, placed, strict=True), 1):
            line = each.line
            documents.append(_document(source, f"{source.stem}-{number}", each, spans))
    except (ValueError, RecursionError) as error:
        raise InputError(source, " ".join(str(error).split())[:600], line) from None
    return documents


def _refuse_unused(source: Path, options: ReadOptions, names: Sequence[str], shape: str) -> None:
    if given := [name for name in names if getattr(options, name)]:
        raise InputError(source, f"--{given[0]} does not apply to records with {shape}")


def _is_list(value: Any) -> bool:
    return isinstance(value, str) and value.startswith("[") and isinstance(literal(value), list)


def _with_lists(records: Numbered, options: ReadOptions) -> Numbered:
    """Data that has been through a table may have its lists as strings."""
    names = {*SPAN_KEYS, *TAG_NAMES, "tokens", options.spans, options.tags, options.tokens}
    sample = (item for _, record in records[:_SAMPLE] for item in record.items())
    keys = {key for key, value in sample if key in names and _is_list(value)}

    def parsed(record: Record) -> Record:
        return record | {key: literal(record[key]) for key in keys if _is_list(record.get(key))}

    return [(line, parsed(record)) for line, record in records] if keys else records


def record_documents(
    source: Path, records: Numbered, options: ReadOptions, classes: dict[str, list[str]] | None = None
) -> list[Document]:
    """Records have a text with spans, or tokens with tags. A dataset gives `classes`, the names of numbered tags."""
    if not (records := _with_lists(records, options)):
        return []
    span_keys = [] if options.tags else _span_keys(source, records, options)
    is_tagged = not span_keys or (classes is not None and not options.spans)
    if is_tagged and (columns := find_columns(source, records, options)):
        _refuse_unused(source, options, SPAN_OPTIONS[1:], "a tag for each token")
        return row_documents(source, records, columns, options, (classes or {}).get(columns[1], ()))
    _refuse_unused(source, options, ["sentence"], "spans")
    if not span_keys and (gathered := _gathered(records, options)):
        records, span_keys = gathered, ["entities"]
    elif not span_keys:
        _check_unlabelled(source, records)
        span_keys = [key for key in SPAN_KEYS if records[0][1].get(key) == []]
    return grouped_documents(source, _span_documents(source, records, span_keys, options), options.document)
