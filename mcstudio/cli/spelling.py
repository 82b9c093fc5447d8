"""Text for a terminal or a pipe whose encoding lacks some of its signs, with the meaning kept."""

import re
import unicodedata

_SIGNS = {
    **dict.fromkeys("−–—", "-"),
    **dict.fromkeys("′‘’", "'"),
    **dict.fromkeys("“”", '"'),
    **{"±": "+/-", "×": "x", "·": "*", "≤": "<=", "≥": ">=", "≠": "!=", "≈": "~", "→": "->", "›": ">"},
    **{"∞": "inf", "√": "sqrt ", "°": " deg", "∫": "integral", "⁄": "/", "λ": "lambda"},
}
#: An exponent or an index goes as a whole, since an encoding may have only some of its digits.
_PIECE = re.compile("(?P<raised>[⁺⁻⁰¹²³⁴-⁹]+)|(?P<lowered>[₀-₉]+)|[^\x00-\x7f]")


def spelled_for(encoding: str, text: str) -> str:
    def spelled(piece: re.Match[str]) -> str:
        try:
            piece[0].encode(encoding)
        except UnicodeEncodeError:
            mark = "^" if piece["raised"] else "_" if piece["lowered"] else ""
            return mark + "".join(map(_in_ascii, piece[0]))
        return piece[0]

    return _PIECE.sub(spelled, text)


def _in_ascii(letter: str) -> str:
    if letter.isascii() or letter in _SIGNS:
        return _SIGNS.get(letter, letter)
    if (parts := unicodedata.normalize("NFKC", letter)) != letter:
        return "".join(map(_in_ascii, parts))
    if greek := re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", unicodedata.name(letter, "")):
        return greek[2].lower() if greek[1] == "SMALL" else greek[2].title()
    return f"\\u{ord(letter):04x}" if ord(letter) <= 0xFFFF else f"\\U{ord(letter):08x}"
