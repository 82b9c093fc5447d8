"""Text whose cells are set apart by commas, semicolons, tabs, bars or spaces."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterator

import numpy as np
import polars as pl

from mcstudio.core.errors import InputError
from mcstudio.files.tables.grid import HEAD_ROWS, NO_SEPARATOR, SPACES, Block, Grid, Row, blocks_of
from mcstudio.files.tables.limits import MAX_COLUMNS, check_shape
from mcstudio.files.tables.numbers import TEXT, read_cells

#: In order of preference.
SEPARATORS = ("\t", ";", "|", ",", SPACES)
SAMPLE_CHARACTERS = 30_000
LONGEST_LINE = 100 * MAX_COLUMNS
COMMENT = re.compile(r"\s*(#+(?![A-Z/]{2}|\d)|%+(\s|$)|//)")

_DECLARED = re.compile(r'"?sep=(.)"?[,;\t ]*\n', re.IGNORECASE)
_OPENING_FENCE = re.compile(r"\A(\s*)```\w*[ \t]*(?=\n)")
_DECIMAL_COMMA = re.compile(r"\s*[-+−]?\d+(,\d+)?([eE][-+]?\d+)?\s*")
_DANGLING = r"^[-+.0-9eE]*[0-9.][,;]$|^[,;|]$"
_GLUED = r"^[-+−.0-9eEdD]*[0-9.]([ ,;\t]+[-+−.0-9eEdD]*[0-9.])+$"


def tidy(text: str) -> str:
    """The text with plain line ends, and without what editors and chat windows put around it."""
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    if "\0" in text:
        if text.count("\0") > max(len(text) // 100, 1) and re.search("[\x01-\x08]", text):
            raise InputError("This is not text, nor a workbook, NumPy or Parquet file.")
        text = text.replace("\0", "")
    text = text.lstrip("\ufeff").rstrip("\x1a")
    if not text.isascii():
        text = text.encode(errors="replace").decode()  # A clipboard may hold half of a surrogate pair.
    if _OPENING_FENCE.match(text):
        text = _OPENING_FENCE.sub(r"\1", text).rstrip().removesuffix("```")
    return text


def first_lines(text: str) -> list[str]:
    lines: list[str] = []
    start = 0
    while start < len(text) and len(lines) < HEAD_ROWS:
        end = text.find("\n", start)
        end = len(text) if end < 0 else end
        lines.append(text[start:end])
        start = end + 1
    return lines


def read(text: str) -> Grid:
    for number, line in enumerate(first_lines(text), 1):
        if len(line) > LONGEST_LINE:
            raise InputError(f"Line {number} is too long: the limit is {MAX_COLUMNS:,} columns.")
    notes: list[str] = []
    if declared := _DECLARED.match(text):
        separator, text = declared[1], text[declared.end() - 1 :]
        if separator == '"' or not separator.isascii():
            raise InputError(f"Line 1 declares the separator {separator}, which cannot be used.")
    else:
        separator, notes = _separator(_sample(text))
    check_shape(text.count("\n") - HEAD_ROWS, 1)
    text = _evened(text, separator)
    head_text = "\n".join(first_lines(text)) + "\n"
    # Polars is fast but strict, so the head, where titles and comments are, goes to the csv module.
    if len(text) > len(head_text) and head_text.count('"') % 2 == 0:
        head = list(_rows(head_text, separator))
        width = max(len(row) for row in head[len(head) // 2 :])
        return Grid(head, _rest(text[len(head_text) :], separator, max(width, 1)), separator, notes)
    return Grid.of(_rows(text, separator), separator, *notes)


def splittings(text: str) -> Iterator[Grid]:
    """By each separator that can split it, for a caller who knows the right one by its headings."""
    for separator in SEPARATORS[:-1]:
        if separator in text:
            try:
                yield Grid.of(_rows(text, separator), separator)
            except InputError:
                if separator == "," and ',"' in text and "\t" not in text and ";" not in text:
                    raise


def _evened(text: str, separator: str) -> str:
    if separator != SPACES:
        return text
    single = pl.Series([text]).str.replace_all(r"[ \t]{2,}|\t", " ")
    return str(single.str.replace_many([" \n ", "\n ", " \n"], ["\n"] * 3)[0]).strip(" ")


def _rows(text: str, separator: str, first_line: int = 1) -> Iterator[Row]:
    reader = csv.reader(
        io.StringIO(text.removesuffix("\n") + "\n\0"), delimiter=separator, skipinitialspace=True
    )
    line = first_line
    try:
        for row in reader:
            if row == ["\0"]:
                return
            if row and row[-1].endswith("\0"):  # The end mark was swallowed by an open quote.
                break
            yield row
            line = first_line + reader.line_num
    except csv.Error:
        pass
    raise InputError(f"Line {line} has a quote that is never closed, or a cell that is far too long.")


def _rest(text: str, separator: str, width: int) -> list[Block]:
    check_shape(text.count("\n"), width)
    header = separator.join(str(column) for column in range(width))
    # Polars keeps quotes that follow a space, and does not pad rows at a cost that can be foreseen.
    if f'{separator} "' not in text and text.count("\n") * width <= 10 * len(text):
        try:
            frame = pl.read_csv(f"{header}\n{text}".encode(), separator=separator, infer_schema=False)
        except pl.exceptions.PolarsError:
            pass  # Rows that grow, or stray quotes.
        else:
            by_column = pl.concat(frame.get_columns(), rechunk=True).fill_null("")
            order = np.arange(len(by_column), dtype=np.uint32).reshape(width, -1).T.ravel()
            return [Block(by_column.gather(order), frame.height, width)]
    return list(blocks_of(_rows(text, separator, HEAD_ROWS + 1)))


def _sample(text: str) -> list[str]:
    lines = [line for line in first_lines(text) if line.strip() and not COMMENT.match(line)]
    lengths = itertools.accumulate(map(len, lines))
    return lines[: max(sum(length < SAMPLE_CHARACTERS for length in lengths), 8)]


def _separator(lines: list[str]) -> tuple[str, list[str]]:
    sample = "\n".join(lines)
    present = [separator for separator in SEPARATORS if separator in sample]
    merits = {separator: merit for separator in present if (merit := _merit(lines, separator))}
    best = max(merits, key=merits.__getitem__, default=NO_SEPARATOR)
    if best != ",":
        return best, []
    body = list(itertools.dropwhile(lambda line: not _DECIMAL_COMMA.fullmatch(line), lines))
    above = lines[: len(lines) - len(body)]
    if len(body) < 2 or not all(_DECIMAL_COMMA.fullmatch(line) for line in body):
        return best, []
    if len(body) == 2 and (not above or body[0].partition(",")[2] == body[1].partition(",")[0]):
        return best, []  # The smallest matrix, or its triangle.
    # One column with decimal commas looks like two columns of whole numbers.
    if above and "," in above[-1] and ", " not in above[-1]:
        return best, []
    if any("," not in line or re.search(r",0\d|[-−]0,|,\d\d+[eE]", line) for line in body) or (
        above and "," not in above[-1]
    ):
        return NO_SEPARATOR, []
    return best, ["The commas were read as separating two columns, not as decimal marks."]


def _merit(lines: list[str], separator: str) -> tuple[bool | int, ...] | None:
    """How well the separator splits the lines, to compare with others; None if it does not."""
    rows = [_split_line(line, separator) for line in lines]
    body = [row for row, line in zip(rows, lines, strict=True) if re.search(r"\d", line)]
    split = sum(len(row) > 1 for row in body)
    if not split or 2 * split < len(body):
        return None
    block = Block.of(body)
    cells = read_cells(block, SPACES)
    suspect = (cells.kinds == TEXT).ravel()
    if 2 * split == len(body) and suspect.any() and separator == SPACES:
        return None
    if separator == ",":  # In "1,5 234,5", the space is likelier to part cells than thousands.
        suspect |= cells.text.str.contains(" ", literal=True).to_numpy()

    def in_most_rows(pattern: str) -> bool:
        found = (cells.text.str.contains(pattern).to_numpy() & suspect).reshape(cells.kinds.shape)
        return bool(2 * found.any(axis=1).sum() > len(body))

    glued = in_most_rows(_GLUED)
    return (
        bool(2 * cells.numeric.any(axis=1).sum() >= len(body)),
        not in_most_rows(_DANGLING),
        separator not in (",", SPACES) and not glued,  # These seldom occur for any other reason.
        not glued,
        max(Counter(map(len, rows)).values()),
    )


def _split_line(line: str, separator: str) -> Row:
    line = line.replace("\t", " ").strip(" ") if separator == SPACES else line
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return [line]
