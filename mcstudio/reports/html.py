"""A report as one HTML file that needs nothing else."""

import base64
import re
from importlib import resources

from mcstudio.core import answers
from mcstudio.core.plots import Plot
from mcstudio.files.figures import figure_svg
from mcstudio.reports.blocks import Contents, printable


def html_bytes(contents: Contents) -> bytes:
    import jinja2

    source = (resources.files("mcstudio_resources") / "report.html").read_text("utf-8")
    environment = jinja2.Environment(
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    page = environment.from_string(source).render(
        contents._asdict(),
        kind_of=lambda block: type(block).__name__,
        sentence=answers.sentence,
        svg=_svg,
        base64=lambda content: base64.b64encode(content).decode(),
    )
    return page.encode(errors="replace")


def _svg(plot: Plot) -> str:
    """Inside HTML, it needs no namespaces."""
    return re.sub(r' xmlns(:\w+)?="[^"]*"', "", figure_svg(plot), count=2)
