"""Lays a report's blocks out on A4 pages. Lengths are in points, and `y` runs up from a page's foot."""

import functools
from collections.abc import Callable, Sequence

from reportlab.lib.pagesizes import A4
from reportlab.pdfgen.canvas import Canvas

from mcstudio.core import answers
from mcstudio.core.plots import Plot
from mcstudio.reports import lettering
from mcstudio.reports.blocks import (
    Block,
    Contents,
    Facts,
    Figures,
    Files,
    Grid,
    Heading,
    Signatures,
    Statement,
    Words,
)
from mcstudio.reports.columns import GAP, fitted
from mcstudio.reports.lettering import BOLD, INK, MONO, Style, width_of, wrapped

#: These margins also fit on US Letter.
LEFT, TOP, BOTTOM = 54, A4[1] - 54, 66
WIDTH = A4[0] - 2 * LEFT
FIGURE = (WIDTH - 12) / 2, 172
QUIET, LINE, ACCENT, AMBER, RED = "#5b6474", "#d5dae3", "#0072b2", "#b36b00", "#c0392b"
REMARK = Style(7.5, colour=QUIET)
#: A heading keeps so much of what follows with it.
KEPT = 58
#: A table that is no higher than this is not split between pages.
SHORT = 220
MOST_STUDY_LINES = 120
MOST_CELL_LINES = 40


