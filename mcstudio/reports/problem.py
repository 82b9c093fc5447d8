"""The problem that a run was given, from its stored study alone."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from mcstudio.core.report import Cell, Table
from mcstudio.core.tables import AnyMatrix, DataTable, SparseMatrix
from mcstudio.reports.blocks import Block, Facts, Heading, Words
from mcstudio.reports.tables import MOST_NAMED_ROWS, printed
from mcstudio.reports.wording import (
    ITEMS,
    SUM,
    distribution_in_words,
    formula_in_print,
    sentence_case,
    settings_in_words,
    unit_in_print,
)
from mcstudio.storage.provenance import Provenance

MOST_DATA_ROWS = 20


def is_model(provenance: Provenance) -> bool:
    return any(kind == "formulas" for _, kind, _ in _parameters(provenance))


def problem(provenance: Provenance) -> Iterator[Block]:
    has_formulas = is_model(provenance)
    yield Heading("The model" if has_formulas else "The problem")
    if description := provenance.study.get("description"):
        yield Words(description.strip())
    facts: list[tuple[str, str]] = []
    tables: list[Block] = []
    for label, kind, value in _parameters(provenance, without=provenance.defaults if has_formulas else ()):
        if kind == "formulas":
            yield from (Words(line, "formula") for line in formula_in_print(value).split("\n") if line)
            yield from [Words(ITEMS, "remark")] * (SUM in formula_in_print(value))
        elif table := _table(label, kind, value):
            tables += [Heading(label, 2), *printed(table, MOST_NAMED_ROWS)]
        else:
            facts.append((label, _setting(kind, value)))
            tables += _data(label, value)
    if has_formulas:  # Its inputs state it, and it shows only settings that were changed.
        yield from tables
    if facts:
        yield from [Heading("Settings", 2)] * has_formulas
        yield Facts(facts)
    if not has_formulas:
        yield from tables


def problem_tables(provenance: Provenance) -> list[Table]:
    return [table for each in _parameters(provenance) if (table := _table(*each))]


def formulas_of(provenance: Provenance) -> list[tuple[str, str]]:
    return [(label, value) for label, kind, value in _parameters(provenance) if kind.startswith("formula")]


def _parameters(provenance: Provenance, without: Sequence[str] = ()) -> Iterator[tuple[str, str, Any]]:
    """The label, the kind of editor and the value of each that has a part in the run."""
    values = provenance.study.get("parameters", {})
    # A run of an earlier release did not store its fields. The usual ones are named after their kinds.
    for name, label, kind in provenance.fields or [(name, sentence_case(name), name) for name in values]:
        value = None if name in without else values.get(name)
        if value is not None and not (isinstance(value, Mapping | Sequence) and not value):
            yield label, kind if isinstance(value, str) or not kind.startswith("formula") else "", value


def _table(label: str, kind: str, value: Any) -> Table | None:
    rows: list[dict[str, Cell]]
    if kind in ("inputs", "distributions") and isinstance(value, Mapping):
        rows = [_input(name, source) for name, source in value.items()]
        order = ["Name", "Description", "Unit", "Distribution", "Given as"]
    elif kind == "correlations" and isinstance(value, list | tuple):
        order = ["Input", "With", "Correlation"]
        rows = [dict(zip(order, each, strict=False)) for each in value]
    elif isinstance(value, Mapping) and all(isinstance(each, Mapping) for each in value.values()):
        rows, order = [{"Name": name, **_details(each)} for name, each in value.items()], ["Name"]
    else:
        return None
    columns = dict.fromkeys([*order, *(key for row in rows for key in row)])
    used = tuple(key for key in columns if any(row.get(key, "") != "" for row in rows))
    return Table(label, used, tuple(tuple(row.get(key, "") for key in used) for row in rows), label=label)


def _input(name: str, source: Any) -> dict[str, Cell]:
    details = dict(source) if isinstance(source, Mapping) else {"distribution": source}
    for key, family in (("readings", "Mean of readings"), ("data", "Drawn from data")):
        if isinstance(table := details.get(key), DataTable):
            del details[key]
            given = _column(table, details.pop("column", None), details.pop("paired", False))
            return {"Name": name, "Distribution": family, "Given as": given, **_details(details)}
    family, given = distribution_in_words(str(details.pop("distribution", "")))
    return {"Name": name, "Distribution": family, "Given as": given, **_details(details)}


def _column(table: DataTable, name: str | None, paired: bool) -> str:
    words = [f"{table.row_count:,} {'paired ' * paired}values"]
    if len(table.names) > 1 and name:
        words.append(f" of {name}")
    if table.row_count <= MOST_DATA_ROWS and (name in table.names or len(table.names) == 1):
        values = table.columns[table.names.index(name) if name in table.names else 0]
        words.append(f": {settings_in_words(values)}")
    return "".join(words)


def _details(details: Mapping[str, Any]) -> dict[str, Cell]:
    if unit := details.get("unit"):
        details = {**details, "unit": unit_in_print(unit)}
    return {
        "Degrees of freedom" if key == "df" else sentence_case(key): (
            value if type(value) in (int, float, str) else settings_in_words(value)
        )
        for key, value in details.items()
        if key != "type"  # The budget has it, for every input.
    }


def _setting(kind: str, value: Any) -> str:
    if kind == "formula":
        return formula_in_print(value)
    if kind == "distribution":
        return "{}: {}".format(*distribution_in_words(str(value)))
    if kind == "bounds" and isinstance(value, Mapping):
        ends = {
            name: [formula_in_print(settings_in_words(end)) for end in each] for name, each in value.items()
        }
        return "\n".join(f"{name} from {' to '.join(each)}" for name, each in ends.items())
    words = [settings_in_words(value)]
    if isinstance(value, SparseMatrix):
        words += [f"{len(value.entries):,} entries", *value.notes]
    if isinstance(value, AnyMatrix) and value.preset:
        words.append(settings_in_words(value.preset))
    return "; ".join(words)


def _data(label: str, value: Any) -> Iterator[Block]:
    """The start of a matrix or a table."""
    if isinstance(value, DataTable) and len(value.names) == 1 and not value.row_labels:
        yield Heading(f"{label}: {value.names[0]}", 2)
        yield Words(settings_in_words(value.columns[0]))
        yield from (Words(note, "remark") for note in value.notes)
        return
    if isinstance(value, DataTable):
        rows = tuple(zip(*(column[:MOST_DATA_ROWS] for column in value.columns), strict=True))
        table, height = Table(label, value.names, rows, value.row_labels), value.row_count
    elif isinstance(value, AnyMatrix) and not isinstance(value, SparseMatrix):
        columns = value.column_labels or tuple(str(at + 1) for at in range(value.values.shape[1]))
        table, height = Table(label, columns, value.values, value.row_labels), len(value.values)
    else:
        return
    yield Heading(label, 2)
    yield from printed(table, MOST_DATA_ROWS, height, value.notes)
