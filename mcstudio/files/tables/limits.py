"""How much the reader takes. Each limit is checked before the memory for it is spent."""

from mcstudio.core.errors import InputError

#: How much of a large file is taken at a time, which is little enough not to hold up the window.
BLOCK_BYTES = 1 << 22
MAX_BYTES = 500_000_000
MAX_UNPACKED_BYTES = 1_000_000_000
MAX_ROWS = 10_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 50_000_000


def check_shape(rows: int, columns: int) -> None:
    for count, limit, noun in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise InputError(f"There are {count:,} {noun}; the limit is {limit:,}.")