class Pages:
    def __init__(self, contents: Contents) -> None:
        #: For each page, what draws it.
        self.marks: list[list[Callable[[Canvas], object]]] = [[]]
        #: The page and the lower left corner of each plot.
        self.figures: list[tuple[Plot, int, float, float]] = []
        self.sections: list[tuple[str, int]] = []
        self._y = TOP
        #: Those that wait to see whether what they head has room on this page.
        self._headings: list[Heading] = []
        self._paragraph(contents.title, Style(17, BOLD))
        self._paragraph(" · ".join(filter(None, (contents.author, contents.date))), Style(9.5, colour=QUIET))
        self._y -= 4
        self._box(LEFT, self._y, WIDTH, 1.5, ACCENT)
        for block in contents.blocks:
            self._add(block)
        self._add_feet(contents)

    def _add(self, block: Block) -> None:
        match block:
            case Heading():
                self._headings.append(block)
            case Words(text, "warning" | "error" as tone):
                self._y -= 3
                self._paragraph(f"{tone.capitalize()}: {text}", Style(), AMBER if tone == "warning" else RED)
                self._y -= 4
            case Words(text, tone):
                style = {"remark": REMARK, "formula": Style(10)}.get(tone, Style())
                self._paragraph(text, style, indent=14 * (tone == "formula"))
                self._y -= 3
            case Statement(answer, large):
                style = Style(13 if large else 9.5, BOLD, INK if answer.trusted else AMBER)
                colour = ACCENT if answer.trusted else AMBER
                self._need(style.leading + 2 * Style().leading)
                self._paragraph(answers.sentence(answer), style, colour)
                if answer.detail:
                    self._paragraph(answer.detail, Style(9 if large else 8), colour)
                self._y -= 7
            case Facts(pairs):
                self._facts(pairs)
            case Grid():
                for part, widths, style in fitted(block, WIDTH):
                    self._grid(part, widths, style)
            case Figures(plots):
                for start in range(0, len(plots), 2):
                    self._need(FIGURE[1] + 6)
                    self._y -= FIGURE[1] + 6
                    for plot, x in zip(plots[start:], (LEFT, LEFT + WIDTH - FIGURE[0]), strict=False):
                        self.figures.append((plot, len(self.marks) - 1, x, self._y))
            case Signatures(signers):
                self._signatures(signers)
            case Files(study, side_files):
                names = " and ".join(("study.toml", *side_files))
                self._paragraph(
                    f"Save {names} from this PDF's attachments, and open the study in MC Studio, or run "
                    "“mcstudio run study.toml”. It gives the same numbers again.",
                    Style(8.5),
                )
                self._listing(study)

    def _need(self, height: float) -> None:
        """Begin a new page unless this much fits, under any headings."""
        headings, self._headings = self._headings, []
        if self._y - height - 32 * len(headings) < BOTTOM and self._y < TOP:
            self._turn()
        for text, level in headings:
            self._y -= (13 if level == 1 else 7) * (self._y < TOP)
            self.sections += [(text, len(self.marks) - 1)] * (level == 1)
            self._paragraph(text, Style(12, BOLD, ACCENT) if level == 1 else Style(9.5, BOLD))
            self._y -= 3

    def _turn(self) -> None:
        self.marks.append([])
        self._y = TOP

    def _text(self, x: float, top: float, line: str, style: Style) -> None:
        baseline = top - 1.04 * style.size
        self.marks[-1].append(functools.partial(lettering.draw, x=x, y=baseline, line=line, style=style))

    def _box(self, x: float, top: float, width: float, height: float, colour: str) -> None:
        def draw(canvas: Canvas) -> None:
            canvas.setFillColor(colour)
            canvas.rect(x, top - height, width, height, stroke=0, fill=1)

        self.marks[-1].append(draw)

    def _paragraph(self, text: str, style: Style, bar: str = "", indent: float = 0) -> None:
        indent += 10 * bool(bar)
        lines = wrapped(text, style, WIDTH - indent)
        self._need(max(min(len(lines), 3) * style.leading, KEPT * bool(self._headings)))
        for line in lines:
            self._need(style.leading)
            if bar:
                self._box(LEFT, self._y + 0.2, 2.5, style.leading + 0.4, bar)
            self._text(LEFT + indent, self._y, line, style)
            self._y -= style.leading

    def _facts(self, pairs: Sequence[tuple[str, str]]) -> None:
        style = Style(8.5)
        indent = min(max(width_of(name, style) for name, _ in pairs) + 2 * GAP, WIDTH / 3)
        self._need(min(1.5 * len(pairs) * style.leading, SHORT))
        for name, value in pairs:
            names = wrapped(name, style, indent - GAP)
            self._need(len(names) * style.leading)
            for at, line in enumerate(names):
                self._text(LEFT, self._y - at * style.leading, line, style._replace(colour=QUIET))
            self._paragraph(value + "\n" * (len(names) - 1), style, indent=indent)
            self._y -= 1
        self._y -= 3

    def _grid(self, grid: Grid, widths: Sequence[float], style: Style) -> None:
        def cells(row: Sequence[str], style: Style) -> list[list[str]]:
            whole = (wrapped(text, style, width) for text, width in zip(row, widths, strict=True))
            return [
                each if len(each) <= MOST_CELL_LINES else [*each[:MOST_CELL_LINES], "…"] for each in whole
            ]

        def height(row: Sequence[Sequence[str]]) -> float:
            return max(map(len, row)) * style.leading + 3.5

        def put(row: Sequence[Sequence[str]], style: Style, is_head: bool = False) -> None:
            x = float(LEFT)
            for column, (lines, width) in enumerate(zip(row, widths, strict=True)):
                top = self._y - 1.5 - is_head * (max(map(len, row)) - len(lines)) * style.leading
                for at, line in enumerate(lines):
                    shift = 0 if column in grid.worded else width - width_of(line, style)
                    self._text(x + shift, top - at * style.leading, line, style)
                x += width + GAP
            self._y -= height(row)
            self._box(LEFT, self._y, x - GAP - LEFT, 0.7 if is_head else 0.4, QUIET if is_head else LINE)

        bold = style._replace(font=BOLD, colour=QUIET)
        head, rows = cells(grid.header, bold), [cells(row, style) for row in grid.rows]
        whole = sum(map(height, rows))
        self._need(
            height(head) + (whole + 2 * REMARK.leading if whole < SHORT else sum(map(height, rows[:3])))
        )
        put(head, bold, True)
        for left, row in zip(range(len(rows), 0, -1), rows, strict=True):
            # The last three stay together, with room for a caption.
            needed = sum(map(height, rows[-3:])) + REMARK.leading if left == 3 < len(rows) else 0
            if self._y - max(height(row), min(needed, SHORT)) < BOTTOM:
                self._turn()
                put(head, bold, True)
            put(row, style)
        self._y -= 4

    def _signatures(self, signers: Sequence[tuple[str, str]]) -> None:
        self._need(40 * len(signers) + 8)
        spans = {"": (0, 0.36), "Signature": (0.39, 0.4), "Date": (0.82, 0.18)}
        for role, name in signers:
            self._y -= 40
            lines = wrapped(name, Style(), 0.36 * WIDTH)[:2]
            for at, line in enumerate(reversed(lines)):
                self._text(LEFT, self._y + 16 + at * Style().leading, line, Style())
            for label, (start, share) in spans.items():
                self._box(LEFT + start * WIDTH, self._y + 2, share * WIDTH, 0.5, QUIET)
                self._text(LEFT + start * WIDTH, self._y, label or role, REMARK)
        self._y -= 12

    def _listing(self, study: str) -> None:
        """For a reader who has only the paper. A long one would not be typed in again."""
        style = Style(6.5, MONO, QUIET)
        study = study.rpartition("\n[versions]\n")[0] or study  # They stand above.
        if study.count("\n") <= MOST_STUDY_LINES and len(wrapped(study, style, WIDTH)) <= MOST_STUDY_LINES:
            self._y -= 5
            self._paragraph(study.replace("\n\n[", "\n[").rstrip(), style, LINE)
        self._y -= 6

    def _add_feet(self, contents: Contents) -> None:
        title, *more = wrapped(" ".join(contents.title.split()), REMARK, 0.65 * WIDTH)
        pages, self.marks = self.marks, []
        for number, marks in enumerate(pages, 1):
            self.marks.append(marks)
            place = f"{contents.date} · Page {number} of {len(pages)}"
            self._box(LEFT, BOTTOM - 10, WIDTH, 0.4, LINE)
            self._text(LEFT, BOTTOM - 14, title + "…" * bool(more), REMARK)
            self._text(LEFT + WIDTH - width_of(place, REMARK), BOTTOM - 14, place, REMARK)
