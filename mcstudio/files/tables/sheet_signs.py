"""What the workbook library does not tell: which cells of a sheet are shown as percentages or money."""

import io
import re
import zipfile
from collections.abc import Iterator
from xml.etree import ElementTree

from mcstudio.files.tables.sheet_xml import xlsx_member

#: A zero-based row and column, and "%" or a currency.
Sign = tuple[tuple[int, int], str]

#: A table of inputs is smaller than this.
_MOST_ROWS, _MOST_COLUMNS = 6000, 200
_CODES = {"USD": "$", "EUR": "€", "GBP": "£", "JPY": "¥"}


def signs_in(data: bytes, name: str, index: int) -> dict[tuple[int, int], str]:
    """For the sheet of this name and position in an xlsx or ods file."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return dict(
            _in_ods(archive, index) if "content.xml" in archive.namelist() else _in_xlsx(archive, name)
        )


def _sign_of(code: str) -> str:
    """Of a number format. A % in quotes does not scale the number, and [$-409] is only a language."""
    if "%" in re.sub(r'"[^"]*"|[\\_*].', "", code):
        return "%"
    found = re.search(r"\[\$([A-Z]{3})\b|(?<![\[_])([$€£¥])", code)
    return found[1] or found[2] if found else ""


def _in_xlsx(archive: zipfile.ZipFile, name: str) -> Iterator[Sign]:
    if "xl/styles.xml" not in archive.namelist():
        return
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    own = {each.get("numFmtId"): each.get("formatCode", "") for each in styles.iterfind("{*}numFmts/*")}
    codes = {"9": "%", "10": "%", **own}
    formats = enumerate(styles.iterfind("{*}cellXfs/*"))
    signs = {str(at): sign for at, each in formats if (sign := _sign_of(codes.get(each.get("numFmtId"), "")))}
    row = 0
    with archive.open(xlsx_member(archive, name)) as file:
        for _, element in ElementTree.iterparse(file) if signs else ():
            if not element.tag.endswith("}row"):
                continue
            if (row := int(element.get("r", row + 1))) > _MOST_ROWS:
                return
            column = 0
            for cell in element:
                letters = cell.get("r", "").rstrip("0123456789")[::-1]
                column = sum(26**at * (ord(each) - 64) for at, each in enumerate(letters)) or column + 1
                if sign := signs.get(cell.get("s", "0"), ""):
                    yield (row - 1, column - 1), sign
            element.clear()


def _in_ods(archive: zipfile.ZipFile, index: int) -> Iterator[Sign]:
    sheet = row = 0
    with archive.open("content.xml") as file:
        for _, element in ElementTree.iterparse(file):
            sheet += element.tag.endswith("}table")
            if not element.tag.endswith("}table-row"):
                continue
            if sheet > index or row > _MOST_ROWS:
                return
            if sheet == index:
                height, column = int(_attributes(element).get("number-rows-repeated", 1)), 0
                for cell in map(_attributes, element):
                    width, code = int(cell.get("number-columns-repeated", 1)), cell.get("currency", "")
                    if sign := "%" if cell.get("value-type") == "percentage" else _CODES.get(code, code):
                        for down in range(row, min(row + height, _MOST_ROWS)):
                            yield from (
                                ((down, at), sign) for at in range(column, min(column + width, _MOST_COLUMNS))
                            )
                    column += width
                row += height
            element.clear()


def _attributes(element: ElementTree.Element) -> dict[str, str]:
    return {key.rpartition("}")[2]: value for key, value in element.items()}
