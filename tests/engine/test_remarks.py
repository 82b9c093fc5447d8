"""What the engine itself says of a run: a missed tolerance, and samplers that were not used."""

import json

import pytest

import mcstudio
from mcstudio.comparison import compare
from mcstudio.storage.checkpoint import summary_of
from mcstudio.study.files import read_study, write_study
from tests.toys import MEAN

MODEL = {
    "estimator": "model",
    "seed": 1,
    "stop": {"samples": 4096},
    "parameters": {"formulas": "Y = 2*X", "inputs": {"X": "normal(0, 1)"}},
}


@pytest.mark.parametrize(
    ("stop", "words"),
    [
        ({"tolerance": 1e-9, "seconds": 0.05}, "time limit of 0.05 s"),
        ({"tolerance": 0.0098, "samples": 10_000}, "count of 10,000 first. The interval of mean is 2 times"),
        ({"relative_tolerance": 1e-9, "samples": 100}, "count of 100"),
    ],
)
def test_a_run_that_ends_short_of_its_tolerance_says_so(add_plugin, stop, words):
    add_plugin("mean", MEAN)
    (warning,) = mcstudio.run({"estimator": "mean", "stop": stop}).warnings
    assert warning.startswith("The tolerance was not met")
    assert words in warning
    assert "tolerance was not met" in compare({"estimator": "mean", "stop": stop}, repeats=2).warnings[-1]


@pytest.mark.parametrize(
    "stop", [{"samples": 100}, {"tolerance": 0.1, "samples": 10_000}, {"tolerance": 0.1}]
)
def test_a_run_that_meets_its_rule_has_no_warning(add_plugin, stop):
    add_plugin("mean", MEAN)
    assert not mcstudio.run({"estimator": "mean", "stop": stop}).warnings


def test_the_warning_follows_the_rule_when_a_run_goes_on(command):
    def warnings(*arguments):
        return json.loads(command(*arguments, "--json").out)["warnings"]

    assert (
        "not met" in warnings("run", "pi", "--samples", 1000, "--set", "stop.tolerance=1e-4", "--out", "r")[0]
    )
    assert len(warnings("resume", "r")) == 1
    assert warnings("resume", "r", "--samples", 1000) == []


@pytest.mark.parametrize(("design", "used"), [("sobol", False), ("random", True)])
def test_a_sampler_is_warned_of_only_if_it_was_drawn_from(design, used, command, tmp_path):
    write_study(tmp_path / "s.toml", {**MODEL, "samplers": {"design": design, "normal": "clt"}})
    result = json.loads(command("run", "s.toml", "--json", "--out", "r").out)
    assert ("normal/clt is approximate" in " ".join(result["warnings"])) == used
    assert ("normal/clt was not used" in " ".join(result["notes"])) != used
    assert ("clt" in summary_of(tmp_path / "r").samplers) == used
    assert (read_study(tmp_path / "r" / "study.toml")["versions"]["normal/clt"] == "not used") != used
    assert command("report", "r").status == 0
    assert ("clt (not used)" in (tmp_path / "r" / "report.html").read_text("utf-8")) != used


def test_a_sampler_that_an_estimator_did_not_declare_is_still_warned_of(add_plugin):
    add_plugin("mean", MEAN.replace('return ("normal",)', 'return ("uniform",)'))
    study = {
        "estimator": "mean",
        "stop": {"samples": 50},
        "samplers": {"normal": "clt", "sphere": "rejection"},
    }
    report = mcstudio.run(study)
    assert "normal/clt is approximate" in report.warnings[0]
    assert report.notes == ("The sampler sphere/rejection was not used: this run drew nothing from it.",)


def test_comparing_samplers_that_no_run_draws_from_is_called_pointless():
    result = compare({**MODEL, "samplers": {"design": "sobol"}}, {"samplers.normal": ["clt", "inverse"]}, 2)
    assert "draws from no normal sampler" in " ".join(result.warnings)
