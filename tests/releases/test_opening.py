"""Whatever a release stored opens whole, with or without the plugins that made it."""

import dataclasses
import html
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import mcstudio
from mcstudio.core.answers import listed
from mcstudio.core.records import Record
from mcstudio.core.report import Report
from mcstudio.plugin_host import discovery, registry
from mcstudio.storage.checkpoint import Header, Summary, summary_of
from mcstudio.storage.migrations import FORMAT
from mcstudio.storage.stored_run import read_run
from mcstudio.study import fingerprint
from mcstudio.study.files import read_study
from mcstudio.workspace.documents import Document, read_document
from mcstudio.workspace.drafts import Drafts
from tests.toys import MEAN, contents

#: What a result is stored as. A field may be added, with a default. Any other change needs a new
#: format, and a step in `migrations`.
FIELDS_OF_FORMAT = {
    2: {
        "estimate": "name value low high stderr reference guaranteed trusted binding scale",
        "table": "name columns rows row_labels caption",
        "history": "names samples value low high",
        "plot": "title x_label y_label layers log_x log_y equal_aspect x_range y_range x_ticks y_ticks",
        "curve": "x y label colour dashed",
        "band": "x low high label colour",
        "scatter": "x y label colour size values",
        "steps": "edges heights label colour",
        "bars": "x heights label colour width low high",
        "image": "values extent label scale",
        "rule": "at label colour vertical",
        "matrix": "values row_labels column_labels notes",
        "data_table": "names columns row_labels notes faults",
        "provenance": "study versions estimator_title estimator_description sample_noun table_notes",
        "run_state": "state tally round batches samples round_samples seconds history checked excess "
        "before_cut",
        "history_point": "samples names values",
        Report: "status seed samples seconds estimates tables warnings notes plots history progress error",
        Header: "summary stop inputs state_versions input_files format",
        Summary: "title status saved samples seed samplers headline",
    }
}


@pytest.mark.parametrize("name", FIELDS_OF_FORMAT[FORMAT], ids=str)
def test_the_stored_fields_are_those_of_the_format(name):
    stored = FIELDS_OF_FORMAT[FORMAT][name].split()
    fields = {field.name: field for field in dataclasses.fields(Record.types.get(name, name))}
    assert fields.keys() >= set(stored)
    for added in fields.keys() - stored:
        assert {fields[added].default, fields[added].default_factory} != {dataclasses.MISSING}


