import dataclasses
import io
import re
from pathlib import Path

import numpy as np
import pytest
from pypdf import PdfReader, PdfWriter

import mcstudio
from mcstudio.api import Curve, Plot, Report, Table
from mcstudio.files import fonts
from mcstudio.reports.contents import MOST_PLOTS, contents_of
from mcstudio.reports.lettering import width_of
from mcstudio.reports.pages import LEFT, WIDTH, Pages
from mcstudio.reports.pdf import pdf_bytes
from mcstudio.reports.wording import distribution_in_words, formula_in_print
from mcstudio.storage.provenance import Provenance
from mcstudio.study.job import prepare

MODEL = {
    "estimator": "model",
    "seed": 5,
    "stop": {"samples": 2000},
    "parameters": {
        "formulas": "P = V^2/R",
        "inputs": {
            "V": {"distribution": "normal(12, 0.1)", "description": "Supply"},
            "R": "uniform(90, 110)",
        },
        "correlations": [["V", "R", 0.25]],
    },
}
EMPTY = Report("finished", 1, 10, 0.0)


def described(report=EMPTY, **words):
    return contents_of(Provenance.of(prepare({"estimator": "pi", **words})), report)


def pages_of(source):
    return [page.extract_text() for page in PdfReader(source).pages]


def printed(report=EMPTY, **words):
    return pages_of(io.BytesIO(pdf_bytes(described(report, **words))[0]))


def test_a_model_is_reported_in_order_and_reruns_from_its_attachment(tmp_path):
    study = {**MODEL, "title": "Heater", "author": "Zoë", "notes": "At 23 °C."}
    report = mcstudio.run(study, report=tmp_path / "r.pdf")
    pages = pages_of(tmp_path / "r.pdf")
    text = "\n".join(pages)
    order = ["Heater", "Zoë", report.answers[0].text, "P = V² / R", "Supply", "0.25", "Slope", "Plots"]
    places = [text.index(words) for words in (*order, "At 23 °C.", "Approved by", "How to run it again")]
    assert places == sorted(places) and len(pages) <= 4
    assert "mean 12, standard deviation 0.1" in text and report.plots[0].title in text
    assert "normal(" not in text[: places[-1]] and "5.774 " in text  # 20 / √12, to four digits.
    assert all(f"Page {at} of {len(pages)}" in page for at, page in enumerate(pages, 1))
    (tmp_path / "study.toml").write_bytes(PdfReader(tmp_path / "r.pdf").attachments["study.toml"][0])
    again, plain = mcstudio.run(tmp_path / "study.toml"), mcstudio.run(MODEL)
    assert len({each.estimates["P.sd"].value for each in (report, again, plain)}) == 1


def test_the_printed_extremes_are_the_highest_and_the_lowest_trial():
    job = prepare(MODEL)
    report = mcstudio.run(MODEL)
    blocks = contents_of(Provenance.of(job), report).blocks
    grid = next(block for block in blocks if "Trial" in getattr(block, "header", ()))
    values = [row[3] for row in report.tables["extremes"].rows]
    shown = [float(row[grid.header.index("Trial") + 1]) for row in grid.rows]
    assert shown == pytest.approx([max(values), min(values)], abs=(max(values) - min(values)) / 1000)


def test_users_text_stays_text():
    words = "<b>σ ± 10⁻⁷</b> &amp; Жук $x^2$ (\\) =cmd() http://a.example"
    plot = Plot("$x$", "$\\bad{$", "y", (Curve(np.arange(2.0), np.arange(2.0)),))
    content, remarks = pdf_bytes(
        described(dataclasses.replace(EMPTY, plots=[plot]), title="a\0b\x1b", notes=words)
    )
    text = "\n".join(pages_of(io.BytesIO(content)))
    assert all(each in text for each in (words, "a b", "$x$", "$\\bad{$")) and not remarks
    assert not any("/Annots" in page and page["/Annots"] for page in PdfReader(io.BytesIO(content)).pages)


def test_a_character_without_a_font_is_numbered_and_one_that_is_shaped_can_be_selected():
    unknown = "\U000e0fff"  # No character has this number.
    content, remarks = pdf_bytes(described(title=f"a{unknown}", notes="שלום"))
    reader = PdfReader(io.BytesIO(content))
    assert "a[U+E0FFF]" in reader.pages[0].extract_text() and "[U+E0FFF]" in remarks[0]
    assert "שלום".encode("utf-16-be").hex().encode() in reader.pages[0].get_contents().get_data()
    assert fonts.missing("λ ± °C Жук שלום") == set()


