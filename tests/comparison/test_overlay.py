from pathlib import Path

import numpy as np
import pytest

from mcstudio.comparison.overlay import Overlay
from mcstudio.workspace.documents import Document
from mcstudio.workspace.runs import ActiveRun, RunOptions, new_result

RELEASED = next(Path(__file__).parents[1].glob("releases/*/runs"))


def stored(study):
    run = ActiveRun(new_result(Document({"stop": {"samples": 4096}, **study})), RunOptions(live=True))
    run.wait()
    return run.result().folder


def model(gap="normal(mean=2, sd=0.1)", formulas="play = gap - 1\narea = gap^2", seed=1, **others):
    parameters = {"formulas": formulas, "inputs": {"gap": gap}}
    return {"estimator": "model", "seed": seed, "parameters": parameters, **others}


def eigen(**parameters):
    return {
        "estimator": "eigen",
        "parameters": {"method": "sequential", "matrix": [[2, 1], [1, 3]], **parameters},
    }


@pytest.mark.parametrize(
    ("studies", "legend"),
    [
        ([model(), model("normal(mean=2, sd=0.2)", seed=2)], ["gap sd 0.1", "gap sd 0.2"]),
        ([model("uniform(1, 3)"), model("2")], ["gap uniform(1, 3)", "gap 2"]),
        ([model(), model(samplers={"design": "sobol"})], ["random", "sobol"]),
        ([model(seed=7), model(seed=8), model(seed=8)], ["seed 7", "seed 8 (1)", "seed 8 (2)"]),
        ([model(seed=7), model(seed=8, samplers={"sphere": "rejection"})], ["seed 7", "seed 8"]),
        ([model(), model(stop={"samples": 10_000})], ["samples 4096", "samples 10,000"]),
        (
            [model(), model(formulas="play = gap\narea = gap^2")],
            ["formulas play = gap - 1", "formulas play = gap"],
        ),
        ([eigen(), eigen(matrix=[[2, 1], [1, 4]])], ["matrix no. 1", "matrix no. 2"]),
    ],
)
def test_the_legend_says_what_differs(studies, legend):
    overlay = Overlay.of([stored(study) for study in studies])
    for plot in overlay.plots(next(iter(overlay.choices()))):
        assert [layer.label for layer in plot.layers if layer.label not in ("", "reference")] == legend


def moments(outline):
    x, heights = outline.x[1:-1].reshape(-1, 2), outline.y[1:-1:2]
    shares, middles = heights * (x[:, 1] - x[:, 0]), x.mean(axis=1)
    mean = np.average(middles, weights=shares)
    return shares.sum(), mean, np.sqrt(np.average((middles - mean) ** 2, weights=shares))


@pytest.mark.parametrize("far", [0, 5e7])
def test_outlines_share_one_axis_whatever_offset_each_run_chose(far):
    cases = [(far + 2, 0.1), (far + 9, 0.2)]
    overlay = Overlay.of([stored(model(f"normal(mean={mean}, sd={sd})")) for mean, sd in cases])
    play, area, *_ = overlay.choices()
    assert overlay.plots(area)[0].title == "Distribution of area"
    plot = overlay.plots(play)[0]
    assert plot.x_label == "play"
    for outline, (mean, sd) in zip(plot.layers, cases, strict=True):
        # Four standard errors of the mean of 4,096 values.
        assert moments(outline) == (
            pytest.approx(1, abs=0.01),
            pytest.approx(mean - 1, abs=sd / 16, rel=0),
            pytest.approx(sd, abs=sd / 16),
        )


def test_every_run_of_an_earlier_release_is_overlaid_beside_one_that_is_damaged(tmp_path):
    (tmp_path / "checkpoint.zip").write_text("?")
    for folder in RELEASED.iterdir():
        overlay = Overlay.of([tmp_path, folder])
        titles = [plot.title for plot in overlay.plots(next(iter(overlay.choices())))]
        assert "Convergence" in titles
        is_yes_or_no = "fail.mean" in overlay.choices()
        has_one = folder.name.startswith(("model", "statistic", "density")) and not is_yes_or_no
        assert titles[0].startswith("Distribution") == has_one, folder.name


def test_an_overlay_says_what_its_histograms_leave_out():
    overlay = Overlay.of([stored(model(formulas=f"y = gap + {loss} * (gap > 2.25)")) for loss in (0, 1000)])
    note = overlay.plots("y.mean")[0].note
    assert note.startswith("Not shown of a run: up to 0.") and note.endswith("to the right, as far as 1,002.")
