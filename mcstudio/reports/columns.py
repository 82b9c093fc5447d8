"""Fits a table to a page's width: words wrap, then the type shrinks, and then the table goes into parts."""

from collections.abc import Iterator, Sequence

from mcstudio.files.fonts import spelled_out
from mcstudio.reports.blocks import Grid, printable
from mcstudio.reports.lettering import BOLD, Style, width_of, words_of

GAP = 9
SIZES = (8, 7.5, 7, 6.5)
#: In ems: text is not wrapped more narrowly than the first, and a word beyond the second is broken.
NARROWEST, LONGEST_WORD = 11, 24
#: Widths are sums of many, which must not fall short by their rounding.
SLACK = 0.02


def fitted(grid: Grid, room: float) -> Iterator[tuple[Grid, list[float], Style]]:
    """Each part, with the widths of its columns and its type. A number is never broken."""
    if not grid.header:
        return
    least, most = zip(*(_needs(grid, at) for at in range(len(grid.header))), strict=True)

    def fits(columns: Sequence[int], size: float) -> bool:
        return sum(least[at] * size + GAP for at in columns) - GAP <= room

    size = next((size for size in SIZES if fits(range(len(least)), size)), SIZES[-2])
    repeated = [0] * (0 in grid.worded)
    parts = [[0]]
    for at in range(1, len(least)):
        if not fits([*parts[-1], at], size):
            parts.append(list(repeated))
        parts[-1].append(at)
    for part in parts:
        spare = room + GAP - sum(least[at] * size + GAP for at in part)
        wanted = sum(most[at] - least[at] for at in part) * size
        share = min(max(spare, 0) / wanted, 1) if wanted else 0
        # What is still left over goes between the columns.
        air = min(max(spare - wanted, 0) / len(part), 2 * GAP)
        widths = [(least[at] + share * (most[at] - least[at])) * size + air for at in part]
        rows = [[row[at] for at in part] for row in (grid.header, *grid.rows)]
        worded = {place for place, at in enumerate(part) if at in grid.worded}
        yield Grid(rows[0], rows[1:], worded), widths, Style(size)


def _needs(grid: Grid, column: int) -> tuple[float, float]:
    """The least width that it can do with, and that at which nothing wraps, in ems."""
    word, line = _extent([grid.header[column]], Style(1, BOLD))
    longest, widest = _extent([row[column] for row in grid.rows], Style(1))
    cells = max(longest, min(widest, NARROWEST)) if column in grid.worded else widest
    least = min(max(word, cells), LONGEST_WORD)
    return least + SLACK, max(least, min(line, NARROWEST), min(widest, 3 * LONGEST_WORD)) + SLACK


def _extent(texts: Sequence[str], style: Style) -> tuple[float, float]:
    """The widths of the longest word and of the longest line."""
    lines = [words_of(line) for text in set(texts) for line in spelled_out(printable(text)).split("\n")]
    return (
        max((width_of(word.strip(), style) for line in lines for word in line), default=0),
        max((sum(width_of(word, style) for word in line) for line in lines), default=0),
    )
