"""The columns of the grid of inputs: what each cell holds, and which of them there is room for."""

import re
from collections.abc import Collection, Sequence

from PySide6.QtGui import QFontMetrics

from mcstudio.core.errors import InputError
from mcstudio.gui import theme
from mcstudio.gui.forms.grid import ARROW, NO_CELL, PADDING, SHAPE, Cell
from mcstudio.gui.forms.input_kinds import all_kinds, label_of
from mcstudio.gui.forms.input_row import InputRow
from mcstudio.gui.forms.wording import about_arguments

NAME, DESCRIPTION, UNIT, KIND, *ARGUMENTS, DF, PREVIEW = range(10)
HEADINGS = ("Name", "Description", "Unit", "Distribution", "", "", "", "", "df", "Shape")
#: The field of a row that each of these columns holds.
FIELDS = {NAME: "name", DESCRIPTION: "description", UNIT: "unit", DF: "df"}
#: From this width on, every column is shown.
WIDE = 700
_SHORT = {
    "Three-point": "PERT",
    "Repeated readings": "Readings",
    "Data to resample": "Data",
    "Risk event": "Risk",
}
_HELP = {
    NAME: "The name that formulas know it by. Changing it here changes it there too.",
    UNIT: "The unit of its bare numbers, such as mm, degC, % or EUR. A number may also carry its own.",
    DF: "The degrees of freedom of its standard uncertainty. Left empty, they are infinite.",
}


def cell_of(row: InputRow, column: int) -> Cell:
    kind = row.kind
    if column == DF and kind.is_sample:
        df = str(len(row.sample) - 1) if row.sample is not None and kind.family == "readings" else ""
        return Cell(df, editable=False, numeric=True, muted=True)
    if column in FIELDS:
        return Cell(getattr(row, FIELDS[column]), help=_HELP.get(column, ""), numeric=column == DF)
    if column == KIND:
        help = f"{kind.title}: {kind.help} Click to choose another, or type one, as in normal(5, 0.1)."
        return Cell(kind.title, short=_SHORT.get(kind.title, ""), help=help, choices=list(all_kinds()))
    if (at := column - ARGUMENTS[0]) >= len(kind.arguments):
        return NO_CELL
    if kind.is_sample:
        hint = "type or paste the values" if row.sample is None else f"{len(row.sample):,} values"
        return Cell(row.cells[0], hint=hint, help=kind.help, numeric=True)
    if not kind.is_call:
        return Cell(row.text, hint="normal(mean=0, sd=1)", help=kind.help, numeric=True)
    text, label, is_whole = row.cells[at], label_of(kind.arguments[at]), kind.is_whole(kind.arguments[at])
    help = f"{kind.title}, {label}: a number with any unit, or a formula. {kind.help}"
    return Cell(text, label * bool(text), hint=label, help=help, numeric=True, whole=is_whole)


def at_fault(row: InputRow, error: InputError) -> int:
    key = error.field[len(row.name) + 1 :].partition(".")[0]
    if key in FIELDS.values():
        return next(column for column, name in FIELDS.items() if name == key)
    if not row.kind.is_call:
        return ARGUMENTS[0]
    arguments = row.kind.arguments[: len(ARGUMENTS)]
    message = about_arguments(error.message, dict(zip(arguments, row.cells, strict=False)))
    named = [word for word in re.findall(r"'(\w+)'", message) if word in arguments]
    # Failing that, it is the last argument to begin before the character at fault.
    before = re.findall(r"(\w+) *=", row.text[: (error.position or 0) + 1])
    found = named or [word for word in reversed(before) if word in arguments]
    return ARGUMENTS[arguments.index(found[0])] if found else KIND


def argument_headings(rows: Sequence[InputRow]) -> list[str]:
    """Each holds for its whole column. Where there are many meanings, only the cells have labels."""
    labels: list[dict[str, None]] = [{} for _ in ARGUMENTS]
    for row in [row for row in rows if not row.is_blank] or rows:
        kind = row.kind
        own = [*map(label_of, kind.arguments)] if kind.is_call else ["values" if kind.is_sample else "text"]
        for column, label in zip(labels, own, strict=False):
            column[label] = None
    return [" or ".join(column) if len(column) <= 2 else "" for column in labels]


def widths_for(
    rows: Sequence[InputRow], metrics: QFontMetrics, room: int, needed: Collection[int]
) -> list[int]:
    """Numbers get their room first. A column that is left out has no width, unless it is `needed`."""

    def need(texts: Collection[str], least: int, most: int, extra: int = 0) -> int:
        longest = sorted(set(texts), key=len)[-4:]
        width = max(map(metrics.horizontalAdvance, longest), default=0) + 2 * PADDING + 3 + extra
        return min(max(width, theme.scaled(least)), theme.scaled(most))

    is_wide = room >= theme.scaled(WIDE)
    arguments = [
        [*zip(row.kind.arguments, row.cells, strict=True)][: -row.kind.ends_long or None] for row in rows
    ]
    count = max([2 + is_wide, *(len(row.cells) for row in rows)])
    names, titles = [row.name for row in rows], {row.kind.title for row in rows}
    # The least that each column can do with, and what it would like.
    sizes = {
        NAME: (need(names, 46, 76), need(names, 110 if is_wide else 46, 200)),
        KIND: (theme.scaled(72), need(titles, 140 if is_wide else 84, 200, theme.scaled(ARROW))),
    }
    for at, column in enumerate(ARGUMENTS[:count]):
        pairs = {each[at] for each in arguments if at < len(each)}
        labelled = need([f"{label_of(key)}   {text}" for key, text in pairs], 120 if is_wide else 76, 220)
        sizes[column] = need([text for _, text in pairs], 36, 130), labelled
    units, descriptions = [row.unit for row in rows], [row.description for row in rows]
    shape = theme.scaled(SHAPE) + 2 * PADDING
    optional = {
        UNIT: (need(units, 36, 60), need(units, 56 if is_wide else 36, 120)),
        PREVIEW: (theme.scaled(30), shape + is_wide * theme.scaled(220)),
        DF: (theme.scaled(30), theme.scaled(44 if is_wide else 30)),
        DESCRIPTION: (theme.scaled(80), need(descriptions, 80, 260)),
    }
    is_used = {PREVIEW: True, UNIT: any(units), DF: any(row.df for row in rows)}
    for column, size in optional.items():
        fits = size[0] + sum(least for least, _ in sizes.values()) <= room
        if is_wide or column in needed or (fits and is_used.get(column)):
            sizes[column] = size
    least, liked = (sum(size[end] for size in sizes.values()) for end in (0, 1))
    share = min(max((room - least) / max(liked - least, 1), 0), 1)
    widths = {at: (low + share * (high - low)) * min(room / least, 1) for at, (low, high) in sizes.items()}
    whole = [int(widths.get(column, 0)) for column in range(len(HEADINGS))]
    whole[DESCRIPTION if is_wide else NAME] += room - sum(whole)
    return whole
