import json
from collections import Counter

import numpy as np
import pytest

from faunabench.common.errors import InputError
from faunabench.data.datasets import open_dataset
from faunabench.data.images import write_jpeg
from faunabench.data.simulate import simulate

PIXELS = np.zeros((100, 200, 3), np.uint8)
BOX = [80, 30, 40, 20]
YOLO_BOX = "0 0.5 0.4 0.2 0.2\n"  # the same, as fractions of 200 x 100


def yolo(folder, names, label=YOLO_BOX):
    for name in names:
        write_jpeg(folder / f"images/{name}.jpg", PIXELS)
        (folder / f"labels/{name}.txt").parent.mkdir(parents=True, exist_ok=True)
        (folder / f"labels/{name}.txt").write_text(label)
    return folder


def coco(folder, split, names, **changes):
    for name in names:
        write_jpeg(folder / f"{split}2017/{name}.jpg", PIXELS)
    content = {
        "images": [{"id": n, "file_name": f"{name}.jpg"} for n, name in enumerate(names)],
        "annotations": [{"image_id": n, "bbox": BOX} | changes for n in range(len(names))],
    }
    (folder / "annotations").mkdir(exist_ok=True)
    (folder / f"annotations/instances_{split}2017.json").write_text(json.dumps(content))
    return folder


def read(path, seed=0):
    with open_dataset(path, seed) as images:
        return images


def splits(path, seed=0):
    return {image.name: image.split for image in read(path, seed)}


def test_yolo_and_coco_give_the_same_boxes_and_splits(tmp_path):
    coco(coco(tmp_path / "coco", "train", ["a", "b"]), "val", ["a"], iscrowd="0")
    yolo(tmp_path / "yolo", ["train/a", "train/b", "val/a"])
    for folder in ("coco", "yolo"):
        images = read(tmp_path / folder)
        assert [image.split for image in images] == ["train", "train", "val"]
        assert len({image.path for image in images}) == 3
        np.testing.assert_allclose([image.xywh for image in images], [[BOX]] * 3)


def test_data_yaml_names_the_splits(tmp_path):
    yolo(tmp_path, ["first/a", "second/b"])
    (tmp_path / "data.yaml").write_text("path: /elsewhere\ntrain: images/second\nval: images/first")
    assert splits(tmp_path) == {"images/second/b.jpg": "train", "images/first/a.jpg": "val"}


def test_no_video_lands_on_both_sides(tmp_path):
    yolo(tmp_path, [f"pen{video}_frame{frame}" for video in range(10) for frame in range(4)])
    draws = [splits(tmp_path, seed) for seed in range(4)]
    for draw in draws:
        pairs = {(name.split("_")[0], split) for name, split in draw.items()}
        assert Counter(split for _, split in pairs) == {"train": 8, "val": 2}
    assert draws[0] == splits(tmp_path, 0)
    assert any(draw != draws[0] for draw in draws)


def test_frames_of_one_video_are_never_divided(tmp_path):
    yolo(tmp_path, [f"frame_{frame}" for frame in range(10)])
    assert set(splits(tmp_path).values()) == {"train"}


def test_metadata_gives_the_splits(tmp_path):
    yolo(tmp_path, ["a", "b", "c"])
    (tmp_path / "metadata.csv").write_text("Name;Split\na.jpg;Test\nb;validation\n")
    assert list(splits(tmp_path).values()) == ["test", "val", "train"]


def test_split_keeps_whole_sequences_apart(tmp_path, cli):
    simulate(tmp_path / "videos", videos=3, frames=4, animals=5, seed=0)
    cli("split", tmp_path / "videos", "--test", "simulated-2", "-o", tmp_path / "dataset")
    (tmp_path / "dataset").rename(tmp_path / "moved")
    images = read(tmp_path / "moved")
    by_video = {(image.video, image.split) for image in images}
    assert sorted(split for _, split in by_video) == ["test", "train", "val"]
    assert ("simulated-2", "test") in by_video
    assert len(images) == 12 and all(image.path.is_file() for image in images)


def test_a_misspelt_test_video_is_not_trained_on(tmp_path):
    simulate(tmp_path, videos=2, frames=1, animals=5, seed=0)
    (tmp_path / "metadata.csv").write_text("name,split\nsimulated_2,test\n")
    with pytest.raises(InputError, match=r"metadata.csv: unknown sequence 'simulated_2'"):
        read(tmp_path)


@pytest.mark.parametrize(
    ("label", "cause"),
    [("0 100 40 40 20", "fractions"), ("pig 0.5 0.4 0.2 0.2", "not a row"), ("0 0.5", "expected")],
)
def test_a_bad_yolo_label_is_named(tmp_path, label, cause):
    with pytest.raises(InputError, match=f"a.txt, line 2: .*{cause}"):
        read(yolo(tmp_path, ["a"], YOLO_BOX + label))


@pytest.mark.parametrize(
    ("change", "cause"), [({"bbox": [1, 2, 3]}, "bbox"), ({"image_id": 9}, "there is no image 9")]
)
def test_a_bad_coco_annotation_is_named(tmp_path, change, cause):
    with pytest.raises(InputError, match=f"train2017.json, annotation 1: {cause}"):
        read(coco(tmp_path, "train", ["a"], **change))


def test_every_row_of_real_labels_is_read(shared):
    """No file here ends in a newline, so `wc -l` counts a box too few in each."""
    folder = shared / "data/pig_images"
    images = read(folder)
    for split, count, without_area in (("train", 282, 1), ("val", 60, 0)):
        boxes = [len(image.xywh) for image in images if image.split == split]
        values = sum(len(file.read_text().split()) for file in folder.glob(f"labels/{split}/*"))
        assert (len(boxes), sum(boxes)) == (count, values / 5 - without_area)
