"""The checkpoint file: a header, and three parts that are each read without the others.

`provenance` and `report` hold only the core's records, so they outlast any plugin. `state` holds the
estimator's own, and is read only to go on.
"""

import contextlib
import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, get_args

from mcstudio.core.answers import listed
from mcstudio.core.errors import InputError
from mcstudio.core.plots import Handle, Layer, Plot
from mcstudio.core.records import Record
from mcstudio.core.report import Answer, Details, Estimate, History, Numbered, Report, Status, Table
from mcstudio.engine.state import RunState
from mcstudio.files import archive
from mcstudio.files.atomic import Content
from mcstudio.storage import migrations
from mcstudio.storage.provenance import Provenance
from mcstudio.study.files import STUDY_FILE

CHECKPOINT_FILE = "checkpoint.zip"
_REPORT_RECORDS: tuple[type[Record], ...] = (
    Estimate,
    Table,
    Numbered,
    History,
    Plot,
    *get_args(Layer),
    Handle,
    Answer,
    Details,
)


@dataclass(frozen=True)
class Summary:
    """What a list shows of a run."""

    title: str
    status: Status
    #: The time of this checkpoint, which also tells it from any other.
    saved: str = ""
    samples: int = 0
    seed: int = 0
    samplers: str = ""
    headline: str = ""

    @property
    def is_cut_off(self) -> bool:
        """Or else it is still under way."""
        return self.status in ("running", "paused")


@dataclass(frozen=True)
class Header:
    summary: Summary
    stop: Mapping[str, Any]
    #: A digest for each key of the study.
    inputs: Mapping[str, str]
    state_versions: dict[str, int | str]
    #: Where its study and data came from, relative to the folder. No export may replace these.
    input_files: Sequence[str]
    format: int = migrations.FORMAT


def checkpoint_content(header: Header, provenance: Provenance, report: Report, state: RunState) -> Content:
    parts = {"provenance": provenance, "report": vars(report), "state": state}
    return lambda file: archive.write(file, {"header": dataclasses.asdict(header), **parts})


class Checkpoint:
    """An open checkpoint of any format, seen as one of today's."""

    def __init__(self, folder: Path, file: IO[bytes]) -> None:
        self.folder, self._file = folder, file
        fields = archive.read(file, "header")
        migrations.check_format(fields["format"], folder / CHECKPOINT_FILE)
        fields = migrations.header(fields)
        self.header = Header(**{**fields, "summary": Summary(**fields["summary"])})

    def provenance(self) -> Provenance:
        """Its study has the names of its side files."""
        if self.header.format == 1:
            return migrations.provenance_of_format_1(self.folder, self.header.state_versions)
        provenance: Provenance = self._part("provenance")
        return provenance

    def report(self, without: Sequence[str] = ()) -> Report:
        fields = self._part("report", without)
        # A run saved while under way, and never since, was cut off.
        status = "stopped" if fields["status"] in ("running", "paused") else fields["status"]
        report = Report(**{**fields, "status": status})
        if self.header.format == 1:
            return migrations.report_of_format_1(report, self.folder, self._estimator, self.header.inputs)
        return report

    def summary(self) -> Summary:
        summary = self.header.summary
        if self.header.format == 1 and self._estimator in migrations.ESTIMATORS_TO_REWORD:
            return dataclasses.replace(summary, headline=listed(self.report(without=("plots", "history"))))
        return summary

    @property
    def _estimator(self) -> str:
        return next(iter(self.header.state_versions)).partition("/")[2]

    def state(self) -> RunState:
        state = self._part("state")
        if not isinstance(state, RunState):
            raise ValueError("it holds no state")
        return state

    def _part(self, part: str, without: Sequence[str] = ()) -> Any:
        def make_record(name: str, fields: dict[str, Any]) -> Record:
            name, fields = migrations.record(self.header.format, name, fields)
            if part == "report" and Record.types.get(name) not in _REPORT_RECORDS:
                return _as_base_record(fields)
            return archive.record(name, fields)

        return archive.read(self._file, migrations.part_name(self.header.format, part), make_record, without)


def _as_base_record(fields: dict[str, Any]) -> Record:
    """A plugin's subclass of an estimate, a table or a plot, as the class whose fields it has."""
    shared = {base: fields.keys() & base.__annotations__ for base in _REPORT_RECORDS}
    base = max(shared, key=lambda base: len(shared[base]))
    return archive.record(base.stored_name(), {name: fields[name] for name in shared[base]})


@contextlib.contextmanager
def open_checkpoint(folder: Path) -> Iterator[Checkpoint]:
    """Whatever goes wrong in reading it becomes an `InputError` that names the cause."""
    path = folder / CHECKPOINT_FILE
    try:
        with path.open("rb") as file:
            yield Checkpoint(folder, file)
    except InputError:
        raise
    except (FileNotFoundError, NotADirectoryError):
        raise _no_run(folder, f"There is no saved run in {folder}: it has no {CHECKPOINT_FILE}.") from None
    except PermissionError as error:
        raise InputError(f"Could not read {path}: {error.strerror}.") from None
    except archive.UnknownRecord as error:
        raise InputError(
            f"Its state is stored as '{error}', a record that has since been renamed or changed."
        ) from None
    except Exception as error:
        raise _no_run(folder, f"The checkpoint {path} is damaged ({error}), so it was not used.") from None


def _no_run(folder: Path, cause: str) -> InputError:
    study = folder / STUDY_FILE
    return InputError(cause + f' Its study can be run anew: mcstudio run "{study}"' * study.is_file())


def summary_of(folder: Path) -> Summary:
    try:
        with open_checkpoint(folder) as checkpoint:
            return checkpoint.summary()
    except InputError as error:
        return Summary(folder.name, "failed", headline=error.message)
