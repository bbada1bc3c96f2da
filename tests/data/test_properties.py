"""Seeded random boxes come back from every writer, and from every spelling of a table."""

import numpy as np
import pytest

from faunabench.data.boxes import Boxes
from faunabench.data.dataframes import from_frame, to_frame
from faunabench.data.datasets import open_dataset
from faunabench.data.formats.coco import read_detections, write_detections
from faunabench.data.formats.cvat import write_cvat_tracks
from faunabench.data.formats.labelme import write_labelme
from faunabench.data.formats.mot import read_mot, write_mot
from faunabench.data.images import write_jpeg
from faunabench.data.rows import COLUMNS


@pytest.fixture(params=range(15))
def rng(request):
    return np.random.default_rng(request.param)


@pytest.fixture
def tracks(rng):
    present = rng.random((rng.integers(2, 30), 6)) < 0.7
    present[0] = True
    frames, ids = np.nonzero(present)
    xywh = np.c_[rng.uniform(-20, 600, (len(ids), 2)), rng.uniform(2, 90, (len(ids), 2))].round(2)
    return Boxes.from_rows(frames + 1, xywh, ids + 1, rng.uniform(0.1, 1, len(ids)).round(3))


def rows(boxes, scores=True):
    table = np.column_stack([boxes.frames, boxes.ids, boxes.xywh, *[boxes.scores] * scores])
    return sorted(table.round(3).tolist())


def test_mot_cvat_and_data_frames(tracks, tmp_path):
    write_mot(tmp_path / "a.txt", tracks)
    write_cvat_tracks(tmp_path / "a.xml", tracks, tracks.n_frames + 1)
    assert (
        rows(read_mot(tmp_path / "a.txt")) == rows(tracks) == rows(from_frame(to_frame(tracks), ""))
    )
    assert rows(read_mot(tmp_path / "a.xml"), scores=False) == rows(tracks, scores=False)


def test_any_spelling_of_a_table(tracks, rng, tmp_path):
    delimiter, header = rng.choice([",", ", ", ";", "\t", " "]), rng.random() < 0.7
    order = rng.permutation(7) if header else np.arange(7)
    lines = [
        delimiter.join(f"{row[at]:g}" for at in order) for row in rng.permutation(rows(tracks))
    ]
    if delimiter in ";\t" and rng.random() < 0.5:
        lines = [line.replace(".", ",") for line in lines]
    lines.insert(rng.integers(len(lines)), "")
    if header:
        case = rng.choice([str.upper, str.lower, str.title])
        lines = ["Pen 4, May"] * rng.integers(2) + [
            case(delimiter.join(COLUMNS[at] for at in order)),
            *lines,
        ]
    text = "\ufeff" * rng.integers(2) + rng.choice(["\n", "\r\n"]).join(lines)
    (tmp_path / "a.csv").write_bytes(text.encode())
    assert rows(read_mot(tmp_path / "a.csv")) == rows(tracks)


def test_labelme_yolo_and_coco_results(tracks, tmp_path):
    xywh = tracks.xywh
    for kind in ("labelme", "yolo"):
        write_jpeg(tmp_path / kind / "a.jpg", np.zeros((700, 800, 3), np.uint8))
    write_labelme(tmp_path / "labelme/a.jpg", (800, 700), xywh)
    centred = np.c_[xywh[:, :2] + xywh[:, 2:] / 2, xywh[:, 2:]] / [800, 700, 800, 700]
    np.savetxt(tmp_path / "yolo/a.txt", np.c_[np.zeros(len(xywh)), centred])
    for kind in ("labelme", "yolo"):
        with open_dataset(tmp_path / kind) as [image]:
            assert image.xywh == pytest.approx(xywh)
    write_detections(tmp_path / "found.json", {"a.jpg": (found := np.c_[xywh, tracks.scores])})
    assert read_detections(tmp_path / "found.json")["a.jpg"] == pytest.approx(found)
