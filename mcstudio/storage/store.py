"""Saved runs: a folder with a study and a checkpoint, named by the user or kept in the data folder."""

import contextlib
import itertools
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from mcstudio.api.schedule import Stop
from mcstudio.core import formatting, home
from mcstudio.core.errors import InputError
from mcstudio.core.report import Report, Status
from mcstudio.engine.state import RunState
from mcstudio.files import archive
from mcstudio.files.atomic import check_folder, replacing
from mcstudio.storage.migrations import RECORD_NAMES
from mcstudio.storage.run_export import table_files
from mcstudio.study import fingerprint
from mcstudio.study.files import read_study, write_study
from mcstudio.study.job import Job, prepare

FORMAT = 1
CHECKPOINT = "checkpoint.zip"
STUDY = "study.toml"


@dataclass(frozen=True)
class Summary:
    """What a list shows of a run, cheap to read."""

    folder: Path
    title: str
    status: Status
    saved: str = ""
    samples: int = 0
    seed: int = 0
    samplers: str = ""
    headline: str = ""


class Saver:
    """Saves one run, again and again, into one folder."""

    def __init__(self, folder: Path | None = None) -> None:
        """Without a folder, one is made in the data folder at the first save."""
        self.folder = folder
        self._job: Job | None = None
        self._identity: dict[str, Any] = {}

    def __call__(self, job: Job, position: RunState, report: Report) -> None:
        if self.folder is None:
            runs_folder().mkdir(parents=True, exist_ok=True)
            prefix = f"{datetime.now():%Y%m%d-%H%M%S}-{job.estimator.name}-"
            self.folder = Path(tempfile.mkdtemp(prefix=prefix, dir=runs_folder()))
        if job is not self._job:
            write_study(self.folder / STUDY, job.study())
            self._identity = {"inputs": fingerprint.inputs(job), "plugins": fingerprint.state_versions(job)}
            self._job = job
        header = {
            "format": FORMAT,
            "stop": job.stop.plain(),
            "summary": _summary(job, report),
            **self._identity,
        }
        with replacing(self.folder / CHECKPOINT) as file:
            # The report stands apart from the position, so it can be seen even if its plugin has gone.
            archive.write(file, {"header": header, "report": vars(report), "position": position})


def _summary(job: Job, report: Report) -> dict[str, Any]:
    first = next(iter(report.estimates.values()), None)
    return {
        "title": job.title or job.estimator.name,
        "status": report.status,
        "saved": datetime.now().isoformat(" ", "microseconds"),
        "samples": report.samples,
        "seed": job.seed,
        "samplers": ", ".join(
            job.choices[kind].sampler.name for kind in job.kinds_in_use() if kind in job.choices
        ),
        "headline": f"{first.name} = {formatting.plus_minus(first.value, first.half_width)}" if first else "",
    }


def runs_folder() -> Path:
    return home.data_folder() / "runs"


def stored_runs() -> list[Summary]:
    """The runs in the data folder, newest first. One that cannot be read says why in its headline."""
    summaries = [summary_of(path.parent) for path in runs_folder().glob(f"*/{CHECKPOINT}")]
    return sorted(summaries, key=lambda summary: summary.saved, reverse=True)


def summary_of(folder: Path) -> Summary:
    try:
        with _reading(folder):
            return Summary(folder, **_part(folder, "header")["summary"])
    except InputError as error:
        return Summary(folder, folder.name, "failed", headline=error.message)


def find(name: str) -> Path:
    """A run's folder, from its path or from its name in the data folder."""
    stored = runs_folder() / name
    return stored if not Path(name).exists() and stored.is_dir() else Path(name)


def unused_path(parent: Path, name: str) -> Path:
    names = itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))
    return next(parent / name for name in names if not (parent / name).exists())


def claim(folder: Path, *, overwrite: bool) -> None:
    """Make sure, before any work is done, that a run's results can go into `folder`."""
    # A run's tables are not known until it ends, so any CSV file there could be in the way.
    in_the_way = [path.name for pattern in (CHECKPOINT, STUDY, "*.csv") for path in folder.glob(pattern)]
    if in_the_way and not overwrite:
        resume = f', or continue it with: mcstudio resume "{folder}"' if CHECKPOINT in in_the_way else "."
        what = (
            "a run"
            if CHECKPOINT in in_the_way
            else f"files that a run might replace, such as {in_the_way[0]}"
        )
        raise InputError(
            f"{folder} already holds {what}. Choose another folder, or pass --overwrite{resume}", "--out"
        )
    check_folder(folder)


def files_of_run(folder: Path) -> set[Path]:
    """The tables that the run saved in `folder` exports."""
    try:
        return {folder / name for name in table_files(load_report(folder))}
    except InputError:
        return set()


def delete(folder: Path) -> None:
    if folder.resolve().parent != runs_folder().resolve() or not folder.is_dir():
        raise InputError(f"{folder} is not one of the runs stored in {runs_folder()}.")
    shutil.rmtree(folder)


def load_report(folder: Path) -> Report:
    with _reading(folder):
        fields = _part(folder, "report")
        # A run saved while under way, and never since, was cut off.
        status = "stopped" if fields["status"] in ("running", "paused") else fields["status"]
        return Report(**{**fields, "status": status})


def load_job(folder: Path) -> Job:
    """The job that was run, with the stop rule that it had."""
    with _reading(folder):
        header = _part(folder, "header")
        stop, inputs = Stop.parse(header["stop"]), header["inputs"]
    job = prepare(read_study(folder / STUDY), folder).replace(stop=stop)
    if changed := fingerprint.differences(inputs, fingerprint.inputs(job)):
        raise InputError(
            f"The input in {folder / STUDY} has changed since the checkpoint: {', '.join(changed)}. "
            "Undo the change, or run the study afresh."
        )
    return job


def load_position(folder: Path, job: Job) -> RunState:
    with _reading(folder):
        then: Any = {
            key: 1 if version == "0.1.0" else version
            for key, version in _part(folder, "header")["plugins"].items()
        }
        now: Any = fingerprint.state_versions(job)
        for key in fingerprint.differences(then, now):
            raise InputError(
                f"The plugin behind {key} has changed since the checkpoint, from version {then.get(key)} "
                f"to {now.get(key)}, so the run cannot go on. Run {folder / STUDY} afresh."
            )
        position = _part(folder, "position")
        if not isinstance(position, RunState):
            raise ValueError("it holds no position")
        return position


def _part(folder: Path, name: str) -> Any:
    with (folder / CHECKPOINT).open("rb") as file:
        header = archive.read(file, "header")
        if header["format"] > FORMAT:
            raise InputError(
                f"{folder / CHECKPOINT} has format {header['format']}, from a newer MC Studio; "
                f"this one reads {FORMAT}. Upgrade to open it."
            )
        return header if name == "header" else archive.read(file, name, RECORD_NAMES)


@contextlib.contextmanager
def _reading(folder: Path) -> Iterator[None]:
    path = folder / CHECKPOINT
    try:
        yield
    except InputError:
        raise
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(f"There is no saved run in {folder}: it has no {CHECKPOINT}.") from None
    except PermissionError as error:
        raise InputError(f"Could not read {path}: {error.strerror}.") from None
    except archive.UnknownRecord as error:
        raise InputError(f"The checkpoint {path} holds a {error}, which no plugin here defines so.") from None
    except Exception as error:
        raise InputError(f"The checkpoint {path} is damaged ({error}), so it was not used.") from None
