"""mcstudio export"""

from pathlib import Path

import click

from mcstudio.cli import options
from mcstudio.cli.terminal import say
from mcstudio.core.errors import InputError
from mcstudio.workspace.exports import export_table, export_tables, export_workbook


@click.command()
@click.argument("run")
@click.argument("path", type=click.Path(path_type=Path))
@click.option("--table", metavar="NAME", help="Write only this table, to a file that ends in .csv or .npy.")
@options.overwrite
def command(run: str, path: Path, table: str | None, overwrite: bool) -> None:
    """Write a saved run's tables to a folder or an .xlsx file, or one table to a file."""
    if table is not None:
        export_table(options.open_run(run), table, path, overwrite=overwrite)
    elif path.suffix.lower() == ".xlsx" and not path.is_dir():
        for remark in export_workbook(options.open_run(run), path):
            say(f"Warning: {remark}")
    elif path.is_file() or (path.suffix.lower() in (".csv", ".npy") and not path.is_dir()):
        raise InputError(f"{path} is not a folder. To write one table to a file, name it with --table.")
    else:
        for remark in export_tables(options.open_run(run), path, overwrite=overwrite):
            say(f"Warning: {remark}")
    say(f"Wrote {path}")
