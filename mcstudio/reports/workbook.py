"""Which tables a run's workbook has."""

from datetime import date

from mcstudio.core import answers
from mcstudio.core.report import Report, Table
from mcstudio.reports import contents, problem, tables
from mcstudio.storage import run_export
from mcstudio.storage.provenance import Provenance

_ESTIMATE_HEADINGS = (
    *("Estimate", "Value", "Unit", "Simulation's interval, low", "Simulation's interval, high"),
    *("Standard error", "Reference", "Guaranteed", "Trusted", "Name"),
)


def sheets_of(provenance: Provenance, report: Report) -> list[Table]:
    """The first says what the others are, and holds every warning."""
    estimates = tuple(
        (
            *(answers.called(each), each.value, each.unit, each.low, each.high, each.stderr),
            *(each.reference, bool(each.guaranteed), bool(each.trusted), each.name),
        )
        for each in report.estimates.values()
    )
    results = [table.replace(label=tables.title_of(table)) for table in report.tables.values() if table.shown]
    return [
        _summary(provenance, report, results),
        Table("estimates", _ESTIMATE_HEADINGS, estimates),
        *results,
        *problem.problem_tables(provenance),
        _convergence(provenance, report),
    ]


def _summary(provenance: Provenance, report: Report, results: list[Table]) -> Table:
    study = provenance.study
    rows = [
        ("Author", study.get("author", "")),
        ("Date", date.today().isoformat()),
        ("Error", report.error),
        *(
            ("Result", f"{answers.sentence(each)}\n{each.detail}".strip())
            for each in answers.answers_of(report)
        ),
        *(("Warning", text) for text in contents.doubts(provenance, report)),
        ("Description", study.get("description", "")),
        *problem.formulas_of(provenance),
        ("Notes", study.get("notes", "")),
        *(("Remark", text) for text in report.notes),
        *((table.title, table.caption) for table in results),
        *contents.run_facts(provenance, report),
    ]
    return Table("summary", ("Title", contents.title_of(provenance)), tuple(row for row in rows if row[1]))


def _convergence(provenance: Provenance, report: Report) -> Table:
    units = {name: estimate.unit for name, estimate in report.estimates.items()}
    rows = tuple((*row[:5], units.get(str(row[1]), "")) for row in run_export.convergence(report).rows)
    return Table(
        "convergence", (provenance.sample_noun.capitalize(), "Name", "Value", "Low", "High", "Unit"), rows
    )
