"""The tornado: how an output's mean moves from each input's low values to its high ones."""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from mcstudio.api import Array, Bars, Layer, Plot, Rule, Table
from mcstudio.core.report import Cell
from mcstudio.stats.intervals import FEWEST_SAMPLES, Z95
from mcstudio.toolkit.inputs import Inputs
from mcstudio.toolkit.output_answers import RARE
from mcstudio.toolkit.output_summary import OutputSummary
from mcstudio.toolkit.tornado import GROUPS, TornadoPlan
from mcstudio.toolkit.trial_share import Bulk

#: The chance that noise alone gives any of an output's inputs an effect.
FALSE_FINDING = 0.001
#: Means that differ by less than this share of the output's bulk differ by rounding.
ROUNDING = 1e-9
MOST_BARS = 10
NONE_SEEN, TOO_FEW = 0, -1
EFFECTS = "none seen", "rises", "falls", "rises and falls", "too few trials"
HEADINGS = {
    "output": "Output",
    "input": "Input",
    "effect": "The mean",
    "mean at low": "At low values",
    "mean at high": "At high values",
    "change": "Change",
    "error": "Its simulation error, ±",
    "lowest mean": "Lowest",
    "highest mean": "Highest",
    "low share (%)": "Low values (% of trials)",
    "high share (%)": "High values (% of trials)",
}


class Tornado:
    """Of one output. Its arrays have a row for each input, from the largest clear effect down."""

    @np.errstate(all="ignore")
    def __init__(self, summary: OutputSummary, names: Sequence[str], sums: Array, unit: float) -> None:
        self.output, self._mean = summary.output, float(summary.moments.mean[0])
        self._range = float(summary.moments.min[0]), float(summary.moments.max[0])
        weight, means, errors, df = _means(sums)
        whole, overall, overall_error, _ = _means(sums.sum(axis=1, keepdims=True))
        seen = weight > 0
        score = -NormalDist().inv_cdf(FALSE_FINDING / (GROUPS * (GROUPS - 1) * len(names)))
        # A group of few trials has a rough variance, which Student's t allows for.
        sure = errors * _t_for(score, df)
        # Whether the mean surely rises from each group to each other.
        rises = means[:, None] - means[..., None] > np.sqrt(sure[:, None] ** 2 + sure[..., None] ** 2)
        effects = np.asarray(np.triu(rises).any(axis=(1, 2)) + 2 * np.tril(rises).any(axis=(1, 2)))
        changes = unit * (means - overall)
        ends = np.column_stack([seen.argmax(axis=1), GROUPS - 1 - seen[:, ::-1].argmax(axis=1)])
        at_ends = np.take_along_axis(changes, ends, 1)
        # An inner group counts only where it surely lies beyond both ends.
        rows = np.arange(len(names))[:, None]
        below, above = rises[rows, :, ends].all(axis=1), rises[rows, ends].all(axis=1)
        lowest = np.minimum(at_ends.min(axis=1), changes.min(axis=1, where=below, initial=np.inf))
        highest = np.maximum(at_ends.max(axis=1), changes.max(axis=1, where=above, initial=-np.inf))
        is_thin = (np.take_along_axis(df, ends, 1) < FEWEST_SAMPLES).any(axis=1) | (ends[:, 0] == ends[:, 1])
        effects[is_thin & (effects == NONE_SEEN)] = TOO_FEW
        order = np.lexsort((lowest - highest, effects == NONE_SEEN, effects <= NONE_SEEN))
        self._names, self._effects = [names[at] for at in order], effects[order]
        self._ends, self._span = at_ends[order], np.column_stack([lowest, highest])[order]
        self._errors = np.take_along_axis(unit * errors * _t_for(Z95, df), ends, 1)[order]
        self._overall_error = unit * Z95 * overall_error[order]
        self._shares = np.take_along_axis(weight / whole, ends, 1)[order]
        self._errors[(ends[:, 0] == ends[:, 1])[order]] = np.nan  # It has shown only one value.

    def rows(self) -> list[tuple[Cell, ...]]:
        error = np.hypot(*self._errors.T)
        ends, span = ((self._mean + each).clip(*self._range) for each in (self._ends, self._span))
        figures = [ends, np.diff(self._ends), error, span]
        shares = 100 * self._shares
        numbers = np.hstack([_rounded(np.column_stack(figures), error[:, None]), _rounded(shares, shares)])
        numbers[self._shares[:, 0] == 1] = np.nan
        return [
            (self.output.name, name, EFFECTS[effect], *row)
            for name, effect, row in zip(self._names, self._effects.tolist(), numbers.tolist(), strict=True)
        ]

    def plot(self) -> Plot:
        output, clear = self.output, int(np.count_nonzero(self._effects > NONE_SEEN))
        count = min(clear, MOST_BARS)
        ends, span = self._ends[:count], self._span[:count]
        errors = np.hypot(self._errors, self._overall_error)[:count]
        places, width = np.arange(float(count)), min(0.2 * (count + 1), 0.7)
        layers: list[Layer] = []
        if (inner := (span != np.sort(ends)).any(axis=1)).any():
            heights = np.where(span != np.sort(ends), span, 0)[inner].ravel()
            layers.append(
                Bars(places[inner].repeat(2), heights, "in between", "muted", width, horizontal=True)
            )
        # Bars that lie on one side would hide each other.
        shift = np.where(ends.prod(axis=1) > 0, width / 6, 0)
        for at, label in enumerate(("input low", "input high")):
            low, high = ends[:, at] - errors[:, at], ends[:, at] + errors[:, at]
            layers.append(Bars(places + (2 * at - 1) * shift, ends[:, at], label, at, width, low, high, True))
        notes = [f"The {count} largest of {clear} clear effects."] * (count < clear)
        for effect, words in ((TOO_FEW, "Too few trials to judge"), (NONE_SEEN, "No clear effect of")):
            if len(rows := np.flatnonzero(self._effects == effect)):
                notes.append(f"{words} {self._names[rows[0]] if len(rows) == 1 else f'{len(rows)} inputs'}.")
        is_rare = (self._shares.min(axis=1) < RARE).tolist()
        ticks = tuple(
            name + " (rare)" * rare for name, rare in zip(self._names[:count], is_rare, strict=False)
        )
        measure = "probability" if output.is_condition else "mean"
        label = f"change in the {measure} of {output.name}" + (f" ({output.unit})" if output.unit else "")
        shown = *layers, Rule(0, colour="muted", vertical=True)
        title, note = f"{output.name}: tornado", " ".join(notes)
        return Plot(title, label, "", shown, y_ticks=ticks or ("",), output=output.name, note=note)


