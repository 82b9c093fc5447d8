"""Plain text in any alphabet, measured, wrapped and drawn on a PDF page. It is never read as markup."""

import functools
import re
from typing import Final, NamedTuple

from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import Canvas

from mcstudio.files import figures, fonts
from mcstudio.reports.blocks import printable

PLAIN, BOLD, MONO = "DejaVuSans", "DejaVuSans-Bold", "DejaVuSansMono"
INK = "#1f2430"
#: Alphabets that run from right to left, or whose letters change with their neighbours.
_SHAPED = re.compile(
    "[\u0300-\u036f\u0590-\u109f\u1780-\u18af\ufb1d-\ufdff\ufe70-\ufefc\U00010000-\U0010ffff]"
)
#: A line is not broken inside 1.2 × 10⁻⁷, 5 ± 2 or 75 nm.
_WORD = re.compile(r" *(?:[^ ]+ [×±] )*[^ ]+(?:(?<=[\d⁰¹²³⁴-⁹]) (?!to )°?[^\W\d]{1,2}[.,]?(?![^ ]))?")
#: PDF's numbers for a way to fill and a way to show text.
_NON_ZERO: Final = 1
_INVISIBLE: Final = 3


class Style(NamedTuple):
    size: float = 9
    font: str = PLAIN
    colour: str = INK

    @property
    def leading(self) -> float:
        return 1.38 * self.size


def width_of(text: str, style: Style) -> float:
    return _width(text, style.font) * style.size


def words_of(text: str) -> list[str]:
    """Each with the spaces before it."""
    return _WORD.findall(text)


def wrapped(text: str, style: Style, width: float) -> list[str]:
    lines = []
    for paragraph in fonts.spelled_out(printable(text)).split("\n"):
        line, used = "", 0.0
        for word in words_of(paragraph):
            for piece in [word] if width_of(word.strip(), style) <= width else word:
                if line and used + width_of(piece, style) > width:
                    lines.append(line)
                    line, used, piece = "", 0.0, piece.lstrip()
                line, used = line + piece, used + width_of(piece, style)
        lines.append(line)
    return lines


def draw(canvas: Canvas, x: float, y: float, line: str, style: Style) -> None:
    canvas.setFillColor(style.colour)
    canvas.setFont(font_named(style.font).fontName, style.size)
    if _is_simple(line, style.font):
        canvas.drawString(x, y, line)
        return
    # Matplotlib shapes any alphabet, in any font of the system. Unseen text makes the outline selectable.
    shapes, _ = figures.outline(line, bold=style.font == BOLD)
    path = canvas.beginPath()
    for first, *others in (shape * style.size + (x, y) for shape in shapes):
        path.moveTo(*first)
        for point in others:
            path.lineTo(*point)
    canvas.drawPath(path, stroke=0, fill=1, fillMode=_NON_ZERO)
    canvas.saveState()
    canvas.addLiteral(f"/Span <</ActualText <FEFF{line.encode('utf-16-be').hex()}>>> BDC")
    unseen = "x" * max(round(width_of(line, style) / width_of("x", style)), 1)
    canvas.drawString(x, y, unseen, mode=_INVISIBLE)
    canvas.addLiteral("EMC")
    canvas.restoreState()


@functools.cache
def font_named(name: str) -> TTFont:
    font = TTFont(name, str(fonts.own_font(name)))
    pdfmetrics.registerFont(font)
    return font


def _is_simple(text: str, font: str) -> bool:
    known = fonts.characters(fonts.own_font(font))
    return text.isascii() or (not _SHAPED.search(text) and known.issuperset(map(ord, text)))


@functools.lru_cache(maxsize=1 << 14)
def _width(text: str, font: str) -> float:
    if _is_simple(text, font):
        return font_named(font).stringWidth(text, 1)
    return figures.outline(text, bold=font == BOLD)[1]
