"""MOTChallenge tables: frame, id, left, top, width, height, score, class."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from faunabench.common.errors import InputError
from faunabench.common.files import read_text, staged_file
from faunabench.data.boxes import Boxes

MAX_FRAME = 50_000_000  # 19 days at 30 frames a second
MAX_BYTES = 4 * 2**30

COLUMNS = ("frame", "id", "left", "top", "width", "height", "score", "class")
_DEFAULTS = {"id": -1.0, "score": 1.0, "class": -1.0}
_HEADINGS = {
    "frame": "frame frameid framenumber frameno frameindex",
    "id": "id trackid objectid targetid identity",
    "left": "left bbleft bboxleft x bbx xmin x1",
    "top": "top bbtop bboxtop y bby ymin y1",
    "width": "width bbwidth bboxwidth w",
    "height": "height bbheight bboxheight h",
    "score": "score conf confidence notignored",
    "class": "class classid cls category",
}
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")


@dataclass(frozen=True)
class _Layout:
    start: int  # the first line of data
    delimiter: str | None  # None: any white space
    columns: dict[str, int]


def read_mot(path: Path) -> Boxes:
    """Read a table as people save it: any common delimiter, with or without a header."""
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_BYTES >> 30} GiB")
    lines = read_text(path).splitlines()
    layout = _find_layout(path, lines)
    if layout is None:
        return Boxes.from_rows([], [])

    numbers = [n for n in range(layout.start, len(lines)) if _holds_data(lines[n])]
    rows = [lines[n] for n in numbers]
    if layout.delimiter != ",":
        rows = [row.replace(",", ".") for row in rows]
    try:
        table = _parse(rows, layout)
    except ValueError:
        row = _first_malformed(rows, layout)
        raise InputError(f"{path}, line {numbers[row] + 1}: {_fault(rows[row], layout)}") from None

    column = _DEFAULTS | dict(zip(layout.columns, table.T, strict=True))
    frames, ids = np.asarray(column["frame"]), np.asarray(column["id"])
    xywh = np.column_stack([column[name] for name in COLUMNS[2:6]])
    with np.errstate(invalid="ignore"):
        faults = {
            "a value is NaN or infinite": ~np.isfinite(table).all(axis=1),
            "the frame is not a whole number from 0": (frames < 0) | (frames != frames.round()),
            f"the frame is past the limit of {MAX_FRAME:,}": frames > MAX_FRAME,
            "the id is not a whole number": (ids != ids.round()) | (np.abs(ids) > 2**53),
            "width or height is negative; points need a size": (xywh[:, 2:] < 0).any(axis=1),
        }
    for cause, bad in faults.items():
        if bad.any():
            raise InputError(f"{path}, line {numbers[bad.argmax()] + 1}: {cause}")
    if len(xywh) > 1 and 0 < np.abs(xywh).max() <= 1:
        raise InputError(f"{path}: the boxes are fractions of the image; give them in pixels")
    first_frame = int(min(frames.min(), 1))
    return Boxes.from_rows(
        frames, xywh, ids, column["score"], column["class"], first_frame=first_frame
    )


def write_mot(path: Path, boxes: Boxes) -> None:
    """Write boxes to a hundredth of a pixel, with -1 in the last three columns."""
    import pyarrow
    import pyarrow.csv

    unused = np.full(len(boxes), -1)
    columns = [boxes.frames, boxes.ids, *boxes.xywh.round(2).T, boxes.scores.round(5)]
    arrays = [  # from_buffers, because pyarrow.array would import pandas
        pyarrow.Array.from_buffers(
            pyarrow.from_numpy_dtype(values.dtype),
            len(values),
            [None, pyarrow.py_buffer(np.ascontiguousarray(values))],
        )
        for values in [*columns, unused, unused, unused]
    ]
    table = pyarrow.Table.from_arrays(arrays, names=[*COLUMNS, "y", "z"])
    with staged_file(path) as scratch:
        pyarrow.csv.write_csv(table, scratch, pyarrow.csv.WriteOptions(include_header=False))


def _holds_data(line: str) -> bool:
    return line.lstrip(' \t,;"')[:1] not in ("", "#")


def _split(line: str, delimiter: str | None) -> list[str]:
    return [field.strip(' \t"') for field in line.split(delimiter)]


def _delimiter(line: str) -> str | None:
    for delimiter in ";\t":
        if line.count(delimiter) >= 4:
            return delimiter
    decimal_commas = len(line.split()) >= 5 and ", " not in line
    return "," if "," in line and not decimal_commas else None


def _find_layout(path: Path, lines: list[str]) -> _Layout | None:
    """Pass over titles and a header to the first row of numbers. None if there are no rows."""
    columns: dict[str, int] = {}
    text_line = None
    for number, line in enumerate(lines):
        delimiter = _delimiter(line)
        fields = _split(line, delimiter)
        numeric = [bool(_NUMBER.fullmatch(field)) for field in fields]
        if _holds_data(line) and (sum(numeric) >= 4 or (numeric[0] and sum(numeric) >= 2)):
            filled = max(place for place, field in enumerate(fields) if field) + 1
            by_position = dict(zip(COLUMNS, range(max(filled, 6)), strict=False))
            return _Layout(number, delimiter, columns or by_position)
        if header := _read_header(f"{path}, line {number + 1}", fields):
            columns, text_line = header, None
        elif _holds_data(line):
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
    if missing := [name for name in COLUMNS if name not in columns | _DEFAULTS]:
        raise InputError(f"{place}: the header has no column for {', '.join(missing)}")
    return columns


def _parse(rows: list[str], layout: _Layout) -> np.ndarray:
    positions = list(layout.columns.values())
    return np.loadtxt(rows, delimiter=layout.delimiter, usecols=positions, quotechar='"', ndmin=2)


def _first_malformed(rows: list[str], layout: _Layout) -> int:
    low, high = 0, len(rows)
    while high - low > 1:
        middle = (low + high) // 2
        try:
            _parse(rows[low:middle], layout)
            low = middle
        except ValueError:
            high = middle
    return low


def _fault(row: str, layout: _Layout) -> str:
    fields = _split(row, layout.delimiter)
    for name, position in layout.columns.items():
        if position >= len(fields):
            return f"the row ends before its {name}"
        if not _NUMBER.fullmatch(fields[position]):
            return f"{name} is '{fields[position][:40]}', not a number"
    return "the row is malformed"
