"""What NumPy, pandas, MATLAB and R print, and array literals as they are typed."""

import itertools
import re
from decimal import Decimal, DecimalException

from mcstudio.core.errors import InputError
from mcstudio.files.tables.delimited import first_lines
from mcstudio.files.tables.grid import SHEET, SPACES, Grid, Row

MAX_CHARACTERS = 50_000_000

_PROMPT = re.compile(r"(>>>|>>|>|In \[\d+\]:) [A-Za-z(].*|>+\s*")
_LITERAL = re.compile(r"\s*(?:Out\[\d+\]:\s*)?(?:[\w.]+\s*(?:=|<-)\s*)?(?:(?:[\w.]+\(\s*)?(?=[\[{])|c(?=\())")
_LITERAL_END = re.compile(r"(?P<transposed>\.?')?\s*(?:,\s*\w+=(?:\([\d, ]*\)|[\w.']+)\s*)*\)?\s*;?")
_MATLAB_SCALE = re.compile(r"\s*(1\.0+e[+-]\d+)\s+\*\s*")
_MATLAB_COLUMNS = re.compile(r"\s*Columns? (\d+)(?: (?:through|and) (\d+))?:?\s*")
_R_ROW, _R_COLUMN = re.compile(r"\s*\[\d+,\]"), re.compile(r"\s*\[,\d+\]")
_R_VECTOR = re.compile(r"\s*\[(\d+)\]\s+(?=\S)")
_ELIDED = (
    "The printout leaves out some numbers (...). Print it in full, as with "
    "numpy.set_printoptions(threshold=sys.maxsize), or save it to a file."
)


def read(text: str) -> Grid | None:
    """None for text that is none of these."""
    head = _content(first_lines(text))
    if not head:
        raise InputError("There is nothing to read: it is empty.")
    if len(text) > MAX_CHARACTERS:
        return None
    if _R_VECTOR.match(head[0]):
        return _grid(_r_vector(_content(text.split("\n"))), "an R vector")
    if any(_MATLAB_SCALE.fullmatch(line) or _MATLAB_COLUMNS.fullmatch(line) for line in head[:4]):
        return _grid(_matlab(_content(text.split("\n"))), "MATLAB output")
    if (top := _header_line(head)) is not None and (rows := _aligned(_content(text.split("\n"))[top:])):
        return _grid(
            rows, "a printed table", bare=bool(rows[0][0]) and _R_COLUMN.match(head[top]) is not None
        )
    if re.search(r"(^|\n|, )dtype: \w+\s*$", text[-100:]):
        return _grid(_series(_content(text.split("\n"))), "a pandas series", bare=False)
    if _LITERAL.match("\n".join(head[:2])) and (rows := _literal("\n".join(_content(text.split("\n"))))):
        return _grid(rows, "an array in brackets")
    if (
        len(head) == 1
        and ";" in head[0]
        and re.fullmatch(r"([-+.\deE]+( +[-+.\deE]+)+(; *|$)){2,}", head[0].strip())
    ):
        return _grid(_flat_rows(head[0]), "MATLAB rows")
    if any("..." in line.split() for line in head[1:]):
        raise InputError(_ELIDED)
    return None


def _grid(rows: list[Row], form: str, *, bare: bool = True) -> Grid:
    return Grid.of(rows, SHEET, f"Read as {form}.", keeps_lines=False, bare=bare)


def _content(lines: list[str]) -> list[str]:
    kept = [line.rstrip() for line in lines if line.strip() and not _PROMPT.fullmatch(line)]
    if any(line.lstrip().startswith("[ reached") for line in kept[-2:]):
        raise InputError("R cut this printout short. Raise options(max.print), or save it to a file.")
    return kept


def _r_vector(lines: list[str]) -> list[Row]:
    rows: list[Row] = []
    for line in lines:
        tag = _R_VECTOR.match(line)
        if not tag or tag[1] != str(len(rows) + 1):
            raise InputError(f"The R vector should go on with [{len(rows) + 1}], not '{line[:20]}'.")
        rows += [[cell] for cell in line[tag.end() :].split()]
    return rows


def _series(lines: list[str]) -> list[Row]:
    if "Length: " in lines[-1]:
        raise InputError(_ELIDED)
    name = re.match(r"Name: (.*), dtype", lines[-1])
    rows = [line.rsplit(maxsplit=1) for line in lines[:-1]]
    return [["", name[1] if name else "value"], *(row for row in rows if len(row) == 2)]


def _matlab(lines: list[str]) -> list[Row]:
    """Blocks of columns side by side, times the common factor."""
    scale = None
    blocks: list[list[Row]] = []
    for line in lines:
        if factor := _MATLAB_SCALE.fullmatch(line):
            scale, blocks = factor[1], blocks or [[]]
        elif columns := _MATLAB_COLUMNS.fullmatch(line):
            blocks = [block for block in blocks if block]
            expected = sum(len(block[0]) for block in blocks) + 1
            if columns[1] != str(expected):
                raise InputError(f"The printout should go on with column {expected}, not '{line.strip()}'.")
            blocks.append([])
        elif blocks:
            blocks[-1].append([_scaled(cell, scale) for cell in line.split()])
    if len({len(block) for block in blocks}) > 1:
        raise InputError("The printout's blocks of columns have different numbers of rows.")
    return _rectangular([list(itertools.chain(*parts)) for parts in zip(*blocks, strict=True)])


