"""Reads a run's folder: its result, which needs no plugin, and if possible what it takes to go on."""

import contextlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from mcstudio.api.schedule import Stop
from mcstudio.core.errors import InputError, RunError
from mcstudio.core.report import Report
from mcstudio.engine.state import RunState
from mcstudio.files.atomic import recover
from mcstudio.plugin_host import registry
from mcstudio.storage.checkpoint import Header, open_checkpoint
from mcstudio.storage.provenance import Provenance
from mcstudio.study import fingerprint
from mcstudio.study.files import STUDY_FILE, read_study
from mcstudio.study.job import WORDS, Job, prepare
from mcstudio.study.tables import map_tables


@dataclass(frozen=True)
class StoredRun:
    folder: Path
    header: Header
    provenance: Provenance
    report: Report
    #: Says so, if its stored input is no longer what gave the result.
    caveat: str


def read_run(folder: Path) -> StoredRun:
    recover(folder)
    with open_checkpoint(folder) as checkpoint:
        header, provenance, report = checkpoint.header, checkpoint.provenance(), checkpoint.report()
    study, changed = fingerprint.matched(provenance.study, folder, header.inputs)
    caveat = ""
    if changed := _unexplained(changed, folder, header):
        caveat = (
            f"The input that is stored in {folder} has been changed or removed ({', '.join(changed)}), "
            "so its study may not give these results again."
        )
        report = replace(report, warnings=(*report.warnings, caveat))
    else:
        notes, warnings = iter(provenance.table_notes), iter(provenance.table_warnings)
        study = map_tables(
            study, lambda table, _: table.replace(notes=next(notes, table.notes), warnings=next(warnings, ()))
        )
    study = {**study, **_edited_words(study, folder, header), "stop": header.stop}
    return StoredRun(folder, header, provenance.replace(study=study), report, caveat)


def _edited_words(study: Mapping[str, Any], folder: Path, header: Header) -> dict[str, str]:
    """Those of the study file beside the checkpoint, as long as that states the same problem."""
    with contextlib.suppress(InputError):
        written = read_study(folder / STUDY_FILE)
        words = {key: str(written.get(key, "")) for key in WORDS if written.get(key) != study.get(key)}
        if words and not edited_keys(folder, header):
            return words
    return {}


def restore(run: StoredRun) -> tuple[Job, RunState]:
    """Raises `InputError` with the reason, if the run cannot go on to the bits that it would have had."""
    for key, then in run.header.state_versions.items():
        if key not in (plugins := registry.current()):
            raise InputError(f"No plugin provides the {key.replace('/', ' ')}.{plugins.unavailable()}")
        if (now := plugins.state_version(key)) != then:
            kind, _, name = key.partition("/")
            what = f"The {kind}{' sampler' * (kind != 'estimator')} “{name}”"
            # A state version is the plugin's own count, which means nothing to its user.
            named = isinstance(then, str) and isinstance(now, str)
            how = f"from version {then} to version {now}" if named else "so it cannot add to the old samples"
            raise InputError(f"{what} has changed since the run, {how}.")
    study, path = run.provenance.study, run.folder / STUDY_FILE
    written = read_study(path) if path.exists() else study
    if changed := edited_keys(run.folder, run.header):
        raise InputError(
            f"The input in {path}, or in a side file that it names, has changed since the checkpoint: "
            f"{', '.join(changed)}. Put it back to go on, or run that file as a new study."
        )
    try:
        job = prepare({**study, **{key: written.get(key, "") for key in WORDS}}, run.folder)
    except (InputError, RunError) as error:
        raise InputError(f"The plugins as they are now do not take this run's study. {error}") from None
    with open_checkpoint(run.folder) as checkpoint:
        # An empty rule is a rule too: it leaves the end to the method.
        return job.replace(stop=Stop.parse(run.header.stop)), checkpoint.state()


def edited_keys(folder: Path, header: Header) -> list[str]:
    """The keys in which the study file beside a checkpoint is no longer the run's."""
    if not (folder / STUDY_FILE).exists():
        return []
    _, changed = fingerprint.matched(read_study(folder / STUDY_FILE), folder, header.inputs)
    return _unexplained(changed, folder, header)


def _unexplained(changed: list[str], folder: Path, header: Header) -> list[str]:
    """A value can be spelled anew, or be of a type that only its plugin reads, and still be the same."""
    now = {}
    if changed:
        with contextlib.suppress(InputError, RunError):
            now = fingerprint.inputs(prepare(read_study(folder / STUDY_FILE), folder).study())
    return [key for key in changed if key not in now or now[key] != header.inputs.get(key)]