def _means(sums: Array) -> tuple[Array, Array, Array, Array]:
    """Each group's weight, mean, standard error and degrees of freedom."""
    weight, total, squared_weight, squared_total, squares = np.moveaxis(sums, -1, 0)
    means, df = total / weight, weight**2 / squared_weight - 1
    scatter = (squares - 2 * means * squared_total + means**2 * squared_weight).clip(min=0)
    return weight, means, np.sqrt(scatter * (1 + 1 / df)) / weight + ROUNDING, df


@np.errstate(all="ignore")
def _rounded(values: Array, errors: Array) -> Array:
    """To the second digit of their errors, where those are known."""
    places = np.floor(np.log10(errors)) - 1
    up, down = 10 ** np.maximum(-places, 0), 10 ** np.maximum(places, 0)
    rounded = np.rint(values * up / down) * down / up + 0.0  # The sum leaves no negative zero.
    return np.where(np.isfinite(rounded), rounded, values)


def _t_for(score: float, df: Array) -> Array:
    """Nearly the quantile of Student's t that matches a normal score (Wallace, 1959)."""
    return np.asarray(np.sqrt(df * np.expm1(score**2 / np.where(df >= 1, df - 0.5, np.nan))))


def tornadoes(
    summaries: Sequence[OutputSummary], inputs: Inputs, plan: TornadoPlan, bulk: Bulk, sums: Array
) -> list[Tornado]:
    """An input that an output does not use can still move it, through a correlation."""
    found, places = [], {row: at for at, row in enumerate(plan.outputs.tolist())}
    dependent = {inputs.names.index(name) for name in inputs.dependent}
    for summary in summaries:
        output = summary.output
        if output.row in places and not summary.is_constant and not summary.infinite:
            used = {*output.drivers, *(dependent if dependent & {*output.drivers} else ())}
            rows = [at for at, row in enumerate(inputs.varying) if row in used]
            names, unit = [inputs.names[inputs.varying[at]] for at in rows], 1 / bulk.per_unit[output.row]
            found.append(Tornado(summary, names, sums[places[output.row], rows], unit))
    return found


def tornado_table(found: Sequence[Tornado]) -> list[Table]:
    if not found:
        return []
    caption = (
        "The output's mean in the lowest and the highest tenth of each input, or without and with a risk. "
        "From trials spread over the whole run, and all in which an output stands out."
    )
    errors = tuple((column, "error") for column in HEADINGS if "mean" in column or column == "change")
    rows, labels = tuple(row for each in found for row in each.rows()), tuple(HEADINGS.values())
    return [Table("tornado", tuple(HEADINGS), rows, (), caption, errors, "Tornado", labels)]
