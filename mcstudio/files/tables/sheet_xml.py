"""What the workbook library does not tell: which rows and columns of a sheet are hidden."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from typing import IO, TypeAlias
from xml.etree import ElementTree

CHUNK_BYTES = 1 << 22

#: Zero-based ranges of rows, and of columns.
Hidden: TypeAlias = tuple[list[range], list[range]]

_XLSX_TAG = re.compile(rb"<(?:\w+:)?(row|col)(\s[^<>]*)?>")
_XLSX_HIDDEN = re.compile(rb"""\s(hidden\s*=\s*["'](1|true)|(ht|width)\s*=\s*["']0(\.0*)?)["']""")
_XLSX_SIGNS = (b"hidden", b' ht="0', b" ht='0", b'width="0', b"width='0")
_ODS_TAG = re.compile(rb"<table:(table|table-row|table-column)(\s[^<>]*)?/?>")
_ODS_HIDDEN = re.compile(rb"""visibility\s*=\s*["'](collapse|filter)""")
_NUMBERS = {
    name: re.compile(rb"""[\s-]%s\s*=\s*["'](\d{1,18})""" % name.encode())
    for name in ("r", "min", "max", "repeated")
}


def chunks(file: IO[bytes]) -> Iterator[bytes]:
    """Pieces that end between tags."""
    carried = b""
    while chunk := file.read(CHUNK_BYTES):
        whole, bracket, carried = (carried[-CHUNK_BYTES:] + chunk).rpartition(b">")
        yield whole + bracket


def hidden_in(data: bytes, name: str, index: int) -> Hidden:
    """For the sheet of this name and position in an xlsx or ods file."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if "content.xml" in archive.namelist():
            with archive.open("content.xml") as file:
                return _hidden_in_ods(file, index)
        with archive.open(xlsx_member(archive, name)) as file:
            # Most sheets hide nothing, and a plain search is far quicker than counting their rows.
            if not any(sign in chunk for chunk in chunks(file) for sign in _XLSX_SIGNS):
                return [], []
            file.seek(0)
            return _hidden_in_xlsx(file)


def xlsx_member(archive: zipfile.ZipFile, name: str) -> str:
    book, links = (
        ElementTree.fromstring(archive.read(f"xl/{part}"))
        for part in ("workbook.xml", "_rels/workbook.xml.rels")
    )
    sheet = next(each for each in book.iterfind(".//{*}sheet") if each.get("name") == name)
    link = next(value for key, value in sheet.items() if key.endswith("}id"))
    target = next(each.attrib["Target"] for each in links if each.get("Id") == link)
    path = posixpath.normpath(posixpath.join("/xl", target)).lstrip("/").lower()
    return next(member for member in archive.namelist() if member.replace("\\", "/").lower() == path)


def _number(name: str, attributes: bytes, default: int) -> int:
    return int(found[1]) if (found := _NUMBERS[name].search(attributes)) else default


def _hidden_in_xlsx(file: IO[bytes]) -> Hidden:
    rows, columns, row = [], [], 0
    for chunk in chunks(file):
        for tag, attributes in _XLSX_TAG.findall(chunk):
            hidden = _XLSX_HIDDEN.search(attributes)
            if tag == b"row":
                row = _number("r", attributes, row + 1)
                if hidden:
                    rows.append(range(row - 1, row))
            elif hidden:
                columns.append(range(_number("min", attributes, 1) - 1, _number("max", attributes, 0)))
    return rows, columns


def _hidden_in_ods(file: IO[bytes], index: int) -> Hidden:
    found: Hidden = [], []
    sheet, reached = -1, [0, 0]
    for chunk in chunks(file):
        for tag, attributes in _ODS_TAG.findall(chunk):
            sheet += tag == b"table"
            if sheet == index and tag != b"table":
                axis = int(tag == b"table-column")
                start = reached[axis]
                reached[axis] += _number("repeated", attributes, 1)
                if _ODS_HIDDEN.search(attributes):
                    found[axis].append(range(start, reached[axis]))
    return found
