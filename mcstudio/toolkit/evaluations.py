"""Each input's value and standard uncertainty as in JCGM 100, and how JCGM 101 then draws it."""

import math
from typing import NamedTuple

from mcstudio.api import Array
from mcstudio.formula import Distribution
from mcstudio.toolkit.input_fields import StatedInput

#: With more degrees of freedom than this, the draws could not be told from those with infinitely many.
MOST_DF = 1e6


class Evaluation(NamedTuple):
    value: float
    uncertainty: float
    df: float
    #: "A" if it comes from statistics of observations, else "B".
    type: str
    #: What it came from, in words or as typed.
    text: str
    #: What trials draw. With finite degrees of freedom, its sd may exceed `uncertainty`.
    drawn: Distribution
    #: Whether it is drawn as a t only because its uncertainty is itself an estimate.
    is_studentised: bool = False
    #: Whether it was given as only a measurement is: by readings, with a df or type, or by U and k.
    is_measured: bool = False


def of_distribution(given: Distribution) -> Evaluation:
    text = "constant" if given.family == "constant" else given.text.strip()
    if given.family == "t" and given.sd != 0:
        centre, scale = given.arguments.get("center", 0.0), given.arguments.get("scale", 1.0)
        return Evaluation(centre, scale, given.arguments["df"], "B", text, given)
    value = given.mean if math.isfinite(given.mean) else float(given.quantile(0.5))
    return Evaluation(
        value,
        given.sd,
        math.inf,
        "A" if given.family == "data" else "B",
        text,
        given,
        is_measured="U" in given.arguments,
    )


def of_stated(source: StatedInput) -> Evaluation:
    given, df = source.distribution, source.df
    found = of_distribution(given)
    found = found._replace(type=source.type or "B", is_measured=found.is_measured or bool(source.type))
    if df is None or given.sd == 0:
        return found
    found = found._replace(df=df, is_measured=True)
    if given.family == "normal" and df <= MOST_DF:  # JCGM 101, 6.4.9.7
        return found._replace(drawn=student(df, given.mean, given.sd), is_studentised=True)
    if given.family == "uniform" and df <= MOST_DF:  # JCGM 101, 6.4.3, with JCGM 100, G.4.2
        return found._replace(drawn=given.with_inexact_limits(1 / math.sqrt(2 * df)))
    return found


def of_readings(readings: Array) -> Evaluation:
    """Of their mean: JCGM 100, 4.2, and JCGM 101, 6.4.9.2."""
    count, offsets = len(readings), readings - readings[0]  # Equal readings then have no spread at all.
    mean, uncertainty = float(readings[0] + offsets.mean()), float(offsets.std(ddof=1) / math.sqrt(count))
    drawn = student(min(count - 1, MOST_DF), mean, uncertainty)
    return Evaluation(
        mean, uncertainty, count - 1, "A", f"mean of {count:,} readings", drawn, uncertainty > 0, True
    )


def student(df: float, centre: float = 0.0, scale: float = 1.0) -> Distribution:
    return Distribution.parse(f"t(df={df}, center={centre}, scale={scale})")