def _scaled(cell: str, scale: str | None) -> str:
    try:
        return cell if scale is None else str(Decimal(cell) * Decimal(scale))
    except DecimalException:
        return cell


def _is_header(line: str) -> bool:
    return bool(_R_COLUMN.match(line)) or (line.startswith(" ") and not _R_ROW.match(line))


def _header_line(head: list[str]) -> int | None:
    """The line of column names, which R and pandas indent past the row names."""
    for index, (line, below) in enumerate(itertools.pairwise(head[:6])):
        if _is_header(line):
            return None if _is_header(below) else index
        if re.search(r"\d\s+[-.\d]|\d[,;]", line):
            return None
    return None


def _aligned(lines: list[str]) -> list[Row] | None:
    """Cells are counted from the right, since a row's name may have spaces. Wide tables wrap in blocks."""
    if re.fullmatch(r"\[\d+ rows x \d+ columns\]", lines[-1]):
        lines = lines[:-1]
    starts = [index for index, line in enumerate(lines) if _is_header(line)]
    table: list[Row] = []
    for start, end in itertools.pairwise([*starts, len(lines)]):
        header, body = lines[start].removesuffix("\\").rstrip(), lines[start + 1 : end]
        names = header.split()
        if len(body) > 1 and len(body[0].split()) == 1:  # The name of a pandas index.
            body = body[1:]
        rows = [line.rsplit(maxsplit=len(names)) for line in body]
        tagged = all(_R_ROW.match(line) for line in body) or _R_COLUMN.match(header)
        if not rows or not (tagged or all(len(line) == len(header) for line in body)):
            return None
        if "..." in names or any(set(row[1:]) == {"..."} for row in rows):
            raise InputError(_ELIDED)
        if any(len(row) != len(names) + 1 for row in rows):
            return None
        block = [["", *names], *([row[0].strip(), *row[1:]] for row in rows)]
        if table and [row[0] for row in table] != [row[0] for row in block]:
            raise InputError("The printout's blocks of columns have different rows.")
        table = [old + new[1:] for old, new in zip(table, block, strict=True)] if table else block
    if _R_ROW.fullmatch(table[1][0]):
        table = [row[1:] for row in table]
    return table[1:] if _R_COLUMN.fullmatch(table[0][-1]) else table


def _literal(text: str) -> list[Row] | None:
    start = _LITERAL.match(text)
    assert start is not None
    text = re.sub(r"[%#].*", "", text[start.end() :])
    text = re.sub(r"\b(?:np|numpy)\.(?:\w+\(([^()]*)\)|(?=nan|inf))", lambda found: found[1] or "", text)
    text = text.translate(str.maketrans("{}", "[]")) if text[0] != "(" else f"[{text[1:]}".replace(")", "]")
    if not re.match(r"[\[\s]*(?:[-+−.\d\]]|nan|inf)", text, re.IGNORECASE):
        return None  # A title or a header in brackets.
    inside, closed, after = text[1:].rpartition("]")
    ending = _LITERAL_END.fullmatch(" ".join(after.split()))
    if not closed or not ending or inside.count("[") != inside.count("]"):
        if closed and "\n" in after and "[" not in inside:
            return None
        raise InputError("The brackets do not match, or something follows them.")
    if ";" in inside:
        inside = re.sub(r"\.\.\.[ \t]*\n", " ", inside)  # MATLAB's line continuation.
    if "..." in inside:
        raise InputError(_ELIDED)
    if "[" not in inside and "]" not in inside:
        rows = _flat_rows(inside)
    else:
        if inside.find("]") < inside.find("["):  # One bracketed row to a line.
            inside = f"[{inside}]"
        parts = re.split(r"\[([^\[\]]*)\]", inside)
        if "".join(parts[::2]).strip(" \t\n,;"):
            raise InputError("The brackets must hold rows of numbers, nested two deep at most.")
        rows = [_cells(row) for row in parts[1::2]]
    rows = _rectangular(rows)
    return [list(column) for column in zip(*rows, strict=True)] if ending["transposed"] else rows


def _flat_rows(text: str) -> list[Row]:
    lines = [line for line in re.split(r"[;\n]", text) if line.strip()]
    rows = [_cells(line) for line in lines]
    # NumPy wraps a long vector at the margin, where MATLAB would begin a new row.
    wrapped = all(line.rstrip().endswith(",") for line in lines[:-1]) or (
        len(rows[-1]) < len(rows[0]) and all(len(line) > 50 for line in lines[:-1])
    )
    if len(rows) == 1 or (wrapped and ";" not in text):
        return [[cell] for row in rows for cell in row]
    return rows


def _cells(row: str) -> Row:
    cells = re.split(r" ?, ?| ", SPACES.join(row.split()).removesuffix(",").strip())
    return [cell.strip("'\"") for cell in cells]


def _rectangular(rows: list[Row]) -> list[Row]:
    """Checked here because a short or wordy first row would later pass for a title."""
    if not rows:
        raise InputError("There are no numbers.")
    lengths = [len(row) for row in rows]
    for index, length in enumerate(lengths):
        if length != lengths[0]:
            message = f"Row {index + 1} has {length} cells, but row 1 has {lengths[0]}."
            raise InputError(message, cell=(index, min(length, lengths[0])))
    return rows
