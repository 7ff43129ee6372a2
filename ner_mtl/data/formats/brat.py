"""brat standoff: NAME.txt beside NAME.ann."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from ner_mtl.data.formats.conversion_warnings import note
from ner_mtl.data.formats.registry import CorpusFormat, Splits, beside, split_paths
from ner_mtl.data.formats.standoff import LabelledText, Mention, checked_pieces, covered_text, place_mentions
from ner_mtl.data.formats.token_tags import unspaced
from ner_mtl.data.io.reading import companion, located, numbered_lines, read_text
from ner_mtl.data.options import DEFAULTS, ReadOptions
from ner_mtl.document import Document, Relation, Span
from ner_mtl.errors import InputError
from ner_mtl.tags import TagSet

_ENTITY = re.compile(r"(T\S*)\s+(\S+)\s+(\d{1,9}\s+\d{1,9}(?:; ?\d{1,9}\s+\d{1,9})*)(?:\s(.*))?")
# The groups are atomic, or else an argument with several colons would be tried at each.
_RELATION = re.compile(r"R\S*\s+(\S+)\s+(?>\S+:(\S+))\s+\S+:(\S+)")
_EVENT = re.compile(r"(E\S*)\s+(?>\S+:(\S+))((?>\s+\S+:\S+)*)")
# An attribute, a normalisation or a note. Each is kept, without its own id and its span's, in `span_meta`.
_ABOUT_SPAN = re.compile(r"([AMN#])\S*\s+(\S+)\s+(T\S*)(.*)")
_FIELDS = {"A": "attributes", "N": "references", "#": "notes"}
# The same of a relation or an event, equivalences, and events with no trigger.
_OTHER = re.compile(r"[EAMN]\S*\d\s|[*#]")
_LEFT_OUT = "equivalences, and lines that are about no span, left out"
_WITHIN_LINE = re.compile(r"\S(?:[^\r\n]*\S)?")
_MOST_BARE_LINES = 2000  # each is looked for in the whole text


def read_brat(path: Path, options: ReadOptions = DEFAULTS) -> list[Document]:
    """An event is its trigger, with a relation to each argument that is labelled by the argument's role."""
    text = read_text(companion(path, ".txt"), options.encoding)
    mentions: dict[str, Mention] = {}
    links, roles, remarks, triggers, other_ids = [], [], [], {}, set()
    bare_lines = count(1)
    for number, line in numbered_lines(path, options.encoding):
        if not (line := line.strip()):
            continue
        if entity := _ENTITY.fullmatch(line):
            pieces = [(int(start), int(end)) for start, end in map(str.split, entity[3].split(";"))]
            if len(pieces) > 1:
                with located(path, number):
                    checked_pieces(text, pieces)
            mention = Mention(pieces, entity[2], entity[4], number)
            if mentions.setdefault(entity[1], mention)[:2] != mention[:2]:
                raise InputError(path, f"{entity[1]:.60} is the id of two spans", number)
        elif relation := _RELATION.match(line):
            links.append((number, relation[1], relation[2], relation[3]))
        elif (remark := _ABOUT_SPAN.fullmatch(line)) and (line[0] == "#" or _OTHER.match(line)):
            remarks.append((number, remark[3], _FIELDS.get(remark[1], _FIELDS["A"]), remark[2] + remark[4]))
            other_ids.add(line.split(None, 1)[0])
        elif _OTHER.match(line):
            if event := _EVENT.fullmatch(line):
                triggers[event[1]] = event[2]
                roles += [(event[1], *argument.rsplit(":", 1)) for argument in event[3].split()]
            else:
                note(_LEFT_OUT, 1, path, number)
            other_ids.add(line.split()[0])
        elif remarks and remarks[-1][2] == "notes" and remarks[-1][0] == number - 1 and "\t" not in line:
            _, name, field, start = remarks.pop()  # a note with a line break
            remarks.append((number, name, field, f"{start} {line}"))
        elif next(bare_lines) > _MOST_BARE_LINES or line not in text:
            raise InputError(path, "expected a brat line such as `T1<tab>PER 0 4<tab>Иван`", number)
        elif mentions:
            # A bare line of the text: a quote that ran on past a line break, or a stray one, as NEREL has.
            name, last = next(reversed(mentions.items()))
            if last.quote != (covered := covered_text(text, last.pieces)) and line in covered:
                mentions[name] = last._replace(quote=f"{last.quote or ''} {line}")
    (placed,) = place_mentions(path, [LabelledText(text, list(mentions.values()), options.offsets)])
    spans = {name: span for name, span in zip(mentions, placed, strict=True) if span}
    span_meta: dict[Span, dict[str, Any]] = {}
    for number, name, field, remark_text in remarks:
        if name in spans:
            span_meta.setdefault(spans[name], {}).setdefault(field, []).append(remark_text)
        else:
            note(_LEFT_OUT, 1, path, number)
    spans |= {event: spans[trigger] for event, trigger in triggers.items() if trigger in spans}
    # brat numbers a role that an event has several times: Theme, Theme2.
    relations = {
        Relation(spans[event], spans[argument], role.rstrip("0123456789") or role)
        for event, role, argument in roles
        if event in spans and argument in spans
    }
    note(_LEFT_OUT, sum(event not in spans or argument not in spans for event, _, argument in roles), path)
    for number, label, head, tail in links:
        if head in spans and tail in spans:
            relations.add(Relation(spans[head], spans[tail], label))
        elif missing := {head, tail} - spans.keys() - mentions.keys() - other_ids:
            raise InputError(path, f"the relation names {min(missing):.60}, which is not in this file", number)
        else:
            note(_LEFT_OUT, 1, path, number)
    return [Document(path.stem, text, sorted(set(spans.values())), sorted(relations), span_meta=span_meta)]


