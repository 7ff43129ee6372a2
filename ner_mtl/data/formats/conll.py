"""CoNLL columns and token CSVs: a token a line with its tag."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import islice, pairwise
from pathlib import Path
from typing import TextIO

from ner_mtl.data.formats.columns import NEW_DOCUMENT, Mark, comment_fields, is_entity_tag, listed, unquoted
from ner_mtl.data.formats.conversion_warnings import note
from ner_mtl.data.formats.registry import CorpusFormat
from ner_mtl.data.formats.token_table import COLUMN_OPTIONS, TAG_NAMES, TOKEN_NAMES, Cells, TokenTable, table_documents
from ner_mtl.data.formats.token_tags import sentence_rows
from ner_mtl.data.io.reading import numbered_lines
from ner_mtl.data.io.tables import find_name, split_line
from ner_mtl.data.options import DEFAULTS, ReadOptions
from ner_mtl.document import Document, TaskKind
from ner_mtl.errors import InputError

_COMMENT = re.compile(r"#[^\t]* = |# [^\t ]* [^\t]*$|# id \S|#\thttps?://")
_LABEL_STUDIO_ROW = re.compile(r"\S+ -X- _ ")
_COLUMNS_COMMENT = re.compile(r"# ?global\.columns ?=(.+)")
_MOST_TITLES = 10


def _split(separator: str, line: str) -> Cells:
    """With no separator, tabs or else spaces part the columns."""
    if separator:
        try:
            return [cell.strip() for cell in split_line(line, separator, is_padded=True)]
        except ValueError:
            return [line]
    if "\t" in (line := line.rstrip()):
        return [unquoted(cell.strip()) for cell in line.split("\t")]
    return [cell for cell in line.split(" ") if cell]


def _find_header(lines: Sequence[str], options: ReadOptions) -> tuple[int, str] | None:
    """The place of a row that names tokens and tags, with only titles above it, and its separator."""
    given = [str(name) for name in (options.tokens, options.tags) if name and not str(name).isdecimal()]
    opening = list(islice(((place, line) for place, line in enumerate(lines) if line.strip(" \t;,")), _MOST_TITLES))
    for count, (place, line) in enumerate(opening):
        for separator in ",", ";", "|", "":
            cells = _split(separator, line)
            has_given = given and all(find_name(cells, [name]) for name in given)
            if len(cells) > 1 and (has_given or (find_name(cells, TOKEN_NAMES) and find_name(cells, TAG_NAMES))):
                above = [_split(separator, other) for _, other in opening[:count] if other[0] != "#"]
                if not line.startswith("# ") and all(len(row) != len(cells) or not all(row[1:]) for row in above):
                    return place, separator
    return None


def _separator(lines: Iterable[str]) -> str:
    """A spreadsheet may have saved the file with semicolons or commas."""
    opening = list(islice((line for line in lines if line.strip() and line[0] != "#"), 20))
    separator = next((mark for mark in ";," if all(mark in line and "\t" not in line for line in opening)), "")
    is_spaced = all(len(line.split()) > 1 and separator not in line.split()[-1] for line in opening)
    return "" if is_spaced else separator


def _is_comment(line: str, cells: Cells) -> bool:
    return line.startswith("#") and (len(cells) == 1 or bool(_COMMENT.match(line) and not is_entity_tag(cells[-1])))


def _mended(line: str, cells: Cells, width: int, separator: str, has_header: bool) -> Cells | None:
    """A row of another width, where the cause is plain."""
    if separator:
        # The token is a quote or the separator itself, and nothing quotes it.
        bare = [cell.strip() for cell in line.split(separator)]
        if len(bare) == width + 1 and (gaps := [at for at, pair in enumerate(pairwise(bare)) if not any(pair)]):
            bare[gaps[-1] : gaps[-1] + 2] = [separator]
        if len(bare) == width:
            return bare
    elif "\t" not in line.rstrip():
        tags = [at for at, cell in enumerate(cells) if is_entity_tag(cell)]
        if len(cells) == width - 1 and line[0].isspace():
            return ["", *cells]
        if len(cells) > width and tags == [width - 1] and cells[width - 1] != "O":
            return [*cells[: width - 1], " ".join(cells[width - 1 :])]  # the label has spaces
        if tags == [len(cells) - 1] and (extra := len(cells) - width) > 0 and (width == 2 or cells[-2] == "_"):
            return [" ".join(cells[: extra + 1]), *cells[extra + 1 :]]  # the token has
        return None
    elif not has_header and len(cells) > width and is_entity_tag(cells[width - 1]) and any(cells[width:]):
        note("rows with cells after the tag, which are not read")  # MultiNERD links its names so
        return cells[:width]
    is_padding = not any(cells[width:]) and (has_header or len(cells) > width)
    return (cells + [""] * width)[:width] if is_padding else None


def _read_table(path: Path, options: ReadOptions) -> TokenTable:
    lines = [line for _, line in numbered_lines(path, options.encoding)]
    top, separator = _find_header(lines, options) or (-1, _separator(lines))
    split: Callable[[str], Cells] = partial(_split, separator)
    declared = next(
        (found[1].split() for line in lines[:_MOST_TITLES] if (found := _COLUMNS_COMMENT.match(line))), None
    )
    header, items, rows = table = TokenTable(split(lines[top]) if top >= 0 else declared, [], {})
    note("title rows above the header, left out", sum(bool(line.strip()) for line in lines[: max(top, 0)]), path)
    for number, line in enumerate(lines[top + 1 :], top + 2):
        cells = split(line)
        if line.startswith(("-DOCSTART-", '"-DOCSTART-')):
            items.append(Mark.DOCUMENT)
        elif not any(cells):
            items.append(Mark.SENTENCE)
        elif line[0] == "#" and (NEW_DOCUMENT.match(line) or _is_comment(line, cells)):
            items += [Mark.DOCUMENT] * bool(NEW_DOCUMENT.match(line)) + [comment_fields(line)]
        elif cells != header:
            items.append(cells)
            rows[number] = cells
    # A label may have spaces, so rows outside entities tell the width best.
    widths = Counter(len(cells) for cells in rows.values() if cells[-1] == "O") or Counter(map(len, rows.values()))
    width = len(header) if header else max(2, max(widths, key=widths.__getitem__, default=0))
    if not widths or not any(cells[-1] == "O" for cells in rows.values()):
        width = 4 if rows and _LABEL_STUDIO_ROW.match(lines[min(rows) - 1]) else width
    for number, cells in rows.items():
        if len(cells) != width:
            if not (mended := _mended(lines[number - 1], cells, width, separator, bool(header))):
                problem = f"expected {width} CoNLL columns, with a token and its tag; found {listed(cells)}"
                raise InputError(path, f"{problem}. If this is another format, name it with --format", number)
            cells[:] = mended
    # Label Studio opens its export with one -DOCSTART-, and ends each task with an empty line.
    if rows and _LABEL_STUDIO_ROW.match(lines[min(rows) - 1]):
        is_export = items.count(Mark.DOCUMENT) == 1 or isinstance(items[min(1, len(items) - 1)], list)
        items[:] = [Mark.SENTENCE if is_export and item is Mark.DOCUMENT else item for item in items]
    return table if header else _under_first_row(path, table, lines)


def _under_first_row(path: Path, table: TokenTable, lines: Sequence[str]) -> TokenTable:
    """A spreadsheet's first row is a header of unknown names if it has no tag, and the next ones have."""
    first, *others = list(islice(table.rows.items(), 21)) or [(0, [])]
    if not others or not re.search("[\t;,]", lines[first[0] - 1]) or any(map(is_entity_tag, first[1])):
        return table
    tags = [[cell for cell in cells if is_entity_tag(cell)] for _, cells in others]
    if not all(tags) or all(found == ["O"] for found in tags):
        return table
    note("files whose first row has no tag, and is taken for a header", 1, path)
    del table.rows[first[0]]
    return TokenTable(first[1], [item for item in table.items if item is not first[1]], table.rows)


def read_conll(path: Path, options: ReadOptions = DEFAULTS) -> list[Document]:
    return table_documents(path, _read_table(path, options), options)


def write_conll(documents: Iterable[Document], out: TextIO, kind: TaskKind = "entities") -> None:
    for document in documents:
        out.write("-DOCSTART-\tO\n\n")
        for rows in sentence_rows(document, kind):
            out.write("".join(f"{row.word}\t{row.tag}\n" for row in rows) + "\n")


FORMAT = CorpusFormat(
    "conll", [".conll"], read_conll, write_conll, holds=["tokens"], options=["encoding", *COLUMN_OPTIONS]
)
