"""Stores what a user of this release would have, for every later release to open.

At each release: python tests/releases/make_fixtures.py tests/releases/VERSION
"""

import collections
import itertools
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np

import mcstudio
from mcstudio.api import Stop
from mcstudio.cli.main import main
from mcstudio.core import home
from mcstudio.engine.loop import Loop
from mcstudio.engine.state import report_at
from mcstudio.engine.workers import Threads
from mcstudio.files.tables import parse_matrix, parse_table
from mcstudio.formula import FAMILIES
from mcstudio.plugin_host import registry
from mcstudio.storage import store
from mcstudio.storage.output_folder import OutputFolder
from mcstudio.storage.provenance import Provenance
from mcstudio.storage.run_writer import RunWriter
from mcstudio.study import examples
from mcstudio.study.files import read_study, write_study
from mcstudio.study.job import prepare
from mcstudio.study.migrations import FORMAT
from mcstudio.study.settings import with_setting
from mcstudio.workspace.documents import Document
from mcstudio.workspace.drafts import Drafts

PLUGIN = Path(__file__).with_name("third_party.py")
ROWS = np.random.default_rng(1).normal(size=(900, 3)).round(2) @ [[1, 0.5, 0], [0, 1, 0.25], [0, 0, 1]]
MATRIX = np.random.default_rng(2).integers(-2, 3, size=(51, 51)) / 400
TABLE = {"values": ROWS, "labels": ["width", "höhe", "mass"]}
LARGE_SYSTEM = {"matrix": MATRIX + np.eye(51), "vector": np.ones(51)}
DATA_MODEL = {
    "formulas": "Y = X * k",
    "inputs": {"X": {"data": TABLE, "column": "mass"}, "k": "uniform(1, 2)"},
}
FAMILY_MODEL = {
    "formulas": "Y = " + " + ".join(f"atan(X{at})" for at in range(len(FAMILIES))),
    "inputs": {f"X{at}": family.example() for at, family in enumerate(FAMILIES.values())},
}

#: An example or an estimator, its sample count, and what is changed. Each estimator's first is also finished.
RUNS = {
    "pi": ("pi", 300, {}),
    "pi-sobol": ("pi-sobol", 512, {}),
    "pi-halton-mt19937": ("pi", 512, {"samplers.design": "halton", "samplers.uniform": "mt19937"}),
    "eigen": ("eigen-paper", None, {}),
    "eigen-published": ("eigen-published", 200, {}),
    "eigen-butcher": ("eigen-published", 200, {"samplers": {"normal": "butcher-2", "sphere": "spherical"}}),
    "integral": ("integral", 2048, {"parameters": {"formula": "exp(-x^2)", "bounds": {"x": [0, "inf"]}}}),
    "integral-vegas": ("integral-peak", None, {}),
    "model": ("model-beam-failure", 400, {}),
    "model-correlated": ("model-comparison-loss", 512, {"samplers.design": "latin-hypercube"}),
    "model-sensitivity": ("model-ishigami", 400, {}),
    "model-families": ("model", 400, {"parameters": FAMILY_MODEL}),
    "model-families-sobol": ("model", 512, {"parameters": FAMILY_MODEL, "samplers.design": "sobol"}),
    "model-side-file": ("model", 400, {"parameters": DATA_MODEL}),
    "statistic": ("statistic-bootstrap", 400, {}),
    "statistic-population": ("statistic-central-limit", 400, {}),
    "density": ("density-two-modes", 20_000, {}),
    "density-rejection": ("density-rejection", 1000, {}),
    "optimise": ("optimise-can", 4000, {}),
    "optimise-annealing": ("optimise-can", 4000, {"parameters.method": "annealing"}),
    "pca": ("pca-line", 200, {}),
    "pca-side-file": ("pca", 200, {"parameters": {"data": TABLE}}),
    "linear-system": ("linear-system", 400, {"parameters": LARGE_SYSTEM}),
    "linear-system-ergodic": ("linear-system-walks", 400, {"parameters.method": "ergodic"}),
    "linear-system-jackson": ("linear-system-workshop", 4000, {"parameters.method": "jackson"}),
    "queue-root": ("queue-root-regular", 2000, {}),
    "queue-root-time-average": ("queue-root-regular", 2000, {"parameters.method": "time-average"}),
    "spectrum": ("spectrum", 160, {"parameters.matrix": LARGE_SYSTEM["matrix"] @ LARGE_SYSTEM["matrix"].T}),
    "spectrum-sparse": ("spectrum-log-determinant", 64, {}),
    "third-party": ("third-party", 400, {}),
}


