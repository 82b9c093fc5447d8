"""What each column of a table of inputs is for, judged by its cells too. None with numbers is passed over."""

import difflib
import re
from collections.abc import Sequence

from mcstudio.core.errors import InputError
from mcstudio.toolkit.input_table.choices import Choice, Decisions, UnsettledError
from mcstudio.toolkit.input_table.headings import FACTORS, NAMING, USUAL, Heading, headings_of

_NUMBER = re.compile(
    r"([A-Z]{1,3}(?=[ $]))?[-+−±(~<>√ x×$€£¥]*\.?\d[\d.,'’ ]*([eE][-+]?\d+)?(\D{0,12}|[ ]\S+)"
)
_REMARKS = re.compile(r"(notes?|comments?|remarks?)\W*", re.IGNORECASE)
_SWITCH = re.compile(r"(in|ex)clude|active|selected|in scope", re.IGNORECASE)


def columns_of(
    texts: Sequence[str], lines: Sequence[Sequence[str]], margin: int, chosen: Decisions
) -> list[Heading]:
    """Each has a role of its own, or none. One is "name"."""
    texts = [" ".join(text.split()) or f"column {at + 1 + margin}" for at, text in enumerate(texts)]
    if absent := [each for each in (*chosen.ignore, *chosen.headings) if each not in texts]:
        raise InputError(f"No column is headed '{absent[0]}'.")
    cells = [[line[at] for line in lines if line[at]] for at in range(len(texts))]
    found = headings_of(["" if text in chosen.ignore else chosen.headings.get(text, text) for text in texts])
    found = [
        each._replace(text=text, role=_role(each, own))
        for each, text, own in zip(found, texts, cells, strict=True)
    ]
    headings = _with_one_name(found, cells, chosen.ignore)
    unknown, is_leading = [], True
    for each, before, own in zip(headings, found, cells, strict=True):
        is_leading &= each.role != "name"
        is_serial = is_leading and own == [str(at + 1) for at in range(len(own))]
        if each.role or each.text in chosen.ignore or is_serial or _REMARKS.fullmatch(each.text):
            continue
        if _SWITCH.match(each.text) and own and (len(set(own)) > 1 or len(own) < len(lines)):
            question = (
                f"'{each.text}' seems to choose among the rows. Remove those that do not count, and it."
            )
            raise UnsettledError(question, chosen.ignoring(each.text, "Take all the rows"))
        if _is_numeric(own) and before.role not in NAMING:
            unknown.append(each.text)
    seen: dict[str, Heading] = {}
    for each in headings:
        if each.role and (first := seen.setdefault(each.role, each)) is not each:
            raise UnsettledError(
                f"The columns '{first.text}' and '{each.text}' mean the same. Keep one.",
                *(chosen.ignoring(text, f"Ignore '{text}'") for text in (first.text, each.text)),
            )
    if unknown:
        raise _unknown(unknown, seen, chosen)
    if "k" in seen and "U" not in seen and "sd" in seen and seen["sd"].text == "u":
        raise InputError(
            "Beside k, 'u' is unclear. Head it U if it is expanded, or else Standard uncertainty."
        )
    return headings


def _is_numeric(cells: Sequence[str]) -> bool:
    filled = [text for text in cells if any(map(str.isalnum, text))]
    return 2 * sum(bool(_NUMBER.fullmatch(text)) for text in filled) >= max(len(filled), 1)


def _role(heading: Heading, cells: Sequence[str]) -> str:
    if heading.role == "quantity" and _is_numeric(cells):
        return "count"
    if heading.role in FACTORS and not any(map(_NUMBER.fullmatch, cells)):
        return ""
    # "No." is the number of a row, or the number of its things.
    if (
        heading.role == "id"
        and heading.text.lower() in ("no", "no.", "nr")
        and all(map(str.isdecimal, cells))
    ):
        return "id" if all(int(text) - int(cells[0]) == at for at, text in enumerate(cells)) else ""
    return heading.role


def _unknown(texts: Sequence[str], seen: dict[str, Heading], chosen: Decisions) -> UnsettledError:
    free = {text.lower(): text for text, role in USUAL.items() if role not in seen}
    nearest = [free[each] for each in difflib.get_close_matches(texts[0].lower(), free, n=2)]
    others = " So is " + ", ".join(f"'{text}'" for text in texts[1:6]) + "." if texts[1:] else ""
    choices = [Choice(f"It is {each}", {"headings": {**chosen.headings, texts[0]: each}}) for each in nearest]
    choices.append(chosen.ignoring(texts[0], "Ignore that column"))
    if texts[1:]:
        choices.append(Choice(f"Ignore all {len(texts)}", {"ignore": [*chosen.ignore, *texts]}))
    return UnsettledError(
        f"'{texts[0]}' is a column of numbers whose meaning is not known.{others} "
        "Remove it, or give it a heading such as Most likely, Probability or Quantity.",
        *choices,
    )


def _with_one_name(
    headings: Sequence[Heading], cells: Sequence[Sequence[str]], ignored: Sequence[str]
) -> list[Heading]:
    """The best column of words names the rows, and the next best describes them."""

    def rank(at: int) -> tuple[bool, int]:
        is_wordy = 2 * sum(any(map(str.isalpha, text)) for text in cells[at]) >= max(len(cells[at]), 1)
        return not is_wordy, NAMING.index(headings[at].role)

    naming = sorted((at for at, each in enumerate(headings) if each.role in NAMING), key=rank)
    naming = (
        naming
        or [
            at for at, each in enumerate(headings) if not each.role and cells[at] and each.text not in ignored
        ][:1]
    )
    if not naming:
        raise InputError("No column names the inputs. Head one Name or Item.")
    others = [at for at in naming[1:] if not rank(at)[0] and headings[at].role != "id"]
    others.sort(key=lambda at: headings[at].role != "description")
    codes = [at for at in naming[1:] if at not in others and cells[at]]
    codes.sort(key=lambda at: not any("." in text for text in cells[at]))
    roles = {naming[0]: "name"} | dict.fromkeys(others[:1], "description") | dict.fromkeys(codes[:1], "id")
    return [
        each._replace(role=roles.get(at, "" if each.role in NAMING else each.role))
        for at, each in enumerate(headings)
    ]