def _annotation_lines(document: Document) -> Iterator[str]:
    ids = {span: f"T{number}" for number, span in enumerate(dict.fromkeys(document.spans), 1)}
    for span, name in ids.items():
        # brat wants a fragment for each line of text.
        pieces = [
            part.span()
            for piece in span.fragments or [span[:2]]
            for part in _WITHIN_LINE.finditer(document.text, *piece)
        ]
        offsets = ";".join(f"{start} {end}" for start, end in pieces)
        yield f"{name}\t{unspaced(span.label)} {offsets}\t{covered_text(document.text, pieces)}\n"
    for number, (head, tail, label) in enumerate(document.relations, 1):
        yield f"R{number}\t{unspaced(label)} Arg1:{ids[head]} Arg2:{ids[tail]}\n"
    numbers = count(1)
    for span, fields in document.span_meta.items():
        for letter, field in _FIELDS.items():
            remarks = fields.get(field) or [] if span in ids else []
            for remark in remarks if isinstance(remarks, list) else [remarks]:
                kind, *rest = re.split(r"(?=\s)", re.sub(r"[\r\n]", " ", str(remark)).strip() or "_", maxsplit=1)
                yield f"{letter}{next(numbers)}\t{kind} {ids[span]}{''.join(rest)}\n"


def write_brat(documents: Iterable[Document], folder: Path) -> None:
    """Files are named by document id, made safe, and numbered where the name is taken."""
    folder.mkdir(parents=True, exist_ok=True)
    for number, document in enumerate(documents, 1):
        name = re.sub(r"[^\w ().-]|^[. ]", "_", document.id[-60:]) or str(number)
        while (folder / f"{name}.txt").exists():
            name += f"-{number}"
        if document.text.startswith("\ufeff"):  # a reader would drop it, and a word joiner keeps the offsets
            document = replace(document, text="\u2060" + document.text[1:])
        for suffix, content in (".txt", document.text), (".ann", "".join(_annotation_lines(document))):
            (folder / f"{name}{suffix}").write_bytes(content.encode(errors="replace"))


def _save(splits: Splits, path: Path, tag_set: TagSet) -> None:
    for documents, folder in split_paths(splits, path, ""):
        write_brat(documents, folder)


FORMAT = CorpusFormat(
    "brat",
    [".ann"],
    read_brat,
    save=_save,
    holds=["text", "nested", "discontinuous", "relations"],
    span_fields=list(_FIELDS.values()),
    options=["encoding", "offsets"],
    main_files=beside(".ann", ".txt"),
    is_standoff=True,
)
