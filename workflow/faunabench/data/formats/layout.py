"""How a table of boxes is spelt: its delimiter, any title, and its header."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from faunabench.common.errors import InputError
from faunabench.data.rows import COLUMNS

_HEADINGS = {
    "frame": "frame frameid framenumber frameno frameindex",
    "id": "id trackid objectid targetid identity",
    "left": "left bbleft bboxleft x bbx xmin x1 xtl",
    "top": "top bbtop bboxtop y bby ymin y1 ytl",
    "width": "width bbwidth bboxwidth w",
    "height": "height bbheight bboxheight h",
    "right": "right xmax x2 xbr",
    "bottom": "bottom ymax y2 ybr",
    "score": "score conf confidence notignored",
    "class": "class classid cls category",
}
_SIZES = ("width", "height"), ("right", "bottom")
NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")


@dataclass(frozen=True)
class Layout:
    start: int  # the first line of data
    delimiter: str | None  # None: any white space
    columns: dict[str, int]
    headed: bool = False
    point_size: float | None = None


def holds_data(line: str) -> bool:
    return line.lstrip(' \t,;"')[:1] not in ("", "#")


def split_fields(line: str, delimiter: str | None) -> list[str]:
    return [field.strip(' \t"') for field in line.split(delimiter)]


def _delimiter(line: str) -> str | None:
    for delimiter in ";\t":
        if line.count(delimiter) >= 4:
            return delimiter
    decimal_commas = len(line.split()) >= 5 and ", " not in line
    return "," if "," in line and not decimal_commas else None


def find_layout(path: Path, lines: Iterable[str], point_size: float | None) -> Layout | None:
    """Pass over titles and a header to the first row of numbers. None if there are no rows."""
    columns: dict[str, int] = {}
    text_line = None
    for number, line in enumerate(lines):
        delimiter = _delimiter(line)
        fields = split_fields(line, delimiter)
        numeric = [bool(NUMBER.fullmatch(field)) for field in fields]
        if holds_data(line) and (sum(numeric) >= 4 or (numeric[0] and sum(numeric) >= 2)):
            filled = max(place for place, field in enumerate(fields) if field) + 1
            by_position = dict(
                zip(COLUMNS, range(4 if filled == 4 else max(filled, 6)), strict=False)
            )
            return Layout(number, delimiter, columns or by_position, bool(columns), point_size)
        if header := _read_header(f"{path}, line {number + 1}", fields):
            columns, text_line = header, None
        elif holds_data(line):
            text_line = number
    if text_line is not None:
        raise InputError(f"{path}, line {text_line + 1}: not a row of {', '.join(COLUMNS[:6])}")
    return None


def _read_header(place: str, fields: list[str]) -> dict[str, int]:
    """Each column's position, or nothing if these fields are not a header."""
    words = [re.sub(r"\(.*\)|[^a-z0-9]", "", field.lower()) for field in fields]
    columns = {}
    for name, headings in _HEADINGS.items():
        # Headings are in order of preference: x and y are the corner only if there is no `left`.
        if found := [words.index(word) for word in headings.split() if word in words]:
            columns[name] = found[0]
    if len(columns) < 3:
        return {}
    sizes = next((pair for pair in _SIZES if columns.keys() & pair), ())  # none for points
    if missing := [name for name in ("frame", "left", "top", *sizes) if name not in columns]:
        raise InputError(f"{place}: the header has no column for {', '.join(missing)}")
    return columns
