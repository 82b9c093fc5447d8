import csv
import json
import threading
from statistics import NormalDist

import numpy as np
import pytest

import mcstudio
from mcstudio.cli.main import main
from mcstudio.core.plots import Band
from mcstudio.study.files import write_study
from mcstudio.study.job import prepare
from mcstudio.study.keys import typed_values, with_settings
from mcstudio.what_if.offers import numbers_in, valid_ends
from mcstudio.workspace.documents import Document, OpenStudy, read_document

SD = "parameters.inputs.gap.sd"


def model(gap="normal(1, 0.2)", formulas="Y = 2*gap", **more):
    parameters = {"formulas": formulas, "inputs": {"gap": gap}, **more}
    return {"estimator": "model", "seed": 5, "stop": {"samples": 20_000}, "parameters": parameters}


@pytest.mark.parametrize(
    ("given", "key", "value", "expected"),
    [
        ("normal(1, 0.2)", "sd", 0.5, "normal(mean=1, sd=0.5)"),
        ("normal(sd=max(1, 2), mean=b)", "sd", 3, "normal(sd=3, mean=b)"),
        ("normal(5 mm, 20 um)", "sd", 30, "normal(mean=5 mm, sd=30 um)"),
        ("normal(5 mm, 20 um)", "sd", "1 mm", "normal(mean=5 mm, sd=1 mm)"),
        ("normal(1e-6 1/K, 2 * 3)", "mean", 2e-6, "normal(mean=2e-06 1/K, sd=2 * 3)"),
        ("risk(0.1, uniform(1, 2))", "impact.high", 5, "risk(p=0.1, impact=uniform(low=1, high=5))"),
        ("normal($20k, 2*m)", "mean", 5, "normal(mean=5 $, sd=2*m)"),
        ("normal(1, 2 mm + b)", "sd", 5, "normal(mean=1, sd=5)"),
        ("normal(5 mm, 20 um)", "", 6, "6 mm"),
        ("truncate(normal(0, 1), low=0)", "sd", 2, "truncate(normal(mean=0, sd=2), low=0)"),
        ("truncate(normal(0, 1), low=0)", "high", 2, "truncate(normal(0, 1), low=0, high=2)"),
        ("truncate(uniform(0, 9), low=1)", "distribution.low", 2, "truncate(uniform(low=2, high=9), low=1)"),
        (
            {"distribution": "normal(0, 1)", "df": 4},
            "sd",
            2,
            {"distribution": "normal(mean=0, sd=2)", "df": 4},
        ),
        ({"distribution": "normal(0, 1)"}, "df", 9, {"distribution": "normal(0, 1)", "df": 9}),
        ({"readings": [1, 2], "unit": "nm"}, "", 3, {"distribution": "3", "unit": "nm"}),
    ],
)
@pytest.mark.parametrize("name", ["gap", "Misc. steel v1.2"])
def test_a_key_reaches_an_argument(name, given, key, value, expected):
    study = {"estimator": "model", "parameters": {"inputs": {"Misc": "1", name: given}}}
    changed = with_settings(study, {f"parameters.inputs.{name}.{key}".rstrip("."): value})
    assert changed["parameters"]["inputs"] == {"Misc": "1", name: expected}


def test_a_range_has_the_values_that_a_person_would_type():
    assert typed_values("0.1..0.4:4, 7, -1..1:3") == [0.1, 0.2, 0.3, 0.4, 7, -1, 0, 1]
    with pytest.raises(mcstudio.InputError, match="from 2 to"):
        typed_values("0..1:1")


def test_each_row_is_a_plain_run_and_the_band_is_the_outputs_spread():
    result = mcstudio.sweep(model(), {SD: np.array([0.1, 0.4])})
    plain = mcstudio.run(model("normal(1, 0.4)"), workers=1).estimates
    rows = {r["estimate"]: (r["value"], r["low"], r["high"]) for r in result.rows if r[SD] == 0.4}
    assert rows == {name: (each.value, each.low, each.high) for name, each in plain.items()}
    (band,) = (layer for layer in result.plots[0].layers if isinstance(layer, Band))
    # The quantile's standard error is 0.8 × 2.67 / √20,000 = 0.015.
    assert band.high == pytest.approx([NormalDist(2, sd).inv_cdf(0.975) for sd in (0.2, 0.8)], abs=0.06)
    assert "mean of Y stays near" in result.finding
    assert "width of its 95% interval rises" in result.finding


def test_a_row_of_a_table_file_is_reached(tmp_path):
    (tmp_path / "items.csv").write_text("Item,Low,Most likely,High\nSteel frame,1,2,3\nRoof,4,5,6\n")
    study, key = model(formulas="Y = sum(inputs)", inputs="items.csv"), "parameters.inputs.Steel frame.high"
    result = mcstudio.sweep(study, {key: [3, 9]}, folder=tmp_path)
    # A PERT mean is (low + 4 mode + high)/6. The standard error is below 0.01.
    assert [r["value"] for r in result.rows if r["estimate"] == "Y.mean"] == pytest.approx([7, 8], abs=0.04)
    result.export(tmp_path / "out")
    assert mcstudio.sweep(tmp_path / "out" / "study.toml").rows == result.rows


