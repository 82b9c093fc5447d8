"""The ways to state an input, in the words of those who have one."""

import contextlib
import functools
from collections.abc import Collection
from typing import NamedTuple

from mcstudio.core.errors import InputError
from mcstudio.formula import FAMILIES
from mcstudio.formula.distributions.families import NESTED, percentile_level
from mcstudio.gui.forms.wording import in_words
from mcstudio.toolkit.input_table.statement import family_named

_TITLES = {"t": "Student's t", "pert": "PERT"}
_LABELS = {"mode": "likely", "half_width": "half-width", "center": "centre", "p": "chance"}


class Kind(NamedTuple):
    title: str
    #: A key of `FAMILIES`, the key of a table in a study, or "text".
    family: str
    arguments: tuple[str, ...]
    help: str = ""

    @property
    def is_sample(self) -> bool:
        return self.family in ("readings", "data")

    @property
    def is_call(self) -> bool:
        return self.family in FAMILIES

    @property
    def ends_long(self) -> bool:
        """Whether its last argument is a list or a whole distribution, which needs the room of several."""
        return not self.is_call or self.arguments[-1] in NESTED

    def is_whole(self, argument: str) -> bool:
        family = FAMILIES[self.family]
        return any(family.is_whole(form, argument) for form in range(len(family.forms)))


READINGS = Kind(
    "Repeated readings", "readings", ("sample",), "The mean of some readings, with its uncertainty (Type A)."
)
DATA = Kind("Data to resample", "data", ("sample",), "Each trial draws one of these values.")
TEXT = Kind("As text", "text", ("text",), "Type it as in a study file, such as normal(mean=0, sd=1).")
NORMAL = Kind("Normal", "normal", ("mean", "sd"), "A value and its standard uncertainty.")
CONSTANT = Kind("Constant", "constant", ("value",), "One value, without uncertainty.")
#: Those that the picker offers first.
USUAL = (
    NORMAL,
    Kind(
        "Certificate", "normal", ("mean", "U", "k"), "A value, its expanded uncertainty U and the factor k."
    ),
    Kind("Half-width", "uniform", ("center", "half_width"), "Equally likely anywhere within ± a half-width."),
    READINGS,
    Kind("Three-point", "pert", ("low", "mode", "high"), "The least, the likeliest and the most (PERT)."),
    Kind(
        "Risk event",
        "risk",
        ("p", "impact"),
        "Its impact is a number, or such as pert(1, 2, 5).",
    ),
    Kind(
        "Percentile range",
        "normal",
        ("p10", "p90"),
        "A bell curve with 10% below one value, 10% above another.",
    ),
    Kind(
        "Skewed range",
        "lognormal",
        ("p10", "p90"),
        "The same for a positive quantity with a long tail (lognormal).",
    ),
    DATA,
    CONSTANT,
)


@functools.cache
def label_of(argument: str) -> str:
    if percentile_level(argument):
        return "P" + argument[1:].replace("_", ".")
    return _LABELS.get(argument, argument.replace("_", " "))


def title_of(family: str) -> str:
    return _TITLES.get(family) or in_words(family)


def _titled(family: str, arguments: tuple[str, ...]) -> Kind:
    known = FAMILIES[family]
    is_first = set(arguments) <= dict(known.forms[0]).keys()
    title = title_of(family) + ("" if is_first else f" ({', '.join(map(label_of, arguments))})")
    usual = (each for each in USUAL if (each.family, each.arguments) == (family, arguments))
    return next(usual, Kind(title, family, arguments, known.description))


@functools.cache
def forms_of(family: str) -> list[Kind]:
    """One by percentiles is offered by P5 and P95 too."""
    forms = [tuple(dict(form)) for form in FAMILIES[family].forms]
    wider = [tuple({"p10": "p5", "p90": "p95"}.get(name, name) for name in form) for form in forms]
    return [_titled(family, form) for form in dict.fromkeys([*forms, *wider])]


@functools.cache
def all_kinds() -> dict[str, Kind]:
    return {kind.title: kind for kind in (*USUAL, *(k for name in FAMILIES for k in forms_of(name)), TEXT)}


def kind_with(family: str, arguments: Collection[str]) -> Kind:
    """The first form that takes these arguments. If none does, validation will say what it can."""
    fitting = (kind for kind in forms_of(family) if set(arguments) <= set(kind.arguments))
    return next(fitting, None) or _titled(family, tuple(arguments))


def kind_named(text: str) -> Kind | None:
    """By its title or family, by the start of a word in its title, or as a table may call it."""
    text, kinds = text.strip().casefold(), all_kinds().values()
    ranked = (
        *(kind for kind in kinds if kind.title.casefold() == text),
        *(forms_of(name)[0] for name in FAMILIES if name == text),
        *(kind for kind in kinds if kind.title.casefold().startswith(text)),
        *(kind for kind in kinds if f" {text}" in kind.title.casefold()),
    )
    if text and ranked:
        return ranked[0]
    with contextlib.suppress(InputError):
        return forms_of(family_named(text))[0]
    return None
