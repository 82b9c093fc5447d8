"""Which stored runs a rule would delete, and which it must spare."""

import contextlib
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from enum import Enum
from pathlib import Path
from typing import Literal, NamedTuple

from mcstudio.core.errors import InputError
from mcstudio.files.atomic import STAGING_PREFIX
from mcstudio.storage import store
from mcstudio.storage.checkpoint import CHECKPOINT_FILE
from mcstudio.storage.output_folder import LOCK_FILE, lock_folder
from mcstudio.storage.ownership import own_files
from mcstudio.storage.store import Listed

#: File managers leave these in any folder that they have shown.
_LITTER = (".DS_Store", "Thumbs.db", "desktop.ini", ".directory")


class Reason(Enum):
    """Why a run is spared."""

    IN_USE = "in use"
    UNFINISHED = "unfinished"
    OWN_FILES = "with files of your own"


class Rule(NamedTuple):
    """Keep the runs of the last so many days, the newest so many runs, or as many as fit in so many bytes."""

    unit: Literal["days", "runs", "bytes"]
    limit: float


class Candidate(NamedTuple):
    run: Listed
    reasons: tuple[Reason, ...]


class Pruning(NamedTuple):
    going: list[Listed]
    staying: list[Listed]
    #: For each run that would have gone, why it does not.
    spared: list[Reason]


def candidates(open_folders: Collection[Path] = ()) -> list[Candidate]:
    """Every stored run, newest first. This reads all their files."""
    opened, found = {folder.resolve() for folder in open_folders}, []
    for run in store.listing():
        holds = {
            Reason.IN_USE: run.folder.resolve() in opened or _is_locked(run.folder),
            # One that cannot be read may be a newer release's.
            Reason.UNFINISHED: run.summary.status not in ("finished", "failed") or not run.summary.saved,
            Reason.OWN_FILES: _has_other_files(run.folder),
        }
        if store.holds(run.folder):  # A link to a run elsewhere is not ours to delete.
            found.append(Candidate(run, tuple(reason for reason in Reason if holds[reason])))
    return found


def _is_locked(folder: Path) -> bool:
    if not (folder / LOCK_FILE).exists():
        return False
    with contextlib.suppress(InputError, OSError), lock_folder(folder):
        return False
    return True


def _has_other_files(folder: Path) -> bool:
    try:
        names = {path.name for path in folder.iterdir()}
    except OSError:
        return True
    others = names - {CHECKPOINT_FILE, LOCK_FILE, *_LITTER, *own_files(folder)}
    return any(not name.startswith(STAGING_PREFIX) for name in others)


def prune(runs: Sequence[Candidate], rule: Rule, spare: Collection[Reason] = tuple(Reason)) -> Pruning:
    """What the rule would do to `runs`, which are newest first. It deletes nothing."""
    now, size = datetime.now(), sum(run.size for run, _ in runs)
    pruning = Pruning([], [], [])
    for rank, (run, reasons) in reversed(list(enumerate(runs))):
        measure = {"days": (now - run.time) / timedelta(days=1), "runs": rank + 1, "bytes": size}[rule.unit]
        reason = next((reason for reason in reasons if reason in spare), None)
        if measure > rule.limit and reason is None:
            pruning.going.append(run)
            size -= run.size
        else:
            pruning.staying.append(run)
            if measure > rule.limit and reason is not None:
                pruning.spared.append(reason)
    return pruning
