"""mcstudio report"""

from pathlib import Path

import click

from mcstudio.cli import options
from mcstudio.cli.terminal import say, show_answers
from mcstudio.storage import store
from mcstudio.workspace.exports import check_unasked_target, export_report


@click.command()
@click.argument("run")
@click.argument("file", required=False, type=click.Path(dir_okay=False, path_type=Path))
def command(run: str, file: Path | None) -> None:
    """Write an HTML report of a saved run, by default into its folder."""
    result, path = options.open_run(run), file or store.find(run) / "report.html"
    check_unasked_target(result, path)
    export_report(result, path)
    show_answers(result.report)
    say(f"Wrote {path}")
