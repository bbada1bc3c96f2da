"""MOTChallenge tables: frame, id, left, top, width, height, score, class."""

import array
import io
from collections.abc import Iterator
from pathlib import Path

import numpy as np
lazy import pyarrow.csv

from faunabench.common.errors import InputError
from faunabench.common.files import check_size, read_text, staged_file
from faunabench.data.boxes import Boxes
from faunabench.data.formats.layout import NUMBER, Layout, find_layout, holds_data, split_fields
from faunabench.data.rows import COLUMNS, as_boxes, checked_boxes, first_invalid
lazy from faunabench.data.formats.cvat import read_cvat_tracks

_BLOCK_CHARACTERS, _BLOCK_ROWS = 2**19, 2**16  # held as text at a time


def read_mot(path: Path, point_size: float | None = None) -> Boxes:
    """Read a table as people save it: any common delimiter, with or without a header.

    A point, which has no width and height, becomes a square of `point_size` pixels round it.
    """
    if path.suffix.lower() == ".xml":
        return checked_boxes(path, read_cvat_tracks(path), COLUMNS[:6])
    check_size(path)
    lines = (line for _, block in _blocks(path) for line in io.StringIO(block))
    layout = find_layout(path, (line.rstrip("\n") for line in lines), point_size)
    if layout is None:
        return Boxes.from_rows([], [])

    table = array.array("d")  # grows in place
    for number, block in _blocks(path, layout.start):
        rows = _parse_regular(block, layout)
        if rows is None or first_invalid(rows, layout.columns, point_size):
            rows = _parse_by_line(path, number, block, layout)
        table.frombytes(rows.tobytes())
    rows = np.frombuffer(table).reshape(-1, len(layout.columns))
    boxes = as_boxes(path, rows, layout.columns, point_size)
    if not layout.headed and _look_like_corners(boxes.xywh):
        raise InputError(
            f"{path}, frame {boxes.frames[0]} and on: width and height look like the far corner. "
            "Say which they are in a first row: frame,id,x1,y1,x2,y2 or frame,id,x,y,width,height"
        )
    return boxes


def _look_like_corners(xywh: np.ndarray) -> bool:
    """Every size exceeds its coordinate, and the two vary together."""
    near, far = xywh[:, :2], xywh[:, 2:]
    if len(xywh) < 4 or not (far > near).all():
        return False
    return bool(((far - near).std(axis=0) < 0.5 * far.std(axis=0) - 0.5).any())


def write_mot(path: Path, boxes: Boxes) -> None:
    """Write boxes to a hundredth of a pixel, with -1 in the last three columns."""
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


def _parse_regular(block: str, layout: Layout) -> np.ndarray | None:
    """Several times faster than `_parse_by_line`, but only for rows of plain numbers, all alike."""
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


def _parse_by_line(path: Path, first_line: int, block: str, layout: Layout) -> np.ndarray:
    """Pass over blank rows and comments, accept decimal commas, and name a faulty line."""
    lines = block.split("\n")
    numbers = [number for number, line in enumerate(lines) if holds_data(line)]
    if not numbers:
        return np.empty(0)
    rows = [lines[number] for number in numbers]
    if layout.delimiter != ",":
        rows = [row.replace(",", ".") for row in rows]
    try:
        table = _parse(rows, layout)
        fault = first_invalid(table, layout.columns, layout.point_size)
    except ValueError:
        row = _first_malformed(rows, layout)
        fault = row, _fault(rows[row], layout)
    if fault:
        raise InputError(f"{path}, line {first_line + numbers[fault[0]] + 1}: {fault[1]}")
    return table


def _parse(rows: list[str], layout: Layout) -> np.ndarray:
    positions = list(layout.columns.values())
    return np.loadtxt(rows, delimiter=layout.delimiter, usecols=positions, quotechar='"', ndmin=2)


def _first_malformed(rows: list[str], layout: Layout) -> int:
    low, high = 0, len(rows)
    while high - low > 1:
        middle = (low + high) // 2
        try:
            _parse(rows[low:middle], layout)
            low = middle
        except ValueError:
            high = middle
    return low


def _fault(row: str, layout: Layout) -> str:
    fields = split_fields(row, layout.delimiter)
    for name, position in layout.columns.items():
        if position >= len(fields):
            return f"the row ends before its {name}"
        if not NUMBER.fullmatch(fields[position]):
            return f"{name} is '{fields[position][:40]}', not a number"
    return "the row is malformed"
