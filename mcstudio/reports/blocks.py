"""What a report is made of, whichever format it is set in. All its words are plain text."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Literal, NamedTuple, TypeAlias

from mcstudio.core.plots import Plot
from mcstudio.core.report import Answer

Tone: TypeAlias = Literal["plain", "remark", "formula", "warning", "error"]
#: Control codes, halves of characters, and marks that would turn the words around them about.
_UNPRINTABLE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff\u202a-\u202e\u2066-\u2069]")


class Heading(NamedTuple):
    text: str
    level: Literal[1, 2] = 1


class Words(NamedTuple):
    text: str
    tone: Tone = "plain"


class Statement(NamedTuple):
    answer: Answer
    #: One of many is set smaller.
    large: bool


class Facts(NamedTuple):
    """Names, each with its value."""

    pairs: Sequence[tuple[str, str]]


class Grid(NamedTuple):
    """A table as text. Its first column is repeated if it has to be set in parts."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    #: The columns that hold words, which go to the left. Numbers go to the right.
    worded: Collection[int]


class Figures(NamedTuple):
    plots: Sequence[Plot]


class Signatures(NamedTuple):
    """Each signer's role, and name if it is known."""

    signers: Sequence[tuple[str, str]]


class Files(NamedTuple):
    """The study and its side files, which the report carries."""

    study: str
    side_files: Mapping[str, bytes]


Block: TypeAlias = Heading | Words | Statement | Facts | Grid | Figures | Signatures | Files


class Contents(NamedTuple):
    title: str
    author: str
    date: str
    blocks: Sequence[Block]


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(" ", re.sub("\r\n?|[\u2028\u2029]", "\n", text))
