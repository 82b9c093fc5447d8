"""mcstudio fit"""

from pathlib import Path

import click

from mcstudio.cli.terminal import say, show, show_rows
from mcstudio.files.tables import read_table
from mcstudio.toolkit.fitting import fit


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--column", metavar="NAME", help="Needed if the file has several columns of numbers.")
@click.option("--sheet", metavar="NAME", help="Needed if a workbook has several sheets of data.")
def command(file: Path, column: str | None, sheet: str | None) -> None:
    """Fit distributions to a column of data, and rank them."""
    table = read_table(file, sheet)
    for warning in table.warnings:
        say(f"Warning: {warning}")
    fits = fit(table.column(column))
    show(f"{fits.verdict}\n")
    least = fits.ranked[0].aic
    rows = [
        [
            each.distribution.text,
            f"{each.aic - least:.1f}",
            f"{each.gap:.2%}",
            "yes" if each.is_plausible else "no",
        ]
        for each in fits.ranked
    ]
    show_rows(["Distribution", "AIC above the best", "Largest gap", "Fits"], rows)
