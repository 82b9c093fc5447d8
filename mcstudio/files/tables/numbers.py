"""Cells of text as numbers, whichever way they are spelled."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from mcstudio.core.arrays import Array
from mcstudio.core.cells import MINUS_SIGNS, MISSING
from mcstudio.files.tables.grid import SHEET, Block

Mask = NDArray[np.bool_]

# What a cell holds. UNCLEAR is a number such as 1,234 whose mark the rest of the file does not explain.
BLANK, GAP, TEXT, NUMBER, INFINITE, UNCLEAR = range(6)
# What a number shows of the file's decimal mark.
_POINT, _COMMA, _POINT_OR_GROUP, _COMMA_OR_GROUP = range(1, 5)

_ASCII = dict.fromkeys(MINUS_SIGNS, "-") | dict.fromkeys("\xa0\u2009\u202f'’", " ")
_ASCII |= dict(zip("０１２３４５６７８９．，＋％", "0123456789.,+%", strict=True))
_ASCII |= {"D": "e", "d": "e", "E": "e", "$": "", "€": "", "£": "", "¥": "", "\u200b": "", "\ufeff": ""}
_EXPONENT = r"(e[+-]?[0-9]+)?$"
_WITH_POINT = (
    rf"^[+-]?([0-9]*|[1-9][0-9]{{0,2}}((,[0-9]{{2,3}})*,[0-9]{{3}}|( [0-9]{{3}})+))(\.[0-9]*)?{_EXPONENT}"
)
_WITH_COMMA = rf"^[+-]?([0-9]*|[1-9][0-9]{{0,2}}([. ][0-9]{{3}})+)(,[0-9]+)?{_EXPONENT}"
#: Fortran leaves out the letter to make room for a third digit of the exponent.
BARE_EXPONENT = r"(\.[0-9]+)([+-][0-9]{3})$"
_EITHER_WAY = r"^[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}$"


@dataclass(frozen=True)
class Cells:
    """A block's cells: `text` is flat, the arrays are two-dimensional, and non-numbers are NaN."""

    text: pl.Series
    values: Array
    kinds: NDArray[np.uint8]
    notes: tuple[str, ...] = ()

    @property
    def numeric(self) -> Mask:
        return self.kinds >= NUMBER


def read_cells(block: Block, separator: str) -> Cells:
    text = block.cells.str.strip_chars()
    plain = text.cast(pl.Float64, strict=False)
    values = plain.to_numpy(writable=True)
    kinds = np.full(len(text), NUMBER, np.uint8)
    marks = np.zeros(len(text), np.uint8)
    notes = []
    unread = np.flatnonzero(np.isnan(values))
    if len(unread):
        words = text.gather(unread)
        gap = _mask(words.str.to_lowercase().is_in(list(MISSING)))
        kinds[unread] = np.where(_mask(words == ""), BLANK, np.where(gap, GAP, TEXT))
        odd = unread[_mask(words.str.contains("^[^[:alpha:]]*[0-9０-９]"))]
        if len(odd):
            words = text.gather(odd)
            # Away from other exponents, 0.5-100 is likelier to be a range.
            if words.str.contains(BARE_EXPONENT).any() and text.str.contains(r"[0-9][eEdD][+-][0-9]+$").any():
                words = words.str.replace(BARE_EXPONENT, "${1}e${2}")
            values[odd], marks[odd] = _respelled(words)
            read = ~np.isnan(values[odd])
            kinds[odd[read]] = NUMBER
            if (_mask(words.str.ends_with("%")) & read).any():
                notes.append("Percentages were read as fractions: 5% is 0.05.")
    kinds[np.isinf(values)] = INFINITE
    shape = block.height, block.width
    if separator == ";" or marks.any():
        pointed = np.flatnonzero(_mask(plain.is_not_null() & text.str.contains(".", literal=True)))
        either = _mask(text.gather(pointed).str.contains(_EITHER_WAY))
        # A sheet's own numbers say nothing of those that it holds as text.
        marks[pointed] = np.where(either, _POINT_OR_GROUP, 0 if separator == SHEET else _POINT)
        notes += _settle_marks(values.reshape(shape), kinds.reshape(shape), marks.reshape(shape), separator)
    return Cells(text, values.reshape(shape), kinds.reshape(shape), tuple(notes))


