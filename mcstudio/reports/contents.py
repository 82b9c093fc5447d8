"""What a run's report says, and in which order."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date

from mcstudio.core import answers, formatting
from mcstudio.core.plots import Plot
from mcstudio.core.report import Report
from mcstudio.reports import tables
from mcstudio.reports.blocks import (
    Block,
    Contents,
    Facts,
    Figures,
    Files,
    Heading,
    Signatures,
    Statement,
    Words,
)
from mcstudio.reports.budgets import BUDGET
from mcstudio.reports.problem import is_model, problem
from mcstudio.reports.wording import sentence_case, settings_in_words
from mcstudio.storage.provenance import Provenance
from mcstudio.study.files import study_bytes
from mcstudio.study.settings import stop_in_words
from mcstudio.study.tables import split_off

MOST_LARGE_ANSWERS = 3
MOST_PLOTS = 16
LEADING_PLOTS = 2
MOST_ATTACHED_BYTES = 20_000_000


def contents_of(provenance: Provenance, report: Report) -> Contents:
    study = provenance.study
    author, notes = study.get("author", ""), study.get("notes", "").strip()
    noted: list[Block] = [Heading("Notes"), Words(notes)] if notes else []
    # A measurement's reader wants its budget first, and that of any other model its charts.
    leading = LEADING_PLOTS if is_model(provenance) and not tables.is_measurement(report) else 0
    blocks: list[Block] = [
        *_result(provenance, report),
        *([Figures(report.plots[:leading])] if report.plots[:leading] else []),
        *problem(provenance),
        *_details(report),
        *_plots(report.plots, leading),
        *noted,
        Signatures([("Prepared by", author), ("Approved by", "")]),
        *_rerunning(provenance, report),
    ]
    return Contents(title_of(provenance), author, date.today().isoformat(), blocks)


def title_of(provenance: Provenance) -> str:
    return str(provenance.study.get("title") or provenance.estimator_title)


def doubts(provenance: Provenance, report: Report) -> list[str]:
    """All that a reader must know before relying on the result."""
    count = f"{report.samples:,} {provenance.sample_noun}"
    is_early = report.status not in ("finished", "failed")
    return [*[f"The run had not finished. This is its result after {count}."] * is_early, *report.warnings]


def run_facts(provenance: Provenance, report: Report) -> list[tuple[str, str]]:
    study = provenance.study
    samplers = [
        f"{kind}: {name}" + (f" ({settings_in_words(given)})" if given else "")
        for kind, name in provenance.samplers.items()
        for given in [study.get("sampler_parameters", {}).get(kind)]
    ]
    samplers += [f"{kind}: {name} (not used)" for kind, name in provenance.unused_samplers.items()]
    # A built-in's version is the program's own.
    versions = [
        f"{name} {version}"
        for name, version in provenance.versions.items()
        if "/" not in name or version != provenance.versions.get("mcstudio")
    ]
    facts = [
        ("Method", f"{provenance.estimator_title}. {provenance.estimator_description}".strip()),
        (sentence_case(provenance.sample_noun), f"{report.samples:,}"),
        ("Seed", str(report.seed)),
        ("Stop rule", sentence_case(stop_in_words(study.get("stop", {}), None, provenance.sample_noun))),
        ("Status", f"{report.status.capitalize()}, after {formatting.duration(report.seconds)}"),
        ("Samplers", " · ".join(samplers)),
        ("Versions", " · ".join(versions)),
    ]
    return [fact for fact in facts if fact[1]]


def _result(provenance: Provenance, report: Report) -> Iterator[Block]:
    found = answers.answers_of(report)
    leading = {answer.output: answer for answer in reversed(found)}
    are_few = len(leading) <= MOST_LARGE_ANSWERS
    warnings: list[Block] = [Words(text, "warning") for text in doubts(provenance, report)]
    statements: list[Block] = [Statement(each, are_few and each is leading[each.output]) for each in found]
    yield Heading("Result")
    if report.error:
        yield Words(report.error, "error")
    # No warning may be pushed off the first page.
    yield from statements + warnings if are_few else warnings + statements
    if not found:
        yield Words("The run gave no estimates.")


def _details(report: Report) -> Iterator[Block]:
    shown = list(report.shown_tables)
    budgets = [table for table in shown if table.name == BUDGET]
    if report.estimates or shown or report.notes:
        yield Heading("Results in detail")
    for table in budgets:
        yield from tables.result_table(table, report)
    if report.estimates:
        yield from tables.estimates_table(report)
    for table in shown:
        if table.name != BUDGET:
            yield from tables.result_table(table, report)
    if report.notes:
        yield Heading("Remarks on the method", 2)
        yield from map(Words, report.notes)


def _plots(plots: Sequence[Plot], shown: int) -> Iterator[Block]:
    """Of too many, each output's most telling are kept. The first few have been `shown`."""
    seen: Counter[str] = Counter()
    ranks = []
    for at, plot in enumerate(plots):
        ranks.append((seen[plot.output], at))
        seen[plot.output] += 1
    kept = sorted(at for _, at in sorted(ranks)[:MOST_PLOTS] if at >= shown)
    if kept:
        yield Heading("Plots")
        yield Figures([plots[at] for at in kept])
    if len(kept) + shown < len(plots):
        yield Words(
            f"These are {len(kept) + shown} of the run's {len(plots):,} plots. The window saves any.",
            "remark",
        )


def _rerunning(provenance: Provenance, report: Report) -> Iterator[Block]:
    study, files = split_off(provenance.repeating(report))
    carried = {name: content for name, content in files.items() if len(content) <= MOST_ATTACHED_BYTES}
    yield Heading("How to run it again")
    yield Facts(run_facts(provenance, report))
    for name in files:
        if name not in carried:
            yield Words(f"{name} is too large to be included here. The CSV export has it.", "remark")
    yield Files(study_bytes(study).decode(), carried)
