"""mcstudio check"""

import contextlib
from typing import Any

import click

from mcstudio.cli import options, terminal
from mcstudio.lab import LabReport, check_sampler
from mcstudio.lab.check import DRAWING_SECONDS
from mcstudio.study.settings import parse_value


@click.command()
@click.argument("sampler", metavar="KIND/NAME")
@click.option("--set", "settings", multiple=True, metavar="KEY=VALUE", help="Set one of its parameters.")
@click.option("--using", multiple=True, metavar="KIND=NAME", help="Choose a sampler that it draws from.")
@click.option("--seed", type=int, default=1, show_default=True, help="The seed.")
@click.option(
    "--seconds", type=float, default=DRAWING_SECONDS, show_default=True, help="Time allowed for drawing."
)
@options.as_json
def command(
    sampler: str, settings: tuple[str, ...], using: tuple[str, ...], as_json: bool, **rest: Any
) -> int:
    """Test a sampler, such as normal/box-muller. Exits with 1 if it fails."""
    parameters = {key: parse_value(text) for key, text in map(options.split_setting, settings)}
    others = dict(map(options.split_setting, using))
    with contextlib.closing(terminal.ProgressBar(sampler)) as bar:
        report = check_sampler(sampler, parameters=parameters, using=others, progress=bar.update, **rest)
    if as_json:
        terminal.show_json(report.to_json())
    else:
        _show(report)
    return 0 if report.passed else 1


def _show(report: LabReport) -> None:
    width = max(len(verdict.test) for verdict in report.verdicts)
    for verdict in report.verdicts:
        terminal.show(
            f"{'pass' if verdict.passed else 'FAIL'}  {verdict.test:{width}}  {verdict.explanation}"
        )
    terminal.show()
    if report.nanoseconds is not None:
        terminal.show(f"Speed: {report.nanoseconds:,.1f} ns a value. Seed: {report.seed}.")
    for note in report.notes:
        terminal.show(f"Note: {note}")
    terminal.show(report.summary)
