"""How far the cells of a workbook's sheets reach. The library that reads them fills the whole rectangle."""

import re
import zipfile
from contextlib import suppress
from functools import reduce
from typing import IO
from xml.etree import ElementTree

from offbeat.core.phrases import quoted
from offbeat.io import limits

_HARMLESS_CELLS = 10**7
_ROW = re.compile(rb'<(?:\w+:)?row [^>]*?\br="(\d+)"')
_FAR_COLUMN = re.compile(rb' r="([A-Z]{2,3})\d')
_FILLED = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]{1,3})(\d+)"[^>]*(?<!/)><(?!/)')


def require_compact(file: IO[bytes], titles: list[str]) -> None:
    """Refuse an xlsx sheet that is nearly empty and vast, before it takes the memory."""
    with suppress(zipfile.BadZipFile, KeyError, ElementTree.ParseError):  # another format, or a damaged one
        archive = zipfile.ZipFile(file)
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        paths = {link.get("Id"): re.sub("^/?(xl/)?", "xl/", link.get("Target", "")) for link in links}
        for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet"):
            if (title := sheet.get("name")) in titles:
                link = next((value for key, value in sheet.items() if key.endswith("}id")), None)
                _require_compact(archive.read(paths[link]), f"The sheet {quoted(title)}")


def _require_compact(xml: bytes, what: str) -> None:
    rows = max(map(int, _ROW.findall(xml)), default=2**20)
    if rows * max(map(_number, set(_FAR_COLUMN.findall(xml))), default=26) <= _HARMLESS_CELLS:
        return
    filled, rows, columns = 0, 0, set[bytes]()
    for filled, cell in enumerate(_FILLED.finditer(xml), 1):  # noqa: B007
        rows = max(rows, int(cell[2]))
        columns.add(cell[1])
    limits.check_filled(rows, max(map(_number, columns), default=0), filled, what)


def _number(column: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter - ord("@"), column, 0)
