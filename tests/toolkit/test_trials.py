"""Another estimator can summarise its trials just as `model` does."""

import numpy as np

import mcstudio
from mcstudio.api import Batch
from mcstudio.formula import Formulas
from mcstudio.study.job import prepare
from mcstudio.toolkit.inputs import Inputs
from mcstudio.toolkit.output_summary import OutputSummary, output_findings
from mcstudio.toolkit.outputs import TrialRecorder, outputs_of


def test_results_worked_out_elsewhere_get_the_names_and_estimates_of_a_model():
    text = "Y = A * B\nbig = Y > 1"
    parameters = {"formulas": text, "inputs": {"A": "normal(0, 1)", "B": "uniform(1, 2)"}}
    study = {"estimator": "model", "seed": 1, "stop": {"samples": 500}, "parameters": parameters}
    job, formulas, draws = prepare(study), Formulas.parse(text), []
    inputs = Inputs(job.estimator.parameters.inputs)
    batch = Batch(500, 0, job.stream(1), job.stream(2), draws)
    recorder = TrialRecorder(batch, inputs, formulas, 1, None)
    for replicate, (trials,) in inputs.blocks(batch, 128):
        recorder.next_results(trials.shape[1])[:] = trials.prod(axis=0), trials.prod(axis=0) > 1
        recorder.add(replicate, trials)
    summaries = [OutputSummary(each, recorder.tally(), None, 0.95) for each in outputs_of(formulas, inputs)]
    found = {each.name: each.value for each in output_findings(summaries, inputs.names).estimates}
    a, b, _, _ = np.vstack(draws).T
    assert list(found) == list(mcstudio.run(study).estimates)
    np.testing.assert_allclose(
        [found["Y.mean"], found["Y.sd"], found["big.mean"]],
        [np.mean(a * b), np.std(a * b, ddof=1), np.mean(a * b > 1)],
    )
