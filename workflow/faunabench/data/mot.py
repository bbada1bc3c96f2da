"""MOTChallenge tables: frame, id, left, top, width, height, score, class."""

import array
import io
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from faunabench.common.errors import InputError
from faunabench.common.files import check_size, read_text, staged_file
from faunabench.data.boxes import Boxes
lazy from faunabench.data.cvat import read_cvat_tracks

MAX_FRAME = 50_000_000  # 19 days at 30 frames a second
MAX_FRAME_BOXES = 10_000
_BLOCK_CHARACTERS, _BLOCK_ROWS = 2**19, 2**16  # held as text at a time

COLUMNS = ("frame", "id", "left", "top", "width", "height", "score", "class")
_DEFAULTS = {"id": -1.0, "score": 1.0, "class": -1.0}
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
_GIVE_SIZE = "points need a size: give --point-size PIXELS, or pointSize in seqinfo.ini"
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")


@dataclass(frozen=True)
class _Layout:
    start: int  # the first line of data
    delimiter: str | None  # None: any white space
    columns: dict[str, int]
    headed: bool = False
    point_size: float | None = None


def read_mot(path: Path, point_size: float | None = None) -> Boxes:
    """Read a table as people save it: any common delimiter, with or without a header.

    A point, which has no width and height, becomes a square of `point_size` pixels round it.
    """
    if path.suffix.lower() == ".xml":
        return checked_boxes(path, read_cvat_tracks(path), COLUMNS[:6])
    check_size(path)
    lines = (line for _, block in _blocks(path) for line in io.StringIO(block))
    layout = _find_layout(path, (line.rstrip("\n") for line in lines), point_size)
    if layout is None:
        return Boxes.from_rows([], [])

    table = array.array("d")  # grows in place
    for number, block in _blocks(path, layout.start):
        rows = _parse_regular(block, layout)
        if rows is None or _first_invalid(rows, layout.columns, point_size):
            rows = _parse_by_line(path, number, block, layout)
        table.frombytes(rows.tobytes())
    rows = np.frombuffer(table).reshape(-1, len(layout.columns))
    boxes = _as_boxes(path, rows, layout.columns, point_size)
    if not layout.headed and _look_like_corners(boxes.xywh):
        raise InputError(
            f"{path}, frame {boxes.frames[0]} and on: width and height look like the far corner. "
            "Say which they are in a first row: frame,id,x1,y1,x2,y2 or frame,id,x,y,width,height"
        )
    return boxes


def checked_boxes(source: object, rows: np.ndarray, names: Collection[str]) -> Boxes:
    """From numbers that did not come from text, with the same checks."""
    if fault := _first_invalid(rows, names, None):
        raise InputError(f"{source}, box {fault[0] + 1}: {fault[1]}")
    return _as_boxes(source, rows, names, None)


def _as_boxes(
    source: object, rows: np.ndarray, names: Collection[str], point_size: float | None
) -> Boxes:
    column = _columns(rows, names)
    xywh = np.column_stack([column[name] for name in COLUMNS[2:6]])
    if point_size:
        points = (xywh[:, 2:] <= 0).all(axis=1)
        xywh[points] = np.pad(
            xywh[points, :2] - point_size / 2, [(0, 0), (0, 2)], constant_values=point_size
        )
    if len(xywh) and not xywh[:, 2:].any():
        raise InputError(f"{source}: no box has a size; {_GIVE_SIZE}")
    if len(xywh) > 1 and 0 < max(xywh.max(), -xywh.min()) <= 1:
        place = f"{source}, frame {column['frame'].min():.0f} and on"
        raise InputError(f"{place}: the boxes are fractions of the image; give them in pixels")
    first = int(column["frame"].min(initial=1))
    boxes = Boxes.from_rows(
        column["frame"], xywh, column["id"], column["score"], column["class"], first_frame=first
    )
    if len(boxes) > MAX_FRAME_BOXES and (counts := np.diff(boxes.offsets)).max() > MAX_FRAME_BOXES:
        place = f"{source}, frame {counts.argmax() + first}"
        raise InputError(f"{place}: has more than the limit of {MAX_FRAME_BOXES:,} boxes")
    return boxes


def _columns(rows: np.ndarray, names: Collection[str]) -> dict[str, Any]:
    column: dict[str, Any] = _DEFAULTS | dict(zip(names, rows.T, strict=True))
    for side, near, far in (("width", "left", "right"), ("height", "top", "bottom")):
        if side not in column:
            column[side] = column[far] - column[near] if far in column else np.full(len(rows), -1)
    return column


def _look_like_corners(xywh: np.ndarray) -> bool:
    """Every size exceeds its coordinate, and the two vary together."""
    near, far = xywh[:, :2], xywh[:, 2:]
    if len(xywh) < 4 or not (far > near).all():
        return False
    return bool(((far - near).std(axis=0) < 0.5 * far.std(axis=0) - 0.5).any())


