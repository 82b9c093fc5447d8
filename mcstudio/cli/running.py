"""A run in front of a terminal: progress, Ctrl-C, and the files asked for."""

import contextlib
from dataclasses import dataclass, replace
from pathlib import Path

from mcstudio.cli.main import INTERRUPTED
from mcstudio.cli.terminal import ProgressBar, say, show_json, show_report
from mcstudio.core import answers, formatting, kernels
from mcstudio.core.errors import InputError, RunError
from mcstudio.core.report import Report
from mcstudio.engine.run import Run
from mcstudio.engine.stopping import has_tolerance
from mcstudio.storage.ownership import is_among
from mcstudio.study.job import Job
from mcstudio.workspace import exports
from mcstudio.workspace.runs import ActiveRun, Result

PATIENCE_SECONDS = 3.0


@dataclass(frozen=True)
class Outputs:
    """What `run` and `resume` are asked to print and write."""

    as_json: bool
    report_file: Path | None
    draws_file: Path | None
    xlsx_file: Path | None = None

    def check(self, start: Result) -> None:
        """Refuse before the run what would be refused after it."""
        if self.draws_file and not exports.has_draws(start):
            estimator = start.provenance.study["estimator"]
            raise InputError(f"The estimator {estimator} has no raw draws to export.", "--draws")
        if self.report_file and self.draws_file and is_among(self.report_file, [self.draws_file]):
            raise InputError("The report and the draws need a file each.", "--draws")
        if self.xlsx_file and self.draws_file and is_among(self.xlsx_file, [self.draws_file]):
            raise InputError("The workbook and the draws need a file each.", "--draws")
        if self.report_file:
            exports.check_report(start, self.report_file)
        if self.xlsx_file:
            exports.check_workbook(start, self.xlsx_file)
        if self.draws_file:
            exports.check_unasked_target(start, self.draws_file, draws=True)

    def write(self, result: Result) -> list[Path]:
        written = []
        for path, write in (
            (self.report_file, exports.export_report),
            (self.xlsx_file, exports.export_workbook),
        ):
            if path is not None:
                for remark in write(result, path):
                    say(f"Warning: {remark}")
                written.append(path)
        if self.draws_file is not None and result.report.status == "finished":
            total = result.report.samples
            with contextlib.closing(ProgressBar("Writing draws")) as bar:
                exports.export_draws(result, self.draws_file, total, lambda done: bar.update(done / total))
            written.append(self.draws_file)
        return written


def see_through(run: ActiveRun, outputs: Outputs, folder: Path | None) -> int:
    """Wait for the end or for Ctrl-C, and return the exit status. `folder` is where it has to be saved."""
    _watch(run)
    result, report = run.result(), replace(run.report, answers=answers.answers_of(run.report))
    if isinstance(run.failure, InputError):
        raise run.failure
    if report.status == "failed":
        if outputs.as_json:
            show_json(report.to_json())
        raise RunError(run.failure_message) from run.failure
    try:
        if outputs.as_json:
            show_json(report.to_json())
        else:
            show_report(report, result.provenance.title, result.provenance.sample_noun)
        if report.status == "stopped" and result.folder is not None:
            say(f'To go on: mcstudio resume "{result.folder}"')
    finally:  # A reader that has gone, as `head` does, must not cost the files.
        if report.samples:
            for remark in run.remarks(outputs.write(result)):
                say(f"Warning: {remark}")
    if folder is not None and run.save_failure is not None:
        raise RunError(f"The results were not written to {folder}. {run.save_failure} {run.note}".strip())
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
            bar.update(report.progress, ", ".join(filter(None, (detail, answers.headline(report)))))
    except KeyboardInterrupt:
        run.stop()
        run.wait()
    finally:
        bar.close()


def _is_held_up(job: Job, report: Report) -> bool:
    """Whether the run may never end, as when a tolerance is asked of an infinite variance."""
    doubted = any(estimate.binding and not estimate.trusted for estimate in report.estimates.values())
    return doubted and has_tolerance(job.stop) and report.seconds >= PATIENCE_SECONDS
