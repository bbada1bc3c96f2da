"""Files as labelme and CVAT write them."""

import base64
import json

import numpy as np
import pytest

from faunabench.common.errors import InputError
from faunabench.data.datasets import open_dataset
from faunabench.data.images import read_image, write_jpeg
from faunabench.data.sequences import find_sequences

PIXELS = np.zeros((60, 80, 3), np.uint8)


def boxes(path):
    with open_dataset(path) as images:
        return {image.name: image.xywh.round(6).tolist() for image in images}


def labelme(path, *shapes, **more):
    shapes = [
        {"label": "pig", "shape_type": kind, "points": points, "group_id": group}
        for kind, points, group in shapes
    ]
    content = {"shapes": shapes, "imagePath": "..\\old\\a.jpg", "imageWidth": 80, "imageHeight": 60}
    path.write_text(json.dumps(content | more))


def test_real_labelme_files(shared):
    found = boxes(shared / "data/exports/labelme")
    assert [len(each) for each in found.values()] == [2, 3]
    assert found["2011_000003.jpg"][1] == [365, 83, 135, 250]


def test_labelmes_shapes(tmp_path):
    for name in ("a", "unlabelled"):
        write_jpeg(tmp_path / f"{name}.jpg", PIXELS)
    labelme(
        tmp_path / "a.json",
        ("rectangle", [[30, 40], [10, 20]], None),
        ("circle", [[10, 10], [13, 14]], None),
        ("polygon", [[1, 1], [5, 2], [3, 4]], 7),
        ("polygon", [[11, 1], [15, 2], [13, 9]], 7),
    )
    assert boxes(tmp_path) == {"a.jpg": [[10, 20, 20, 20], [5, 5, 10, 10], [1, 1, 14, 8]]}


def test_a_cut_off_labelme_file_is_named(tmp_path):
    labelme(tmp_path / "a.json", ("rectangle", [[1, 1], [5, 5]], None))
    (tmp_path / "b.jpg").touch()
    (tmp_path / "b.json").write_text('{"shapes": [')
    with pytest.raises(InputError, match=r"b\.json, line 1: not JSON"):
        boxes(tmp_path)


def test_an_image_inside_its_labelme_file(tmp_path):
    write_jpeg(tmp_path / "gone.jpg", PIXELS)
    data = base64.b64encode((tmp_path / "gone.jpg").read_bytes()).decode()
    labelme(tmp_path / "a.json", ("rectangle", [[1, 1], [5, 5]], None), imageData=data)
    with open_dataset(tmp_path) as [image]:
        assert read_image(image.path).shape == PIXELS.shape


def test_a_labelme_point_asks_for_a_size(tmp_path):
    labelme(tmp_path / "a.json", ("point", [[1, 1]], None))
    with pytest.raises(InputError, match=r"a\.json: a point has no size"):
        boxes(tmp_path)


def test_cvat_for_images(tmp_path):
    write_jpeg(tmp_path / "images/frame_000000.jpg", PIXELS)
    (tmp_path / "annotations.xml").write_text(
        """<annotations><version>1.1</version>
        <image id="0" name="frame_000000" width="80" height="60">
          <box label="pig" xtl="10" ytl="20" xbr="30" ybr="30" occluded="0"/>
          <box label="pig" xtl="10" ytl="20" xbr="30" ybr="30" rotation="90"/>
          <polygon label="pig" points="1,1;5,2;3,4"/>
          <ellipse label="pig" cx="40" cy="30" rx="8" ry="4"/>
          <tag label="night"/>
        </image></annotations>"""
    )
    expected = [[10, 20, 20, 10], [15, 15, 10, 20], [1, 1, 4, 3], [32, 26, 16, 8]]
    assert boxes(tmp_path) == {"images/frame_000000.jpg": expected}


def test_cvats_xml_and_mot_exports_of_one_task_agree(tmp_path):
    for folder in ("xml", "mot/gt"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "xml/annotations.xml").write_text(
        """<annotations><track id="0" label="pig">
          <box frame="0" keyframe="1" outside="0" xtl="1" ytl="2" xbr="4" ybr="6"/>
          <box frame="1" keyframe="0" outside="0" xtl="2" ytl="2" xbr="5" ybr="6"/>
          <box frame="2" keyframe="1" outside="1" xtl="3" ytl="2" xbr="6" ybr="6"/>
        </track></annotations>"""
    )
    (tmp_path / "mot/gt/gt.txt").write_text(
        "1,1,1.0,2.0,3.0,4.0,1,1,1.0\n2,1,2.0,2.0,3.0,4.0,1,1,1.0\n"
    )
    (tmp_path / "mot/gt/labels.txt").write_text("pig\n")
    for sequence in find_sequences(tmp_path):
        truth = sequence.truth()
        assert np.column_stack([truth.frames, truth.ids, truth.xywh]).tolist() == [
            [1, 1, 1, 2, 3, 4],
            [2, 1, 2, 2, 3, 4],
        ]
    assert len(find_sequences(tmp_path)) == 2


@pytest.mark.parametrize(
    "folder, count",
    [
        ("pigs9", 1),
        ("pigs15_sparse", 1),
        ("animaltrack_pigs", 3),
        ("arenas", 2),
        ("bee24", 2),
        ("dancetrack", 12),
        ("mot17", 2),
        ("videos", 3),
    ],
)
def test_every_row_of_the_real_data_is_read(shared, folder, count):
    sequences = find_sequences(shared / "data" / folder)
    assert len(sequences) == count
    for each in sequences:
        for file in filter(None, (each.truth_file, each.detections_file)):
            rows = [line for line in file.read_text().splitlines() if line[:1].isdigit()]
            assert len(each.read_table(file)) == len(rows)
