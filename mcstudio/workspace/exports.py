"""What Export means. Only raw draws need the run's plugins: all else comes from what it stored."""

import threading
from collections.abc import Callable, Iterable
from pathlib import Path

from mcstudio.core.errors import InputError, suggestion
from mcstudio.files.atomic import check_folder, write_bytes
from mcstudio.files.exports import write_table
from mcstudio.files.names import free_name, safe_name
from mcstudio.files.xlsx import xlsx_bytes
from mcstudio.storage import draws_export, run_export
from mcstudio.storage.checkpoint import CHECKPOINT_FILE
from mcstudio.storage.output_folder import OutputFolder
from mcstudio.storage.ownership import holds_data_of, is_among, is_draws, is_own, is_report, is_workbook
from mcstudio.study.files import STUDY_FILE
from mcstudio.study.tables import SIDE_FILE
from mcstudio.workspace.runs import Result, stored_result

COMMON_TABLES = ("estimates.csv", "convergence.csv", "messages.csv")
NEVER_EXPORTED = (
    ".toml",
    ".zip",
    ".npy",
    ".npz",
    ".gz",
    ".parquet",
    ".mtx",
    ".xlsx",
    ".xlsm",
    ".xls",
    ".ods",
)


def can_export(result: Result | None) -> bool:
    return result is not None and bool(result.report.estimates)


def has_draws(result: Result | None) -> bool:
    return result is not None and result.job is not None and bool(result.job.estimator.draw_columns())


def file_stem(title: str) -> str:
    return safe_name(title.lower().replace("'", "").removesuffix(".toml"))


def unused_folder(parent: Path, name: str) -> Path:
    return parent / free_name(name, "", lambda name: not (parent / name).exists())


def check_target(result: Result, path: Path, *, array: bool = False) -> None:
    """Refuse a file that a run was made from or is kept in, or that could not be written.

    Only an `array` may replace a file of a kind that is otherwise an input.
    """
    folder = path.resolve().parent
    names = (
        {CHECKPOINT_FILE, STUDY_FILE, *COMMON_TABLES}
        if is_among(folder, filter(None, [result.folder]))
        else set()
    )
    if is_among(path, (folder / name for name in names)) or is_own(path, folder):
        raise InputError(f"{path} is one of a run's own files. Choose another name.")
    if is_among(path, result.inputs) or holds_data_of(path, result.provenance.study):
        raise InputError(f"{path} is an input of this run. Choose another name.")
    if path.exists() and path.suffix.lower() in NEVER_EXPORTED and not array:
        raise InputError(f"{path} could be a study, its data or a checkpoint. Choose another name.")
    check_folder(path.parent)


def check_unasked_target(result: Result, path: Path, *, draws: bool = False) -> None:
    """Where no dialog asks before a file is replaced, only an earlier export of the same kind may be."""
    check_target(result, path)
    columns = result.job.estimator.draw_columns() if draws and result.job else ()
    if path.is_file() and path.stat().st_size and not (is_draws(path, columns) if draws else is_report(path)):
        kind = "earlier raw draws of this study" if draws else "an earlier report"
        raise InputError(
            f"{path} holds something other than {kind}. Choose another name, or delete it first."
        )


def export_tables(result: Result, folder: Path, *, overwrite: bool = False) -> list[str]:
    """Returns remarks on the other files in the folder."""
    if (folder / CHECKPOINT_FILE).exists():
        raise InputError(f"{folder} holds a saved run's {CHECKPOINT_FILE}. Export into another folder.")
    provenance, report = result.provenance, result.report
    with OutputFolder.for_new_results(folder, result.inputs, overwrite=overwrite) as held:
        rule = provenance.study.get("stop", {})
        held.export(run_export.tables_of(report), provenance.repeating(report), rule)
        return held.remarks()


def export_table(result: Result, name: str, path: Path, *, overwrite: bool = False) -> None:
    """One of the report's tables, as CSV or as a NumPy array."""
    tables = result.report.tables
    if name not in tables:
        raise InputError(f"The run has no table '{name}'. {suggestion(name, list(tables))}".strip())
    if path.suffix.lower() not in (".csv", ".npy"):
        raise InputError(f"A table's file must end in .csv or .npy, unlike {path.name}.")
    check_target(result, path, array=not SIDE_FILE.fullmatch(path.name))
    if path.exists() and not overwrite:
        raise InputError(f"{path} already exists. Choose another name, or pass --overwrite.")
    write_table(path, tables[name])


def export_stored_runs(folders: Iterable[Path], parent: Path) -> None:
    for folder in folders:
        export_tables(stored_result(folder, to_continue=False), unused_folder(parent, folder.name))


def check_report(result: Result, path: Path, *, asked: bool = False) -> None:
    """`asked` says that the user has agreed to replace whatever is there."""
    (check_target if asked else check_unasked_target)(result, path)
    if path.suffix.lower() not in (".pdf", ".html", ".htm", ""):
        raise InputError(f"A report's name must end in .pdf or .html, unlike {path.name}.")


def export_report(result: Result, path: Path, *, asked: bool = False) -> list[str]:
    """As PDF if its name says so, and otherwise as HTML. Returns remarks on what it could not show."""
    from mcstudio.reports import contents, html

    check_report(result, path, asked=asked)
    described = contents.contents_of(result.provenance, result.report)
    if path.suffix.lower() == ".pdf":
        from mcstudio.reports.pdf import pdf_bytes  # Its libraries are slow to load.

        content, remarks = pdf_bytes(described)
    else:
        content, remarks = html.html_bytes(described), []
    write_bytes(path, content)
    return remarks


def check_workbook(result: Result, path: Path) -> None:
    if path.suffix.lower() != ".xlsx":
        raise InputError(f"A workbook's name must end in .xlsx, unlike {path.name}.")
    check_target(result, path, array=True)
    if path.is_file() and path.stat().st_size and not is_workbook(path):
        raise InputError(
            f"{path} is not an export, or was edited since. Choose another name, or delete it first."
        )


def export_workbook(result: Result, path: Path) -> list[str]:
    """Every table, in one xlsx file. Returns remarks on what Excel has no room for."""
    from mcstudio.reports.workbook import sheets_of

    check_workbook(result, path)
    provenance = result.provenance
    sheets = sheets_of(provenance, result.report)
    content, remarks = xlsx_bytes(sheets, provenance.title, provenance.study.get("author", ""))
    write_bytes(path, content)
    return remarks


def export_draws(
    result: Result,
    path: Path,
    samples: int,
    progress: Callable[[int], None] | None = None,
    cancelled: threading.Event | None = None,
) -> None:
    """The draws of the first `samples` samples, which are made again from the seed."""
    if result.job is None:
        raise InputError(f"The draws cannot be made again. {result.obstacle}")
    check_target(result, path)
    draws_export.export_draws(path, result.job, samples, progress, cancelled)
