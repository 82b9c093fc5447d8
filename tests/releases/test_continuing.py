"""A component whose state version is that of a release gives that release's numbers."""

import json

import numpy as np
import pytest

import mcstudio
from mcstudio.plugin_host import registry
from mcstudio.storage.stored_run import read_run
from tests.toys import contents

#: Allows for the last bits of another processor or library.
ROUNDING = {"rel": 1e-7, "abs": 1e-12}


def values(result):
    return {estimate["name"]: estimate["value"] for estimate in result["estimates"]}


def test_a_run_goes_on_to_the_numbers_of_its_release_or_else_reruns(stored, command):
    folder, expected = stored
    versions = read_run(folder).header.state_versions
    if versions != {key: registry.current().state_version(key) for key in versions}:
        before = contents(folder)
        assert "has changed since the run" in command("resume", folder).err
        again = json.loads(command("run", folder, "--json").out)
        assert (again["status"], again["seed"]) == ("finished", 7)
        assert values(again).keys() == values(expected["stored"]).keys()
        assert contents(folder) == before
        return
    total = ["--samples", str(expected["stop"])] if expected["stop"] else []
    outcome = command("resume", folder, "--json", *total)
    assert outcome.status == 0, outcome.err
    continued = json.loads(outcome.out)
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