def _mask(flags: pl.Series) -> Mask:
    return flags.to_numpy()


def _respelled(words: pl.Series) -> tuple[Array, NDArray[Any]]:
    """The values of cells that are not plain numbers, taking a doubtful mark as a decimal one."""
    word, bare = pl.col("word"), pl.col("bare")
    exponent = pl.when(word.str.ends_with("%")).then(pl.lit("e-2")).otherwise(pl.lit(""))
    point, comma, either = pl.col("point"), pl.col("comma"), pl.col("either")
    has_comma = bare.str.contains(",", literal=True)
    as_comma = comma & (~point | (either & has_comma))
    digits = (
        pl.when(as_comma)
        .then(bare.str.replace_many([".", " ", ","], ["", "", "."]))
        .when(point)
        .then(bare.str.replace_many([",", " "], ["", ""]))
    )
    mark = (
        pl.when(either)
        .then(pl.when(has_comma).then(_COMMA_OR_GROUP).otherwise(_POINT_OR_GROUP))
        .when(point != comma)
        .then(pl.when(point).then(_POINT).otherwise(_COMMA))
        .otherwise(0)
    )
    frame = (
        pl.LazyFrame({"word": words})
        .with_columns(word=word.str.replace_many(list(_ASCII), list(_ASCII.values())))
        .with_columns(bare=word.str.strip_suffix("%").str.strip_chars())
        .with_columns(
            point=bare.str.contains(_WITH_POINT),
            comma=bare.str.contains(_WITH_COMMA),
            either=bare.str.contains(_EITHER_WAY),
        )
        .select(value=(digits + exponent).cast(pl.Float64, strict=False), mark=mark.cast(pl.UInt8))
        .collect()
    )
    return frame["value"].to_numpy(), frame["mark"].to_numpy()


def _settle_marks(
    values: Array, kinds: NDArray[np.uint8], marks: NDArray[np.uint8], separator: str
) -> list[str]:
    """Decide each 1,234 and 1.234 in place: by its column, else by the file, else by the separator."""
    point, comma = (marks == _POINT).any(axis=0), (marks == _COMMA).any(axis=0)
    silent = ~(point | comma)
    point = np.where(silent, point.any(), point)
    # Between commas, "1,2" in one column may well be a list, so it does not speak for the others.
    comma = np.where(silent, comma.any() and separator != ",", comma)
    only_point, only_comma, neither = point & ~comma, comma & ~point, ~(point | comma)
    # 987 beside 1,234 suggests thousands, where 1 beside 1,234 suggests nothing.
    hundreds = ((marks == 0) & (np.abs(values) >= 100) & (np.abs(values) < 1000)).any(axis=0)
    doubtful_point, doubtful_comma = marks == _POINT_OR_GROUP, marks == _COMMA_OR_GROUP
    neither &= ~(doubtful_point.any(axis=0) & doubtful_comma.any(axis=0))
    decimal_comma = doubtful_comma & (only_comma | (neither & ~hundreds & (separator == ";")))
    decimal_point = doubtful_point & (only_point | (neither & ~(hundreds & (separator == ";"))))
    grouped = doubtful_comma & (only_point | (neither & hundreds & (separator == ",")))
    grouped |= doubtful_point & only_comma
    values[grouped] = np.round(values[grouped] * 1000, 6)
    kinds[(doubtful_point | doubtful_comma) & ~(decimal_comma | decimal_point | grouped)] = UNCLEAR
    found = {
        "Commas were read as decimal marks.": decimal_comma.any() or (marks == _COMMA).any(),
        "Points were read as decimal marks.": separator == ";" and (decimal_point & neither).any(),
        "Thousands separators were removed.": grouped.any(),
    }
    return [note for note, applies in found.items() if applies]
