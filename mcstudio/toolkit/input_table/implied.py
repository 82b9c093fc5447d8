"""The formula that a table of inputs implies."""

from collections.abc import Collection, Mapping, Sequence

from mcstudio.formula import written_name

TOTAL = "total = sum(inputs)"


def implied_formula(names: Sequence[str], weights: Mapping[str, str], markups: Collection[str]) -> str:
    """The sum of the rows, each times its weight. A markup is on all that is above it, if anything is."""
    line = next(each for each in ("total", "result", "total of all rows") if each not in names)
    items = [name for name in names if name not in markups]
    first = names.index(items[0])
    text, run = "", list[str]()
    for name in (*names[first:], *names[:first], ""):
        if name and name not in markups:
            run.append(name)
            continue
        if run:
            text, run = " + ".join(filter(None, (text, _sum(run, weights, run == items)))), []
            text = f"({text})" if name and (" + " in text or " - " in text) else text
        text += f" * (1 + {written_name(name)})" if name else ""
    return f"{line} = {text}"


def _sum(names: Sequence[str], weights: Mapping[str, str], is_all: bool) -> str:
    if is_all and not weights:
        return "sum(inputs)"
    if len(names) > 2 and not weights:
        return f"sum({written_name(names[0])} : {written_name(names[-1])})"
    text = ""
    for name in names:
        weight = weights.get(name, "1")
        size = weight.lstrip("-−")
        text += f" {'+' if size == weight else '-'} {'' if size == '1' else f'{size} * '}{written_name(name)}"
    return text.removeprefix(" + ").strip()
