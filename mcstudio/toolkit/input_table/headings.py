"""What the headings of a table of inputs mean, in the words of cost estimators and metrologists."""

import re
from collections.abc import Sequence
from typing import NamedTuple

#: The columns that may name a row, best first.
NAMING = ("symbol", "name", "item", "quantity", "description", "id")
WORDS = (*NAMING, "unit", "currency", "distribution", "type")
#: A column of words with such a heading means something else.
FACTORS = ("count", "rate", "extended", "sensitivity", "contribution")
#: The numbers that are not in the input's unit.
RATIOS = ("probability", "k", "df", "shape", "count", "rate", "sensitivity", "contribution")
SPREADS = ("sd", "U", "half_width")
CENTRES = ("value", "mean", "mode", "impact")
#: The headings that are offered for one that is not known.
USUAL = {
    "Min": "low",
    "Minimum": "low",
    "Most likely": "mode",
    "Max": "high",
    "Maximum": "high",
    "Estimate": "value",
    "Probability": "probability",
    "Quantity": "count",
    "Standard uncertainty": "sd",
    "Expanded uncertainty": "U",
    "Half-width": "half_width",
    "Divisor": "k",
    "Sensitivity coefficient": "sensitivity",
    "Degrees of freedom": "df",
}

_SPELLINGS = {
    "symbol": "symbol|variable",
    "name": "((item|input|variable|task|risk|activity) )?name|inputs?",
    "item": "((cost|line|work) )?(items?|element)|task|activity|risk( event)?|component|(work )?package",
    "quantity": "(input )?quantity|(uncertainty )?source( of uncertainty)?|contributor|parameter",
    "description": "(item |risk )?description|desc|details?",
    "id": "(risk |item )?(id|code|ref|no|nr)|wbs( (id|code|no))?|s n|pos",
    "unit": "units?|uom|unit of measure(ment)?",
    "currency": "currency",
    "distribution": "((probability|assumed) )?distribution( type)?|distr?|pdf|family",
    "type": "(evaluation )?type( a b)?|a b",
    "low": "min(imum)?|low(est|er)?( limit| bound)?|optimistic|best case",
    "mode": "(most )?(likely|probable)|mode|ml|likeliest|realistic",
    "high": "max(imum)?|(high(est)?|upper)( limit| bound)?|pessimistic|worst case",
    "value": "value|(best |point )?estimate|estimated|nominal|base(line| case)?|cent(er|re)"
    "|cost|price|amount|x ?i",
    "mean": "mean|average|expected|expectation",
    "sd": "s ?d|st(d|andard)? ?(dev(iation)?|unc(ert(ainty)?)?)|std|sigma|σ|u ?(i|x ?i?)",
    "U": "expanded( unc(ert(ainty)?)?)?",
    "k": "k( factor)?|coverage factor|divisor",
    "half_width": "(half|semi) ?(width|range)|tolerance|±",
    "p50": "median",
    "probability": "((risk|event|occurrence) )?(prob(ability)?|likelihood|chance)( (of )?occur[a-z]*)?"
    "|occurrence|p",
    "impact": "impact|consequence",
    "df": "d ?o? ?f|deg(rees)? (of )?freedom|(ν|v|nu) ?i?",
    "count": "qty|qnty|quantities|no off?|number off?",
    "rate": "(unit )?rate|unit (cost|price)|(cost|price|rate) (per unit|each)",
    "extended": "(line )?total|extended|extension",
    "sensitivity": "sens(itivity)?( (coef+(icient)?|factor))?( c ?i?)?|c ?i",
    "contribution": "(uncertainty )?contribution( u ?i?( y)?)?",
    "shape": "shape",
    "scale": "scale",
}
#: Words that say what the numbers measure, as in "Min cost", and not which of them this is.
_MEASURE = r"(unit |total )?(cost|estimate|value|duration|impact|price|amount|case|rate|total)s?"
_ASIDE = re.compile(
    r"[(\[]([^)\]]*)[)\]]|(%|(?:\b[kM])?[$€£¥](?:['’]?000s?|[kKmM]\b)?)|(?<=\s)(?:in|/) (\S+)$"
)


class Heading(NamedTuple):
    text: str
    #: A key of the spellings, a percentile such as "p10", or "" if it is not known.
    role: str
    #: What it says in brackets, such as a unit or "k=2".
    aside: str


def headings_of(row: Sequence[str]) -> list[Heading]:
    found = [_heading(" ".join(text.split())) for text in row]
    roles = {each.role for each in found}
    if "k" in roles and "U" not in roles:  # What has a coverage factor or a divisor is not yet standard.
        is_caseless = "".join(row).islower() or "K" in row
        expanded = ("uncertainty", "u") if is_caseless else ("uncertainty",)
        return [
            each._replace(role="U") if _words(each.text).strip("± ") in expanded else each for each in found
        ]
    return found


def is_header(headings: Sequence[Heading]) -> bool:
    roles = {each.role for each in headings} - {""}
    return bool({"count", "rate"} <= roles or roles - {*NAMING, *FACTORS, "unit", "currency", "type"}) and (
        len(roles) > 2 or bool(roles & set(NAMING))
    )


def role_of(text: str) -> str:
    return _heading(text).role


def _words(text: str) -> str:
    return " ".join(re.findall(r"\d+\.\d+|[^\W_]+|±", _ASIDE.sub(" ", text).lower()))


def _heading(text: str) -> Heading:
    aside = " ".join("".join(parts).strip() for parts in _ASIDE.findall(text))
    aside = "" if re.fullmatch(r"x_?i?|±|[a-z]", aside) and aside not in "msg" else aside
    words = _words(text)
    if "±" in text and re.fullmatch(r"(± )?(value|limits?|uncertainty)( ±)?", words):
        return Heading(text, "" if "uncertainty" in words else "half_width", aside.strip("± "))
    if re.fullmatch(r"u_?i ?\(y\).*", text):
        return Heading(text, "contribution", "")
    if words == "u":
        return Heading(text, "U" if "U" in _ASIDE.sub("", text) else "sd", aside)
    if found := re.fullmatch(r"p(\d\d?)", aside.lower()):  # As in "Low (P10)".
        return Heading(text, f"p{int(found[1])}", "")
    without_symbol = re.sub(r" (u( ?x? ?i?)|k|x ?i?|a|ν ?i?)$", "", words)
    for each in (words, without_symbol, re.sub(rf"^{_MEASURE} | {_MEASURE}$", "", words)):
        if found := re.fullmatch(r"p ?(\d\d?(?:\.\d+)?)|(\d\d?(?:\.\d+)?)(?:th)? percentile", each):
            return Heading(text, f"p{float(found[1] or found[2]):g}".replace(".", "_"), aside)
        for role, spellings in _SPELLINGS.items():
            if re.fullmatch(spellings, each):
                return Heading(text, role, aside)
    return Heading(text, "", aside)
