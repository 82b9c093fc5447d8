import json
from pathlib import Path

import pytest

from mcstudio.cli.main import main

EIGEN = ["compare", "eigen-compare-paper", "--repeats", "3"]


def test_check_exits_with_1_and_says_why(capsys):
    assert main(["check", "sphere/spherical-published"]) == 1
    assert "FAIL  Isotropy" in capsys.readouterr().out


def test_check_prints_json(capsys):
    assert main(["check", "antithetic", "--using", "uniform=pcg64", "--seed", "7", "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert (report["sampler"], report["seed"], report["passed"]) == ("design/antithetic", 7, True)


def test_compare_crosses_the_values_given_in_place_of_the_studys(capsys):
    vary = ["--vary", "samplers.normal=clt,inverse", "--vary", "parameters.matrix=[[1]],[[2, 0], [0, 3]]"]
    assert main([*EIGEN, *vary, "--json"]) == 0
    rows = json.loads(capsys.readouterr().out)["rows"]
    assert [(row["samplers.normal"], row["truth"]) for row in rows] == [
        ("clt", 1), ("clt", 2), ("inverse", 1), ("inverse", 2), ("clt", 3), ("inverse", 3),
    ]  # fmt: skip


def test_compare_prints_a_table_and_does_not_overwrite_unasked(tmp_path, capsys):
    arguments = [*EIGEN, "--out", str(tmp_path)]
    assert main(arguments) == 0
    assert "-2.58369" in capsys.readouterr().out
    before = (tmp_path / "comparison.csv").read_bytes()
    assert main([*arguments, "--seed", "1"]) == 2
    assert (tmp_path / "comparison.csv").read_bytes() == before
    assert main([*arguments, "--seed", "1", "--overwrite"]) == 0
    assert (tmp_path / "comparison.csv").read_bytes() != before


@pytest.mark.parametrize(("fault", "status"), [("KeyboardInterrupt", 130), ("ValueError", 1)])
def test_compare_prints_what_it_has_after_ctrl_c_or_a_failure(add_plugin, capsys, fault, status):
    add_plugin(
        "faulty",
        f"""
        from mcstudio import api

        class Faulty(api.NormalSampler):
            name = description = "faulty"

            def draw(self, count):
                raise {fault}

        @api.hookimpl
        def mcstudio_samplers():
            return [Faulty]
        """,
    )
    assert main([*EIGEN, "--vary", "samplers.normal=clt,faulty", "--workers", "1"]) == status
    assert ["λ₃", "clt"] in [line.split()[:2] for line in capsys.readouterr().out.splitlines()]


@pytest.mark.parametrize(
    "arguments",
    [
        ["check", "normal/nothing"],
        ["check", "normal/clt", "--set", "terms"],
        ["check", "normal/clt", "--seconds", "nan"],
        [*EIGEN, "--vary", "samplers.normal"],
        [*EIGEN, "--vary", "samplers.normal="],
        [*EIGEN, "--vary", "samplers=clt"],
        [*EIGEN, "--repeats", "0"],
    ],
)
def test_bad_input_exits_with_2_and_prints_no_result(arguments, capsys):
    assert main(arguments) == 2
    out, err = capsys.readouterr()
    assert out == ""
    assert err.startswith("Error: ")


def test_a_varied_path_is_relative_to_where_it_was_typed(command):
    Path("studies").mkdir()
    Path("studies/s.toml").write_text('estimator = "statistic"\n')
    Path("studies/d.csv").write_text("x\n1\n1\n")
    Path("d.csv").write_text("x\n777\n777\n")
    arguments = "--vary", "parameters.data=d.csv", "--repeats", 2, "--samples", 10
    assert "777" in command("compare", "studies/s.toml", *arguments).out
