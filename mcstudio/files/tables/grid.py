"""Cells of text in rows, before anything is known of what they mean."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from mcstudio.core.errors import InputError
from mcstudio.core.tables import Choice
from mcstudio.files.tables.limits import check_shape

Row = list[str]

#: Titles and the header must be among this many first rows.
HEAD_ROWS = 300
CHUNK_CELLS = 100_000

# Values of `Grid.separator` beside the characters themselves.
SPACES, SHEET, NO_SEPARATOR = " ", "sheet", "\x1f"


@dataclass(frozen=True)
class Block:
    """Rows of one width, as a single series in reading order, so that each step is one vectorised call."""

    cells: pl.Series
    height: int
    width: int

    @classmethod
    def of(cls, rows: list[Row]) -> "Block":
        width = max([1, *map(len, rows)])
        check_padding(len(rows), width, sum(map(len, rows)))
        cells = [cell for row in rows for cell in (row if len(row) == width else _padded(row, width))]
        return cls(pl.Series(cells, dtype=pl.String), len(rows), width)

    @classmethod
    def stacked(cls, blocks: list["Block"]) -> "Block":
        height, width = sum(block.height for block in blocks), max(block.width for block in blocks)
        check_padding(height, width, sum(len(block.cells) for block in blocks))
        return cls(pl.concat([block._widened(width) for block in blocks]), height, width)

    def _widened(self, width: int) -> pl.Series:
        if width == self.width or not self.height:
            return self.cells
        place = pl.int_range(self.height * width, eager=True)
        column = place % width
        source = (place // width * self.width + column).set(column >= self.width, None)
        return self.cells.gather(source).fill_null("")


@dataclass(frozen=True)
class Grid:
    """Row i of the source, blank or not, is `head[i]`; `rest` holds the rows after those."""

    head: list[Row]
    rest: list[Block]
    separator: str
    notes: list[str] = field(default_factory=list)
    #: False when rows no longer match the source's lines.
    keeps_lines: bool = True
    #: True for a form that has no titles or labels, so that none are looked for.
    bare: bool = False
    #: The empty columns of a sheet that come before its rows' first cells.
    margin: int = 0
    #: A sheet's hidden rows. Even when they are left out, a total may count them.
    hidden_rows: tuple[int, ...] = ()
    keeps_hidden: bool = True
    warnings: tuple[str, ...] = ()
    choices: tuple[Choice, ...] = ()

    @classmethod
    def of(cls, rows: Iterable[Row], separator: str, *notes: str, **traits: Any) -> "Grid":
        remaining = iter(rows)
        head = list(itertools.islice(remaining, HEAD_ROWS))
        return cls(head, list(blocks_of(remaining)), separator, list(notes), **traits)


def blocks_of(rows: Iterable[Row]) -> Iterator[Block]:
    """In small pieces, so that no single call holds the GIL for long and a limit is noticed early."""
    piece: list[Row] = []
    cells = width = 0
    for height, row in enumerate(rows, 1):
        piece.append(row)
        cells += len(row) + 1
        if cells >= CHUNK_CELLS:
            block = Block.of(piece)
            width = max(width, block.width)
            check_shape(height, width)
            yield block
            piece, cells = [], 0
    if piece:
        yield Block.of(piece)


def check_padding(height: int, width: int, cells: int) -> None:
    check_shape(height, width)
    if height * width > 10 * cells + 2_000_000:
        raise InputError(f"One row has {width:,} cells, far more than the others.")


def _padded(row: Row, width: int) -> Row:
    return row + [""] * (width - len(row))