def study_of(source, samples, changes):
    paths = examples.paths()
    study = {**(read_study(paths[source]) if source in paths else {"estimator": source}), "seed": 7}
    for key, value in {**changes, "stop": {"samples": samples} if samples else {}}.items():
        study = with_setting(study, key, value)
    return study


def figures(report):
    return {key: report.to_json()[key] for key in ("status", "samples", "estimates", "tables", "warnings")}


def store_finished(job, folder):
    study = Path(tempfile.mkdtemp()) / "study.toml"
    write_study(study, job.study())
    assert main(["run", str(study), "--out", str(folder)]) == 0


def store_interrupted(job, folder):
    """As a crash leaves it, two thirds of the way through its batches."""
    count = sum(1 for _ in Loop(job, Threads(1)))
    [state] = collections.deque(itertools.islice(Loop(job, Threads(1)), max(2 * count // 3, 1)), maxlen=1)
    with OutputFolder(folder) as held:
        RunWriter(job, Provenance.of(job), (), held).save(state, report_at(job, state, "running", plots=True))


def store_runs(root):
    expected = {}
    for name, described in RUNS.items():
        job = prepare(study_of(*described))
        folder = root / f"{name}-interrupted"
        store_interrupted(job, folder)
        expected[folder.name] = {"stop": job.stop.samples, "continued": mcstudio.run(job.study())}
        if name == job.estimator.name:
            folder = root / f"{name}-finished"
            store_finished(job, folder)
            stop = Stop(samples=2 * store.report_of(folder).samples)
            expected[folder.name] = {
                "stop": stop.samples,
                "continued": mcstudio.run(job.replace(stop=stop).study()),
            }
    for name, entry in expected.items():
        stored = store.report_of(root / name)
        entry["stored"] = {**figures(stored), "plots": [plot.title for plot in stored.plots]}
        entry["stored"]["tables"] = {key: len(table.rows) for key, table in stored.tables.items()}
        entry["continued"] = {key: figures(entry["continued"])[key] for key in ("samples", "estimates")}
    return expected


def first_draws():
    shapes = {"uniform": (4,), "normal": (4,), "sphere": (2, 3), "design": (2, 3)}
    return {
        f"{kind}/{name}": mcstudio.sampler(f"{kind}/{name}", seed=7).draw(*shape).tolist()
        for kind, shape in shapes.items()
        for name in registry.current().names(kind)
        if registry.current().owner(f"{kind}/{name}").source.built_in
    }


def store_studies(folder):
    for estimator, parameters in (("pca", {"data": TABLE}), ("linear-system", LARGE_SYSTEM)):
        job = prepare({"estimator": estimator, "seed": 7, "stop": {"samples": 200}, "parameters": parameters})
        write_study(folder / f"{estimator}.toml", job.study())


def store_draft(path):
    matrix, table = parse_matrix("a,b\n2,1\n1,3"), parse_table("name,mass\nx,1.5\ny,\nz,2.5")
    studies = [
        {"format": FORMAT, "estimator": "eigen", "title": "Zwei Federn", "parameters": {"matrix": matrix}},
        {"format": FORMAT, "estimator": "statistic", "seed": "not yet", "parameters": {"data": table}},
    ]
    documents = [Document(study, Path("/studies"), None, True) for study in studies]
    Drafts().close(documents)
    path.parent.mkdir()
    shutil.move(next(home.data_folder().glob("drafts/*.zip")), path)


if __name__ == "__main__":
    root = Path(sys.argv[1])
    os.environ["MCSTUDIO_HOME"] = tempfile.mkdtemp()
    os.environ["MCSTUDIO_PLUGIN_PATH"] = str(root / "plugins")
    (root / "plugins").mkdir(parents=True)
    shutil.copy(PLUGIN, root / "plugins")
    expected = {"runs": store_runs(root / "runs"), "draws": first_draws()}
    (root / "expected.json").write_text(json.dumps(expected) + "\n")
    store_studies(root / "studies")
    store_draft(root / "drafts" / "draft.zip")
