"""Tables as they are printed: rounded, and cut to what a reader can use."""

import re
from collections.abc import Iterator, Sequence

from mcstudio.core import answers, formatting
from mcstudio.core.report import Cell, Report, Table
from mcstudio.reports import budgets, cases
from mcstudio.reports.blocks import Block, Grid, Heading, Words

MOST_ROWS = 100
#: A row that has a name, such as an input's or an estimate's, is left out only beyond so many.
MOST_NAMED_ROWS = 1000
MOST_COLUMNS = 12
MOST_NAMED_COLUMNS = 24
MOST_BUDGETS = 8


def estimates_table(report: Report) -> Iterator[Block]:
    estimates = list(report.estimates.values())
    shown = estimates[:MOST_NAMED_ROWS]
    header = answers.estimate_headings(shown)
    rows = [
        formatting.under(header, [answers.called(each), *answers.typeset_cells(each)], each) for each in shown
    ]
    yield Heading("Estimates", 2)
    yield Grid(header, rows, {0})
    meaning = "Intervals bound the simulation's own error, and values have the digits that they support."
    yield Words(" ".join([meaning, *_cut(len(estimates), MOST_NAMED_ROWS, "rows")]), "remark")


def title_of(table: Table) -> str:
    return table.title if table.output in ("", *table.title.split()) else f"{table.output}: {table.title}"


def is_measurement(report: Report) -> bool:
    return any(table.name == "first_order" for table in report.shown_tables)


def _largest_first(table: Table) -> Table:
    """Within each output. Rows without a contribution, such as the combined one, stay last."""
    outputs, at = [row[0] for row in table.rows], table.columns.index("contribution")

    def rank(row: Sequence[Cell]) -> tuple[int, float]:
        size = row[at]
        return outputs.index(row[0]), 1 if not isinstance(size, float) else -size if size > 0 else 0

    return table.replace(rows=tuple(sorted(table.rows, key=rank)))


def result_table(table: Table, report: Report) -> Iterator[Block]:
    if table.name == budgets.BUDGET and "contribution" in table.columns and not is_measurement(report):
        table = _largest_first(table)
    table = budgets.for_print(table).replace(row_labels=tuple(answers.row_headings(table, report)))
    is_of_trials = table.details is not None
    for part in _by_output(cases.first_of_each(table) if is_of_trials else table):
        yield Heading(title_of(part), 2)
        most = MOST_ROWS if part.is_numeric else MOST_NAMED_ROWS
        yield from printed(cases.on_its_side(part) if is_of_trials else part, most)


def _by_output(table: Table) -> list[Table]:
    """Each output has a budget of its own. Where a heading names the output, no column needs to."""
    if tuple(table.columns[:1]) != ("output",) or table.row_labels:
        return [table]
    outputs = list(dict.fromkeys(str(row[0]) for row in table.rows))
    if len(outputs) > (MOST_BUDGETS if table.name == budgets.BUDGET else 1):
        return [table]
    parts = {name: answers.about(table, name, outputs) for name in outputs}
    return [part.replace(output=name) for name, part in parts.items() if part] or [table]


def printed(table: Table, most_rows: int, height: int = 0, notes: Sequence[str] = ()) -> Iterator[Block]:
    """`height` is that of the whole, if this is only its start."""
    most = MOST_COLUMNS if table.is_numeric else MOST_NAMED_COLUMNS
    header = list(table.headings[:most])
    cells = [row[:most] for row in table.rows[:most_rows]]
    rows = [
        [
            text if isinstance(cell, str) else answers.typeset(text)
            for cell, text in zip(row, formatting.table_row(table, at, most), strict=True)
        ]
        for at, row in enumerate(cells)
    ]
    for at in range(len(header)):  # 8066 gets its comma where it stands under 25,262.
        numbers = [texts for row, texts in zip(cells, rows, strict=True) if not isinstance(row[at], str)]
        if any("," in texts[at] for texts in numbers):
            for texts in numbers:
                texts[at] = re.sub(r"^(−?\d)(\d{3})\b", r"\1,\2", texts[at])
    kinds = (
        {isinstance(cell, str) for cell in column if cell not in (None, "")}
        for column in zip(*cells, strict=False)
    )
    worded = {at for at, kind in enumerate(kinds) if kind == {True}}
    if table.row_labels:
        header, worded = ["", *header], {0, *(at + 1 for at in worded)}
        rows = [[label, *row] for label, row in zip(table.row_labels, rows, strict=False)]
    yield Grid(header, rows, worded)
    remarks = [table.caption, *notes, *_cut(height or len(table.rows), most_rows, "rows")]
    if text := " ".join(filter(None, (*remarks, *_cut(len(table.columns), most, "columns")))):
        yield Words(text, "remark")


def _cut(count: int, most: int, noun: str) -> list[str]:
    return [f"The first {most:,} of {count:,} {noun} are shown; the exported files have all."] * (
        count > most
    )
