"""A component whose state version is that of a release gives that release's numbers."""

import json

import numpy as np
import pytest

import mcstudio
from mcstudio.cli.main import main
from mcstudio.plugin_host import registry
from mcstudio.study.files import read_study

#: Allows for the last bits of another processor or library.
ROUNDING = {"rel": 1e-7, "abs": 1e-12}


def values(result):
    return {estimate["name"]: estimate["value"] for estimate in result["estimates"]}


def test_a_run_goes_on_to_the_numbers_of_its_release(stored, capsys):
    folder, expected = stored
    study = read_study(folder / "study.toml")
    if registry.current().estimator(study["estimator"]).state_version not in (None, 1):
        pytest.skip("changed")
    total = ["--samples", str(expected["stop"])] if expected["stop"] else []
    assert main(["resume", str(folder), "--json", *total]) == 0
    continued = json.loads(capsys.readouterr().out)
    assert continued["samples"] == expected["continued"]["samples"]
    assert values(continued) == pytest.approx(values(expected["continued"]), **ROUNDING)
    assert values(mcstudio.run(folder / "study.toml").to_json()) == pytest.approx(
        values(continued), **ROUNDING
    )


def test_a_sampler_draws_the_values_of_its_release(drawn):
    _, name, expected = drawn
    assert mcstudio.sampler(name, seed=7).draw(*np.shape(expected)) == pytest.approx(
        np.array(expected), **ROUNDING
    )