def test_a_long_and_wide_table_repeats_its_headings_and_loses_nothing():
    rows = tuple((f"row{at}", *(1e8 + 100 * at + column + 0.25 for column in range(16))) for at in range(150))
    table = Table("wide", ("Item", *(f"c{at}" for at in range(16))), rows)
    report = dataclasses.replace(EMPTY, tables={"wide": table})
    pages = printed(report, notes="x" * 400)
    assert all("Item" in page for page in pages if re.search(r"row\d", page))
    assert set(re.findall(r"100,[\d,]+\.25", "\n".join(pages))) == {f"{x:,}" for row in rows for x in row[1:]}

    lines = [
        mark.keywords for page in Pages(described(report)).marks for mark in page if hasattr(mark, "keywords")
    ]
    assert max(each["x"] + width_of(each["line"], each["style"]) for each in lines) <= LEFT + WIDTH + 0.01


def test_of_many_plots_each_output_keeps_its_first():
    plots = [Plot(f"{kind}", "", "", (), output=f"y{at}") for at in range(10) for kind in range(5)]
    blocks = described(dataclasses.replace(EMPTY, plots=plots)).blocks
    (kept,) = (block.plots for block in blocks if hasattr(block, "plots"))
    assert len(kept) == MOST_PLOTS and sum(plot.title == "0" for plot in kept) == 10


def test_a_run_that_was_stopped_says_so_with_its_result():
    assert "had not finished" in printed(dataclasses.replace(EMPTY, status="stopped"))[0]


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("y=-a*b**2-c^-1", "y = −a · b² − c⁻¹"),
        ("x^2^3 + x^2.5 + x^-a", "x^2³ + x^2.5 + x^−a"),
        ("a/2e-3 + 2e3^2 + 1e-6*x1e5", "a / (2 × 10⁻³) + (2 × 10³)² + 10⁻⁶ · x1e5"),
        ("max(a, -b)<=sqrt(pi) # a-b", "max(a, −b) ≤ √(π) # a-b"),
        ("a*-b", "a · −b"),
        ("t = 2*sum(inputs) + 'Fit-out'", "t = 2 · (the sum of the items) + 'Fit-out'"),
    ],
)
def test_a_printed_formula_means_what_was_typed(typed, shown):
    assert formula_in_print(typed) == shown


def test_a_distribution_names_its_arguments():
    assert distribution_in_words("normal(12, 0.1)") == ("Normal", "mean 12, standard deviation 0.1")
    assert distribution_in_words("normal(2 mm, U=75 nm, k=3)")[1] == "mean 2 mm, U = 75 nm, k = 3"
    assert (
        distribution_in_words("risk(0.1, pert(1, 2, 4))")[1] == "p = 0.1, impact PERT (low 1, mode 2, high 4)"
    )
    assert distribution_in_words("poisson(2*n)") == ("Poisson", "mean 2 · n")
    assert distribution_in_words("11.5e-6 1/K")[1] == "11.5 × 10⁻⁶ /K"
    assert distribution_in_words("-25000") == ("Constant", "−25,000")


def test_only_an_untouched_report_is_replaced(command):
    assert command("run", "pi", "--samples", 100, "--out", "out", "--author", "Ann").status == 0
    mcstudio.export("out", "r.pdf")
    assert "Ann" in pages_of("r.pdf")[0]
    assert command("report", "out", "r.pdf", "--author", "Bob").status == 0
    assert "Bob" in pages_of("r.pdf")[0]
    signed = PdfWriter("r.pdf", incremental=True)
    signed.pages[0].rotate(90)
    signed.write("signed.pdf")
    Path("mine.pdf").write_bytes(b"%PDF-1.4 mine")
    for name in ("signed.pdf", "mine.pdf"):
        before = Path(name).read_bytes()
        assert command("report", "out", name).status == 2 and Path(name).read_bytes() == before
    assert ".pdf or .html" in command("run", "pi", "--report", "r.docx").err


def test_notes_written_into_a_saved_study_are_reported_and_do_not_stop_it_going_on(command):
    command("run", "pi", "--samples", 100, "--out", "out")
    study = Path("out/study.toml")
    study.write_text('notes = "Added later"\n' + study.read_text("utf-8"), "utf-8")
    assert command("report", "out").status == 0 and "Added later" in Path("out/report.html").read_text(
        "utf-8"
    )
    assert command("resume", "out", "--samples", 200, "--author", "Cy").status == 0
    assert "Added later" in study.read_text("utf-8") and "Cy" in study.read_text("utf-8")


def test_a_cost_model_leads_with_its_charts_and_its_largest_items(tmp_path):
    inputs = {"Small": "pert(1, 2, 3)", "Fit-out": "pert(10, 20, 90)"}
    parameters = {"formulas": 'total = sum(Small : "Fit-out")', "inputs": inputs}
    report = mcstudio.run({**MODEL, "parameters": parameters}, report=tmp_path / "r.pdf")
    pages = pages_of(tmp_path / "r.pdf")
    text = "\n".join(pages)
    assert all(plot.title in pages[0] for plot in report.plots[:2]) and "JCGM" not in text
    assert 'the sum of the inputs from Small to "Fit-out"' in text
    contributions = text.partition("Contributions")[2]
    assert contributions.index("Fit-out") < contributions.index("Small") < contributions.index("(combined)")
