"""mcstudio report"""

from pathlib import Path

import click

from mcstudio.cli import options
from mcstudio.cli.terminal import say, show_answers
from mcstudio.storage import store
from mcstudio.workspace.exports import export_report


@click.command()
@click.argument("run")
@click.argument("file", required=False, type=click.Path(dir_okay=False, path_type=Path))
@options.author
@options.notes
def command(run: str, file: Path | None, **words: str | None) -> None:
    """Write a saved run's report to a .pdf or .html file, by default report.html in its folder."""
    result, path = options.open_run(run), file or store.find(run) / "report.html"
    for remark in export_report(result.reworded(**words), path):
        say(f"Warning: {remark}")
    show_answers(result.report)
    say(f"Wrote {path}")
