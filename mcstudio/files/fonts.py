"""Finds a font for each character: DejaVu Sans, which comes with matplotlib, or else one of the system's."""

import contextlib
import functools
import unicodedata
from pathlib import Path

FAMILY = "DejaVu Sans"


@functools.cache
def own_font(name: str) -> Path:
    import matplotlib

    return Path(matplotlib.get_data_path(), "fonts", "ttf", f"{name}.ttf")


@functools.lru_cache(maxsize=8)
def characters(font: Path) -> frozenset[int]:
    from matplotlib.ft2font import FT2Font

    with contextlib.suppress(OSError, RuntimeError):
        if (face := FT2Font(str(font))).scalable:
            return frozenset(face.get_charmap())
    return frozenset()


#: For each character that DejaVu Sans lacks, the family that has it, or "".
_found: dict[str, str] = {}


def families_for(text: str) -> list[str]:
    return list(dict.fromkeys([FAMILY, *filter(None, _others(text).values())]))


def missing(text: str) -> set[str]:
    return {character for character, family in _others(text).items() if not family}


def spelled_out(text: str) -> str:
    """A character that no font has becomes its number, which unlike an empty box can be looked up."""
    return text.translate({ord(each): f"[U+{ord(each):04X}]" for each in missing(text)})


def _others(text: str) -> dict[str, str]:
    if text.isascii():
        return {}
    own = characters(own_font("DejaVuSans"))
    lacking = [
        each
        for each in dict.fromkeys(text)
        if ord(each) not in own and unicodedata.category(each) not in ("Cc", "Cf")
    ]
    if wanted := set(lacking) - _found.keys():
        _search(wanted)
    return {each: _found[each] for each in lacking}


def _search(wanted: set[str]) -> None:
    from matplotlib.font_manager import findSystemFonts, fontManager

    # Matplotlib keeps its list for good, so it does not know of a font that was installed since.
    for name in set(findSystemFonts()) - {font.fname for font in fontManager.ttflist}:
        with contextlib.suppress(OSError, RuntimeError, ValueError):
            fontManager.addfont(name)
    # One that is in use already comes first, so that a word is in one font. Matplotlib's own others hold
    # signs in the places of letters, or a box for everything.
    fonts = sorted(
        (font.name not in _found.values(), abs(_weight(font.weight) - 400), font.name, Path(font.fname))
        for font in fontManager.ttflist
        if font.style == "normal"
        and Path(font.fname).parent != own_font("DejaVuSans").parent
        and "lastresort" not in font.name.lower().replace(" ", "")
    )
    for *_, family, path in fonts:
        has = {each for each in wanted if ord(each) in characters(path)}
        _found.update(dict.fromkeys(has, family))
        if not (wanted := wanted - has):
            return
    _found.update(dict.fromkeys(wanted, ""))


def _weight(weight: str | int) -> int:
    return weight if isinstance(weight, int) else 400
