"""A plugin written to API version 1, with a state, a tally and a parameter of its own."""

from mcstudio import api


class Shift(api.Record):
    by: float


class Sum(api.Tally):
    count: int
    total: float


class ShiftedMean(api.Estimator):
    name = "third-party"
    title = "Shifted mean"
    description = "The mean of shifted uniform values."

    class Parameters(api.Parameters):
        shift: float = api.parameter(2.0, help="What is added to each value.")

    def start(self, stream):
        return Shift(self.parameters.shift)

    def draw(self, state, batch):
        return Sum(batch.size, (batch.stream.uniform.draw(batch.size) + state.by).sum())

    def findings(self, state, tally):
        mean, width = tally.total / tally.count, 1.96 / (12 * tally.count) ** 0.5
        return api.Findings((api.Estimate("mean", mean, mean - width, mean + width),))


@api.hookimpl
def mcstudio_estimators():
    return [ShiftedMean]
