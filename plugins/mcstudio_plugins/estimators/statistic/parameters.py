"""What a study says: where the samples come from, and the statistic."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

import pydantic

from mcstudio.api import Column, Data, Editor, InputError, Parameters, parameter
from mcstudio.formula import DistributionField
from mcstudio_plugins.estimators.statistic.statistic import Statistic

MAX_SIZE = 10_000_000
_FOR_POPULATION = {"source": ("auto", "population")}
_FOR_DATA = {"source": ("auto", "data")}
_UNUSED = {"population": ("data", "column"), "data": ("population", "size", "true_value")}


def _statistic(value: Any) -> Statistic:
    if isinstance(value, Statistic):
        return value
    if not isinstance(value, str):
        raise InputError('Must be text, such as "median(x)".')
    return Statistic(value)


StatisticField = Annotated[Statistic, pydantic.PlainValidator(_statistic), Editor("formula")]


class StatisticParameters(Parameters):
    source: Literal["auto", "population", "data"] = parameter(
        "auto",
        label="Sample from",
        help="A population that you describe, or your own data (the bootstrap). auto takes the one given.",
    )
    population: DistributionField | None = parameter(
        None, label="Population", help="Each sample is drawn from this.", shown_when=_FOR_POPULATION
    )
    size: int | None = parameter(
        None,
        label="Sample size",
        help="The values in each sample.",
        shown_when=_FOR_POPULATION,
        ge=1,
        le=MAX_SIZE,
    )
    data: Data | None = parameter(
        None, label="Data", help="Each sample is drawn from this, with replacement.", shown_when=_FOR_DATA
    )
    column: Column = parameter(None, label="Column", help="The column to resample.", shown_when=_FOR_DATA)
    statistic: StatisticField = parameter(
        "mean(x)",
        label="Statistic",
        help="A formula in mean(x), median(x), var(x), sd(x), min(x), max(x), sum(x), quantile(x, 0.9), "
        "trimmed_mean(x, 0.1) and the size n.",
    )
    method: Literal["auto", "bca", "percentile"] = parameter(
        "auto",
        label="Interval",
        help="The bootstrap's confidence interval. auto studentises a statistic of means, sums, variances "
        "and sds, and otherwise takes BCa, which corrects the percentiles for bias and skew.",
        shown_when=_FOR_DATA,
    )
    true_value: float | None = parameter(
        None,
        label="True value",
        help="What bias is measured from. If empty, the statistic of the whole population, as n grows.",
        known_for=("population",),
        shown_when=_FOR_POPULATION,
    )
    coverage: float = parameter(
        0.95, label="Coverage", help="The probability that goes with low and high.", ge=0.01, le=0.999999
    )

    @pydantic.model_validator(mode="before")
    @classmethod
    def _without_hidden_fields(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        unused = _UNUSED.get(str(values.get("source")), ())
        return {name: value for name, value in values.items() if name not in unused}

    @pydantic.model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if self.population is not None and self.data is not None:
            raise InputError("Give a population or data, not both, or choose one with 'source'.", "data")
        if self.population is None and self.data is None:
            field = "data" if self.source == "data" else "population"
            raise InputError("Give a population and a sample size, or data to resample.", field)
        if self.population is not None and self.size is None:
            raise InputError("Give the number of values in each sample.", "size")
        if self.data is not None and self.true_value is not None:
            raise InputError("The bootstrap measures bias from the data's own value.", "true_value")
        return self