def write_mot(path: Path, boxes: Boxes) -> None:
    """Write boxes to a hundredth of a pixel, with -1 in the last three columns."""
    import pyarrow.csv

    frames, options = boxes.frames, pyarrow.csv.WriteOptions(include_header=False)
    with staged_file(path) as scratch, scratch.open("wb") as file:
        for start in range(0, len(boxes), _BLOCK_ROWS):
            rows = slice(start, start + _BLOCK_ROWS)
            xywh, scores = boxes.xywh[rows].round(2), boxes.scores[rows].round(5)
            unused = np.full(len(scores), -1)
            arrays = [  # from_buffers, because pyarrow.array would import pandas
                pyarrow.Array.from_buffers(
                    pyarrow.from_numpy_dtype(values.dtype),
                    len(values),
                    [None, pyarrow.py_buffer(np.ascontiguousarray(values))],
                )
                for values in [frames[rows], boxes.ids[rows], *xywh.T, scores, *[unused] * 3]
            ]
            table = pyarrow.Table.from_arrays(arrays, names=[*COLUMNS, "y", "z"])
            pyarrow.csv.write_csv(table, file, options)


def _blocks(path: Path, start: int = 0) -> Iterator[tuple[int, str]]:
    """Yield runs of whole lines from line `start` on, each with the index of its first line."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            for _ in range(start):
                file.readline()
            while block := file.read(_BLOCK_CHARACTERS) + file.readline():
                yield start, block
                start += block.count("\n")
    except UnicodeDecodeError:
        read_text(path)  # says where
        raise


def _parse_regular(block: str, layout: _Layout) -> np.ndarray | None:
    """Several times faster than `_parse_by_line`, but only for rows of plain numbers, all alike."""
    import pyarrow.csv

    names = [f"f{position}" for position in layout.columns.values()]
    if layout.delimiter is None or "#" in block:
        return None
    try:
        table = pyarrow.csv.read_csv(
            pyarrow.py_buffer(block.encode()),
            pyarrow.csv.ReadOptions(use_threads=False, autogenerate_column_names=True),
            pyarrow.csv.ParseOptions(delimiter=layout.delimiter, quote_char=False),
            pyarrow.csv.ConvertOptions(
                include_columns=names,
                column_types=dict.fromkeys(names, pyarrow.float64()),
                null_values=[],
            ),
        )
    except pyarrow.ArrowInvalid, pyarrow.ArrowKeyError:
        return None
    return np.concatenate([np.asarray(batch.to_tensor()) for batch in table.to_batches()])


def _parse_by_line(path: Path, first_line: int, block: str, layout: _Layout) -> np.ndarray:
    """Pass over blank rows and comments, accept decimal commas, and name a faulty line."""
    lines = block.split("\n")
    numbers = [number for number, line in enumerate(lines) if _holds_data(line)]
    if not numbers:
        return np.empty(0)
    rows = [lines[number] for number in numbers]
    if layout.delimiter != ",":
        rows = [row.replace(",", ".") for row in rows]
    try:
        table = _parse(rows, layout)
        fault = _first_invalid(table, layout.columns, layout.point_size)
    except ValueError:
        row = _first_malformed(rows, layout)
        fault = row, _fault(rows[row], layout)
    if fault:
        raise InputError(f"{path}, line {first_line + numbers[fault[0]] + 1}: {fault[1]}")
    return table


def _first_invalid(
    table: np.ndarray, names: Collection[str], point_size: float | None
) -> tuple[int, str] | None:
    """A row whose numbers make no sense, and why."""
    column = _columns(table, names)
    frames, ids = np.asarray(column["frame"]), np.asarray(column["id"])
    sides = np.minimum(column["width"], column["height"])
    sized = bool(point_size) & (np.maximum(column["width"], column["height"]) <= 0)
    with np.errstate(invalid="ignore"):
        faults = {
            "a value is NaN or infinite": ~np.isfinite(table),
            "the frame is not a whole number from 0": (frames < 0) | (frames != frames.round()),
            f"the frame is past the limit of {MAX_FRAME:,}": frames > MAX_FRAME,
            "the id is not a whole number": (ids != ids.round()) | (np.abs(ids) > 2**53),
            f"width or height is negative or missing; {_GIVE_SIZE}": (sides < 0) & ~sized,
        }
    for cause, bad in faults.items():
        if bad.any():
            row = int(bad.nonzero()[0][0])
            return row, f"{cause} (frame {frames[row]:g})"
    return None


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


def _find_layout(path: Path, lines: Iterable[str], point_size: float | None) -> _Layout | None:
    """Pass over titles and a header to the first row of numbers. None if there are no rows."""
    columns: dict[str, int] = {}
    text_line = None
    for number, line in enumerate(lines):
        delimiter = _delimiter(line)
        fields = _split(line, delimiter)
        numeric = [bool(_NUMBER.fullmatch(field)) for field in fields]
        if _holds_data(line) and (sum(numeric) >= 4 or (numeric[0] and sum(numeric) >= 2)):
            filled = max(place for place, field in enumerate(fields) if field) + 1
            by_position = dict(
                zip(COLUMNS, range(4 if filled == 4 else max(filled, 6)), strict=False)
            )
            return _Layout(number, delimiter, columns or by_position, bool(columns), point_size)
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
    sizes = next((pair for pair in _SIZES if columns.keys() & pair), ())  # none for points
    if missing := [name for name in ("frame", "left", "top", *sizes) if name not in columns]:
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
