import numpy as np
import pytest

from faunabench.common.errors import InputError
from faunabench.data.boxes import Boxes
from faunabench.data.formats.mot import read_mot, write_mot

CLEAN = "1,7,10.5,20,30,40,0.9,-1,-1,-1\n3,8,11,21.25,31,41,0.5,-1,-1,-1\n"
AS_SAVED = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "spaces after commas": CLEAN.replace(",", ", "),
    "spaces": CLEAN.replace(",", " "),
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "title and header": "Pen 4\nframe,id,bb_left,bb_top,bb_width,bb_height,conf,x,y,z\n" + CLEAN,
    "empty rows": "\n" + CLEAN.replace("\n", "\n,,,,,,,,,\n"),
    "unsorted": "".join(reversed(CLEAN.splitlines(keepends=True))),
    "padded and float ids": "001,7.0,10.5,20,30,40,0.9\n003,8.0,11,21.25,31,41,0.5",
    "columns moved": "id,frame,score,w,h,x,y\n7,1,0.9,30,40,10.5,20\n8,3,0.5,31,41,11,21.25\n",
}


def read(tmp_path, text):
    path = tmp_path / "boxes.txt"
    path.write_bytes(text.encode())
    return read_mot(path)


@pytest.mark.parametrize("form", AS_SAVED)
def test_tables_as_people_save_them(tmp_path, form):
    boxes = read(tmp_path, AS_SAVED[form])
    assert boxes.frames.tolist() == [1, 3]
    assert boxes.offsets.tolist() == [0, 1, 1, 2]
    assert boxes.ids.tolist() == [7, 8]
    assert boxes.xywh.tolist() == [[10.5, 20, 30, 40], [11, 21.25, 31, 41]]
    assert boxes.scores.tolist() == [0.9, 0.5]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("4,1,10,oops,30,40,1,-1", "top is 'oops', not a number"),
        ("4,1,10,20", "the row ends before its width"),
        ("4,1,10,20,nan,40,1,-1", "NaN"),
        ("4,1,10,20,-1,-1,1,-1", "negative"),
        ("4.5,1,10,20,30,40,1,-1", "frame is not a whole number"),
        ("9e12,1,10,20,30,40,1,-1", "past the limit"),
    ],
)
def test_a_bad_row_is_named(tmp_path, row, cause):
    with pytest.raises(InputError, match=f"boxes.txt, line 3: .*{cause}"):
        read(tmp_path, CLEAN + row)


def test_an_empty_file_has_no_boxes(tmp_path):
    assert len(read(tmp_path, "")) == 0


def test_output_counts_frames_as_its_input_does(tmp_path):
    boxes = Boxes.from_rows([0, 2], [[1.234, 2, 3, 4], [5, 6, 7, 8]], [1, 2], 0.5, first_frame=0)
    write_mot(tmp_path / "out.txt", boxes)
    assert np.loadtxt(tmp_path / "out.txt", delimiter=",").tolist() == [
        [0, 1, 1.23, 2, 3, 4, 0.5, -1, -1, -1],
        [2, 2, 5, 6, 7, 8, 0.5, -1, -1, -1],
    ]
    assert read_mot(tmp_path / "out.txt").first_frame == 0


def test_real_table_that_counts_from_zero(shared):
    file = shared / "data/pigs9/09080902/gt/gt.txt"
    boxes = read_mot(file)
    assert (boxes.first_frame, boxes.n_frames) == (0, 12_000)
    assert len(boxes) == len(file.read_text().splitlines())
    assert set(boxes.ids) == set(range(9))
