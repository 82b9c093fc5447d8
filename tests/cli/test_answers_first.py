"""The terminal and the report open with the window's words."""

import io
import json
import re
import sys
from pathlib import Path

import pytest

from mcstudio.cli.main import main
from mcstudio.cli.spelling import spelled_for

PAPER = "λ₁ = −2.5242, λ₂ = −1.13954, λ₃ = 4.66374"
SILENT = """
from mcstudio import api

class Count(api.Tally):
    count: int

class Silent(api.Estimator):
    name, title, description = "silent", "Silent", "States no answer."

    def draw(self, state, batch):
        return Count(batch.size)

    def findings(self, state, tally):
        rows = (("<b>", -1.5e-7), ("tree", 20000.0))
        table = api.Table("t", ("kind_of", "size_of"), rows, label="Sizes", column_labels=("Kind", "Size"))
        return api.Findings((api.Estimate("gap", 0.5, 0.48, 0.52, trusted=False),), (table,))

@api.hookimpl
def mcstudio_estimators():
    return [Silent]
"""


def test_each_command_begins_with_the_answer_and_keeps_the_names_of_scripts(command):
    first = command("run", "eigen-paper", "--out", "kept").out
    assert first.startswith(f"{PAPER}\n  The 3 eigenvalues") and "\nlambda_1 " in first
    assert command("resume", "kept").out.startswith(PAPER)
    assert command("report", "kept").out.startswith(PAPER)
    page = Path("kept", "report.html").read_text("utf-8")
    results = page[page.index("<main>") : page.index("<h2>How to run")]
    assert results.index(PAPER) < results.index("Estimates") and "lambda_1" not in results


def test_a_plugin_without_answers_has_its_first_estimate_stated_and_doubted(add_plugin, command):
    add_plugin("silent", SILENT)
    assert command("run", "silent", "--report", "r.html").out.startswith("Unreliable: gap = 0.500 ± 0.020\n")
    page = Path("r.html").read_text("utf-8")
    assert "Unreliable: gap = 0.500 ± 0.020" in page and "size_of" not in page
    assert re.search('<td class="words">&lt;b&gt;</td><td>−1.5 × 10⁻⁷</td>.*tree</td><td>20,000<', page, re.S)
    detail = "The ± is the simulation's error (95% interval)."
    assert json.loads(command("run", "silent", "--json").out)["answers"] == [
        {"text": "gap = 0.500 ± 0.020", "detail": detail, "output": None, "trusted": False}
    ]


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("ascii", "lambda_12 = -1.2 x 10^-13 +/- inf, sigma^2 \\u8eab"),
        ("cp1252", "lambda_12 = -1.2 × 10^-13 ± inf, sigma² \\u8eab"),
        ("cp437", "lambda_12 = -1.2 x 10^-13 ± ∞, σ² \\u8eab"),
        ("utf-8", "λ₁₂ = −1.2 × 10⁻¹³ ± ∞, σ² 身"),
    ],
)
def test_a_sign_that_the_encoding_lacks_is_spelled_out(encoding, text):
    assert spelled_for(encoding, "λ₁₂ = −1.2 × 10⁻¹³ ± ∞, σ² 身") == text


def test_a_windows_pipe_keeps_minus_signs_and_exponents(monkeypatch):
    pipe = io.BytesIO()
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(pipe, "cp1252", write_through=True))
    assert main(["run", "eigen-paper"]) == 0
    text = pipe.getvalue().decode("cp1252")
    assert text.startswith("lambda_1 = -2.5242") and "× 10^-1" in text and "?" not in text