def test_an_input_is_held_fixed_in_its_unit_without_its_correlations():
    inputs = {"a": "normal(5 mm, 20 um)", "b": "normal(0 mm, 1 um)"}
    study = model(formulas="Y = a + b", inputs=inputs, correlations=[["a", "b", 0.5]])
    result = mcstudio.sweep(study, {"parameters.inputs.a": [4, 6]})
    assert result.plots[0].x_label == "a (mm)"
    assert [r["value"] for r in result.rows if r["estimate"] == "Y.mean"] == pytest.approx([4, 6], abs=3e-5)


def test_the_finding_sees_a_peak():
    result = mcstudio.sweep(model(formulas="Y = -gap^2"), {"parameters.inputs.gap": [-2, 0, 1]})
    assert "ranges from −4 at −2 to 0 at 0" in result.finding


@pytest.mark.parametrize(
    ("key", "value", "words"),
    [
        (SD, -1, "0 or more"),
        (SD + "d", 1, "It has mean, sd"),
        ("parameters.inputs.gapp.sd", 1, "no input 'gapp'"),
    ],
)
def test_every_value_is_checked_before_any_run(key, value, words):
    with pytest.raises(mcstudio.InputError, match=words):
        mcstudio.sweep(model(), {key: [1, value]}, progress=lambda _: pytest.fail("It ran."))


def test_a_failure_or_a_stop_keeps_the_other_runs():
    study, key = model(formulas="Y = sqrt(gap)"), "parameters.inputs.gap.mean"
    failed = mcstudio.sweep(study, {key: [9, -9, 16]})
    assert (failed.status, {row[key] for row in failed.rows}) == ("failed", {9, 16})
    assert "gap mean −9" in failed.errors[0]
    stop = threading.Event()
    stopped = mcstudio.sweep(study, {key: [9, 16]}, progress=lambda _: stop.set(), cancelled=stop)
    assert (stopped.status, {row[key] for row in stopped.rows}) == ("stopped", {9})


def test_the_command_crosses_keys_and_its_folder_runs_again(tmp_path, capsys):
    vary = ["--vary", "stop.samples=1000..2000:2", "--vary", "samplers.uniform=pcg64,sfc64"]
    (tmp_path / "π-against-samples.png").write_text("mine")
    assert main(["sweep", "pi", *vary, "--json", "--out", str(tmp_path)]) == 0
    first = json.loads(capsys.readouterr().out)["rows"]
    assert len(first) == 4
    assert {"stop.samples", "samplers.uniform", "estimate", "value", "low", "high"} < first[0].keys()
    assert mcstudio.sweep(tmp_path / "study.toml").rows == first
    assert sorted(path.read_bytes()[:4] for path in tmp_path.glob("*.png")) == [b"mine", b"\x89PNG"]


def test_scenarios_are_overlaid_and_their_names_stay_text(tmp_path):
    study = {**model(), "scenarios": {"Base": {}, "=Wide": {SD: 0.4}}}
    result = mcstudio.sweep(study)
    assert [layer.label for layer in result.plots[0].layers] == ["Base", "=Wide"]
    result.export(tmp_path)
    rows = list(csv.DictReader((tmp_path / "sweep.csv").read_text().splitlines()))
    found = next(row for row in rows if (row["scenario"], row["estimate"]) == ("'=Wide", "Y.sd"))
    assert float(found["value"]) == mcstudio.run(model("normal(1, 0.4)")).estimates["Y.sd"].value
    assert mcstudio.sweep(tmp_path / "study.toml").rows == result.rows


def test_no_edit_of_the_study_changes_a_scenario(tmp_path):
    study = OpenStudy(
        Document({**model("5"), "scenarios": {"Base": {}, "Odd": {"parameters.inputs.x.sd": 1}}})
    )
    for edited in (
        model({"distribution": "normal(0, 1)", "unit": "mm"}, percentiles=[10]),
        model(formulas="Y = b", inputs={"b": "2"}),
    ):
        study.edit({"parameters": edited["parameters"]})
        write_study(tmp_path / "a.toml", study.document().study)
        study = OpenStudy(read_document(tmp_path / "a.toml"))
        assert study.scenarios["Base"].settings["parameters"] == model("5")["parameters"]
    assert study.scenarios["Odd"].settings == {"parameters.inputs.x.sd": 1}


@pytest.mark.parametrize(
    "gap", ["triangular(0, 0.1, 5)", "binomial(n=5, p=0.9)", "truncate(normal(0, 1), low=0)"]
)
def test_the_ranges_that_are_offered_can_be_run(gap):
    for number in numbers_in(model(gap)):
        values = number.values(*number.ends(), 3)
        assert len(values) == 3
        for value in values:
            prepare(with_settings(model(gap), {number.key: value}))


def test_a_range_is_drawn_in_to_keep_a_queue_stable(tmp_path):
    parameters = {"interarrival": "exponential(mean=1)", "service_rate": 1.1}
    study = {"estimator": "queue-root", "parameters": parameters}
    low, high = valid_ends(study, tmp_path, numbers_in(study)[0])
    assert 1 / 1.1 < low < 1 < high
