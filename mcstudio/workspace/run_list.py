"""The stored runs in words, and a search through those."""

import unicodedata
from collections.abc import Sequence
from datetime import date, datetime
from typing import Any, NamedTuple

from mcstudio.core.memory import byte_count
from mcstudio.storage import store
from mcstudio.storage.store import Listed

COLUMNS = ("Answer", "Study", "When", "Status", "Samples", "Size", "Seed")


class Row(NamedTuple):
    run: Listed
    cells: tuple[str, ...]
    #: What each cell is sorted by.
    keys: tuple[Any, ...]
    searched: str


def rows() -> list[Row]:
    """Newest first."""
    return [_row(run) for run in store.listing()]


def _row(run: Listed) -> Row:
    summary = run.summary
    status = "unfinished" if summary.is_cut_off else summary.status if summary.saved else "unreadable"
    answer, title = summary.headline or "No answer", " ".join(summary.title.split())
    numbers = f"{summary.samples:,}", byte_count(run.size), str(summary.seed)
    cells = (answer, title, _when(run.time), status, *numbers)
    keys = (answer, title, run.time.isoformat(), status, summary.samples, run.size, summary.seed)
    return Row(run, cells, keys, _folded(" ".join([*cells, summary.samplers, f"{run.time:%Y-%m-%d}"])))


def _when(time: datetime) -> str:
    today = date.today()
    if time.year != today.year:
        return f"{time.day} {time:%b %Y}"
    return f"{'Today' if time.date() == today else f'{time.day} {time:%b}'} {time:%H:%M}"


def _folded(text: str) -> str:
    """As a keyboard types it: -1234 for −1,234, and x1 for x₁."""
    return unicodedata.normalize("NFKC", text).casefold().replace("−", "-").replace(",", "")


def matching(listed: Sequence[Row], query: str) -> list[Row]:
    """Those that hold every word."""
    words = _folded(query).split()
    return [row for row in listed if all(word in row.searched for word in words)]


def amount(runs: Sequence[Listed]) -> str:
    """Such as "12 runs (3.4 MB)"."""
    return f"{len(runs):,} run{'s' * (len(runs) != 1)} ({byte_count(sum(run.size for run in runs))})"