@pytest.fixture
def no_plugins(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(discovery, "sources", list)
        yield registry.reload
    registry.reload()


def test_a_run_opens_and_exports_without_any_plugin(stored, no_plugins, command, tmp_path):
    (folder, expected), before = stored, contents(stored[0])
    no_plugins()
    run = read_run(folder)
    found = {**run.report.to_json(), "plots": [plot.title for plot in run.report.plots]}
    found["tables"] = {name: len(table["rows"]) for name, table in found["tables"].items()}
    assert expected["stored"].items() <= found.items()
    assert command("export", folder, "export").status == 0
    assert contents(folder) == before
    exported = contents(tmp_path / "export")
    assert all(exported[name] == before[name] for name in before if name.endswith(".csv"))
    shutil.rmtree(folder)
    study = read_study(tmp_path / "export" / "study.toml")
    assert fingerprint.matched(study, tmp_path / "export", run.header.inputs)[1] == []
    assert study["versions"]["mcstudio"] == expected["release"]


@pytest.mark.parametrize(
    "name", ["pca-side-file-interrupted", "linear-system-finished", "third-party-finished"]
)
def test_a_run_is_reported_without_any_plugin(release, name, no_plugins, command, tmp_path):
    no_plugins()
    folder = shutil.copytree(release / "runs" / name, tmp_path / "run")
    assert command("report", folder).status == 0
    page, report = (folder / "report.html").read_text("utf-8"), read_run(folder).report
    assert f"mcstudio {release.name}" in page
    assert page.count("<figure") == len(report.plots) > 0
    assert page.count("<a download") == len(list(folder.glob("study-*")))
    assert all(html.escape(name) in page for name in report.estimates)


def test_a_run_whose_study_file_was_edited_is_not_continued(release, command, tmp_path):
    folder = shutil.copytree(release / "runs" / "eigen-interrupted", tmp_path / "run")
    (folder / "study.toml").write_text((folder / "study.toml").read_text().replace("-1.25", "-1.5"))
    assert "changed since the checkpoint: parameters.matrix" in command("resume", folder).err


def test_studies_with_side_files_open_and_run(release):
    data = read_document(release / "studies" / "pca.toml").study["parameters"]["data"]
    assert (data.names, data.row_count) == (("width", "höhe", "mass"), 900)
    found = mcstudio.run(release / "studies" / "pca.toml").estimates["lambda_1"].value
    assert found == pytest.approx(np.linalg.eigvalsh(np.cov(data.columns))[-1])
    assert len(mcstudio.run(release / "studies" / "linear-system.toml").estimates) >= 51


def test_a_draft_comes_back(release, home):
    shutil.copytree(release / "drafts", home / "drafts")
    drafts = Drafts()
    eigen, statistic = (document.study for document in drafts.recover(pytest.fail))
    drafts.close([])
    matrix, table = eigen["parameters"]["matrix"], statistic["parameters"]["data"]
    assert (eigen["title"], statistic["seed"]) == ("Zwei Federn", "not yet")
    assert (matrix.values.tolist(), matrix.column_labels) == ([[2, 1], [1, 3]], ("a", "b"))
    np.testing.assert_equal(table.column("mass"), [1.5, np.nan, 2.5])


def test_edits_wait_for_a_missing_plugin_without_holding_back_the_others(add_plugin):
    Drafts().close([Document({"estimator": name}) for name in ("mean", "pi")])
    for expected in ("pi", "mean"):
        drafts = Drafts()
        assert [document.study["estimator"] for document in drafts.recover(print)] == [expected]
        drafts.close([])
        add_plugin("mean", MEAN)


def test_the_data_of_a_run_that_did_not_record_its_file_is_safe(release, command, tmp_path):
    folder = shutil.copytree(release / "runs" / "pca-finished", tmp_path / "run")
    data = read_run(folder).provenance.study["parameters"]["data"]
    text = "\n".join(",".join(map(str, row)) for row in (data.names, *zip(*data.columns, strict=True)))
    (tmp_path / "scores.csv").write_text(text)
    assert command("report", folder, "scores.csv").status == 2
    assert command("export", folder, ".", "--overwrite").status == 0
    assert (tmp_path / "scores.csv").read_text() == text


def test_an_integral_study_of_format_1_runs_the_design_that_it_ran_then(command):
    folder = Path(__file__).parent / "0.1.0" / "runs" / "integral-finished"
    assert read_study(folder / "study.toml")["samplers"]["design"] == "random"
    assert "design sobol" in mcstudio.run(folder / "study.toml").notes[0]
    for source in (folder, folder / "study.toml"):
        for design, setting in (("sobol", []), ("random", ["--set", "samplers.design=random"])):
            assert (
                f"design {design}" in json.loads(command("run", source, "--json", *setting).out)["notes"][0]
            )


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("model-families-sobol-interrupted", "Y = 9.5 ± 2.8 (95%)"),
        ("model-finished", "fail: 4% of the time"),
        ("statistic-finished", "mean(x): 2.8 to 5.5 (95% confidence)"),
        ("statistic-population-interrupted", " (95%"),
        ("density-finished", "x: mean −1.0, standard deviation 4.7"),
    ],
)
def test_an_early_run_does_not_lead_with_the_simulations_error(name, words, no_plugins):
    no_plugins()
    folder = Path(__file__).parent / "0.1.0" / "runs" / name
    assert words in summary_of(folder).headline == listed(read_run(folder).report)


def test_an_early_runs_figures_and_plots_belong_to_their_output():
    report = read_run(Path(__file__).parent / "0.1.0/runs/model-families-interrupted").report
    assert {each.output for each in (*report.answers, *report.estimates.values(), *report.plots)} == {"Y"}


def test_an_early_run_takes_no_coverage_from_an_edited_study(tmp_path):
    folder = shutil.copytree(
        Path(__file__).parent / "0.1.0/runs/model-families-interrupted", tmp_path / "run"
    )
    study = folder / "study.toml"
    study.write_text(study.read_text().replace("coverage = 0.95", "coverage = 0.5"))
    assert "standard deviation" in summary_of(folder).headline
