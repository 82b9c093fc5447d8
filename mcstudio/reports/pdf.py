"""A report as a PDF file, with the study attached."""

import io
import threading
from collections.abc import Iterator

from pypdf import PdfReader, PdfWriter, Transformation
from reportlab.lib.pagesizes import A4
from reportlab.pdfgen.canvas import Canvas

from mcstudio.files import figures, fonts
from mcstudio.reports.blocks import Contents, Files, Words, printable
from mcstudio.reports.lettering import PLAIN, font_named
from mcstudio.reports.pages import FIGURE, Pages
from mcstudio.storage.ownership import MAKER
from mcstudio.study.files import STUDY_FILE

CM_A_POINT = figures.CM_AN_INCH / 72
_setting = threading.Lock()  # ReportLab's fonts are global.


def pdf_bytes(contents: Contents) -> tuple[bytes, list[str]]:
    """With a remark, if it has characters that it could not show."""
    remarks = []
    files = [block for block in contents.blocks if isinstance(block, Files)]
    if lacking := fonts.missing(printable("".join(_texts(contents)))):
        remarks.append(
            f"No font on this computer has {len(lacking):,} of the report's characters, so each is given by "
            f"its number, such as {fonts.spelled_out(min(lacking))}. An HTML report keeps them."
        )
        contents = contents._replace(blocks=[*contents.blocks, Words(remarks[0], "remark")])
    with _setting:
        pages = Pages(contents)
        writer = PdfWriter(clone_from=_drawn(pages))
    _add_figures(writer, pages)
    for title, page in pages.sections:
        writer.add_outline_item(title=title, page_number=page)
    for block in files:
        for name, content in {STUDY_FILE: block.study.encode(), **block.side_files}.items():
            writer.add_attachment(name, content)
    named = {"/Title": printable(contents.title), "/Author": printable(contents.author), "/Subject": ""}
    writer.add_metadata({**named, "/Creator": MAKER, "/Producer": MAKER})
    file = io.BytesIO()
    writer.write(file)
    return file.getvalue(), remarks


def _texts(part: object) -> Iterator[str]:
    if isinstance(part, str):
        yield part
    elif isinstance(part, list | tuple):
        for each in part:
            yield from _texts(each)


def _drawn(pages: Pages) -> io.BytesIO:
    file = io.BytesIO()
    canvas = Canvas(file, A4, initialFontName=font_named(PLAIN).fontName)  # type: ignore[arg-type]
    for marks in pages.marks:
        for mark in marks:
            mark(canvas)
        canvas.showPage()
    canvas.save()
    return file


def _add_figures(writer: PdfWriter, pages: Pages) -> None:
    """Matplotlib's own PDF is laid over the page, so that lines stay sharp and words stay text."""
    if not pages.figures:
        return
    size = figures.Size(FIGURE[0] * CM_A_POINT, FIGURE[1] * CM_A_POINT, 300, 6.5)
    drawn = PdfReader(io.BytesIO(figures.rendered([each[0] for each in pages.figures], "pdf", size=size)))
    for figure, (_, page, x, y) in zip(drawn.pages, pages.figures, strict=True):
        writer.pages[page].merge_transformed_page(figure, Transformation().translate(x, y))
    for page in {each[1] for each in pages.figures}:
        writer.pages[page].compress_content_streams()
    writer.compress_identical_objects()
