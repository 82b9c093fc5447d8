import subprocess
import sys

import pytest

import mcstudio
from mcstudio.plugin_host import registry
from mcstudio.study.job import prepare
from tests.toys import MEAN


@pytest.mark.parametrize(
    ("study", "field", "words"),
    [
        ({"estimater": "pi"}, "estimater", "Did you mean 'estimator'?"),
        ({}, "estimator", "A value is needed"),
        ({"estimator": "eigne"}, "estimator", "Did you mean 'eigen'?"),
        ({"estimator": "pi", "stop": {"sample": 5}}, "stop.sample", "Did you mean 'samples'?"),
        ({"estimator": "pi", "stop": {"samples": 0}}, "stop.samples", "greater than or equal to 1"),
        ({"estimator": "pi", "stop": {"samples": 2.5}}, "stop.samples", "whole number"),
        ({"estimator": "pi", "stop": {"tolerance": float("nan")}}, "stop.tolerance", "finite"),
        ({"estimator": "pi", "seed": -1}, "seed", "greater than or equal to 0"),
        ({"estimator": "pi", "samplers": {"normal": "boxmuller"}}, "samplers.normal", "'box-muller'"),
        ({"estimator": "pi", "samplers": {"norml": "clt"}}, "samplers", "Did you mean 'normal'?"),
        ({"estimator": "pi", "format": 99, "novelty": 1}, "format", "newer MC Studio"),
        (
            {"estimator": "eigen", "parameters": {"matrx": [[1]]}},
            "parameters.matrx",
            "Did you mean 'matrix'?",
        ),
        ({"estimator": "eigen", "parameters": {"matrix": [[1, 2], [3, 4]]}}, "parameters.matrix", "row 1"),
    ],
)
def test_bad_input_names_its_field_and_cause(study, field, words):
    with pytest.raises(mcstudio.InputError) as caught:
        prepare(study)
    assert caught.value.field == field
    assert words in caught.value.message


@pytest.mark.parametrize("typed", [1e6, "1e6", "1,000,000", "1 000 000", "1_000_000"])
def test_a_count_may_be_typed_in_the_usual_ways(typed):
    assert prepare({"estimator": "pi", "stop": {"samples": typed}}).stop.samples == 10**6


def test_an_approximate_sampler_is_a_warning_only_where_it_is_used():
    samplers = {"samplers": {"normal": "clt"}, "stop": {"samples": 1000}}
    eigen = mcstudio.run({"estimator": "eigen", "parameters": {"matrix": [[2, 1], [1, 2]]}, **samplers})
    assert any("normal/clt is approximate" in warning for warning in eigen.warnings)
    assert mcstudio.run({"estimator": "pi", **samplers}).warnings == ()


def test_samplers_from_python_have_the_documented_shapes():
    assert mcstudio.sampler("normal/box-muller", seed=1).draw(1000).shape == (1000,)
    assert mcstudio.sampler("sphere/rejection", seed=1).draw(1000, 3).shape == (1000, 3)


def test_loading_every_plugin_imports_nothing_heavy():
    code = (
        "import sys, mcstudio.workspace.scripting, mcstudio.plugin_host.registry as r; r.current();"
        "print(sorted({'PySide6', 'numba', 'scipy.special', 'matplotlib', 'polars'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_a_triangle_is_mirrored_only_where_the_matrix_must_be_symmetric(tmp_path):
    (tmp_path / "lower.txt").write_text("4\n1 5\n1 1 6\n")
    job = prepare({"estimator": "eigen", "parameters": {"matrix": "lower.txt"}}, tmp_path)
    assert job.estimator.parameters.matrix.values[0, 2] == 1
    with pytest.raises(mcstudio.InputError, match="row 1, column 2 could be zero or its mirror image"):
        prepare(
            {"estimator": "linear-system", "parameters": {"matrix": "lower.txt", "vector": [1, 2, 3]}},
            tmp_path,
        )


def test_an_estimator_s_own_default_sampler_gives_way_to_the_study_and_to_being_switched_off(add_plugin):
    preference = (
        "    @classmethod\n    def default_samplers(cls, values):\n        return {'normal': 'inverse'}\n"
    )
    add_plugin("mean", MEAN.replace("    @classmethod\n", f"{preference}\n    @classmethod\n"))

    def recorded(**study):
        return prepare({"estimator": "mean", **study}).study()["samplers"]["normal"]

    assert recorded() == "inverse"
    assert recorded(samplers={"normal": "ziggurat"}) == "ziggurat"
    registry.set_enabled("normal-inverse", False)
    registry.reload()
    assert recorded() == "ziggurat"
