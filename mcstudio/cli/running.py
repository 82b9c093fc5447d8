"""Runs a job in front of a terminal: progress, Ctrl-C, checkpoints and the files asked for."""

import functools
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import click

from mcstudio.cli.main import INTERRUPTED
from mcstudio.cli.terminal import ProgressBar, say, show_json, show_report
from mcstudio.core import formatting, kernels
from mcstudio.core.errors import InputError, RunError
from mcstudio.core.report import Report
from mcstudio.engine.run import Run
from mcstudio.engine.state import RunState
from mcstudio.engine.stopping import has_tolerance
from mcstudio.engine.workers import workers_for
from mcstudio.files.atomic import check_folder
from mcstudio.storage.draws_export import export_draws
from mcstudio.storage.run_export import export_run
from mcstudio.storage.store import Saver, files_of_run
from mcstudio.study.job import Job

PATIENCE_SECONDS = 3.0

_file = click.Path(dir_okay=False, path_type=Path)
cluster = click.option(
    "--cluster", metavar="ADDRESS", help='A Dask scheduler, or "local" for worker processes.'
)
report_file = click.option("--report", "report_file", type=_file, help="Write an HTML report to this file.")
draws_file = click.option("--draws", "draws_file", type=_file, help="Write the raw draws to this CSV file.")


@dataclass(frozen=True)
class Wishes:
    """The options that `run` and `resume` share."""

    workers: int | None
    cluster: str | None
    as_json: bool
    report_file: Path | None
    draws_file: Path | None

    def check(self, job: Job, inputs: Sequence[Path]) -> None:
        """Refuse before the run what would fail after it, or would replace one of its `inputs`."""
        if self.draws_file and not job.estimator.draw_columns():
            raise InputError(f"The estimator {job.estimator.name} has no raw draws to export.", "--draws")
        for option, path in (("--report", self.report_file), ("--draws", self.draws_file)):
            if path is None:
                continue
            if path.exists() and any(os.path.isfile(each) and path.samefile(each) for each in inputs):  # noqa: PTH113
                raise InputError(f"{path} is an input of this run. Choose another name.", option)
            check_folder(path.parent)


def execute(job: Job, position: RunState | None, folder: Path | None, wishes: Wishes) -> int:
    """Run to the end or to Ctrl-C, and return the exit status."""
    saver = Saver(folder)
    outdated = files_of_run(folder) if folder else set()

    def save(job: Job, position: RunState, report: Report) -> None:
        # A run that is over before its first checkpoint is quicker to repeat than to find again.
        if saver.folder is not None or report.status in ("running", "stopped"):
            saver(job, position, report)

    run = Run(job, functools.partial(workers_for, job, wishes.workers, wishes.cluster), position, save=save)
    _watch(run)
    report = run.report
    if isinstance(run.failure, InputError):
        raise run.failure
    if report.status == "failed":
        if wishes.as_json:
            show_json(report.to_json())
        raise RunError(report.error) from run.failure
    try:
        if wishes.as_json:
            show_json(report.to_json())
        else:
            show_report(report, job.title or job.estimator.name, job.estimator.sample_noun)
        if report.status == "stopped" and saver.folder is not None:
            say(f'To go on: mcstudio resume "{saver.folder}"')
    finally:  # A reader that has gone, as `head` does, must not cost the files.
        if report.samples:
            _write_files(job, report, folder, outdated, wishes)
    return INTERRUPTED if report.status == "stopped" else 0


def _watch(run: Run) -> None:
    bar = ProgressBar(run.job.estimator.name)
    announced = explained = False
    try:
        while not run.wait(0.1):
            if kernels.is_compiling() and not announced:
                announced = True
                bar.say("Compiling kernels for this processor. This happens once.")
            report = run.report
            if not explained and _is_held_up(run.job, report):
                explained = True
                advice = (
                    "No tolerance is met while an estimate is unreliable. Ctrl-C prints the result so far."
                )
                bar.say("\n".join([*(f"Warning: {text}" for text in report.warnings), advice]))
            detail = f"{formatting.count(report.samples)} {run.job.estimator.sample_noun}"
            for first in list(report.estimates.values())[:1]:
                detail += f", {first.name} = {formatting.plus_minus(first.value, first.half_width)}"
            bar.update(report.progress, detail)
    except KeyboardInterrupt:
        run.stop()
        run.wait()
    finally:
        bar.close()


def _is_held_up(job: Job, report: Report) -> bool:
    """Whether the run may never end, as when a tolerance is asked of an infinite variance."""
    doubted = any(estimate.binding and not estimate.trusted for estimate in report.estimates.values())
    return doubted and has_tolerance(job.stop) and report.seconds >= PATIENCE_SECONDS


def _write_files(job: Job, report: Report, folder: Path | None, outdated: set[Path], wishes: Wishes) -> None:
    if folder is not None:
        for path in outdated - set(export_run(folder, job, report)):
            path.unlink(missing_ok=True)
    if wishes.report_file is not None:
        from mcstudio.storage.html_report import write_report

        write_report(wishes.report_file, job, report)
    if wishes.draws_file is not None and report.status == "finished":
        bar = ProgressBar("Writing draws")
        try:
            export_draws(
                wishes.draws_file, job, report.samples, lambda done: bar.update(done / report.samples)
            )
        finally:
            bar.close()
