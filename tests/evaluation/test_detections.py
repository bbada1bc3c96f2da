from pathlib import Path

import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from faunabench.common.errors import InputError
from faunabench.data.images import LabelledImage
from faunabench.evaluation.detections import average_precision, by_image


def image(name, xywh):
    return LabelledImage(name, Path(name), 400, 300, np.reshape(xywh, (-1, 4)))


def test_average_precision_equals_pycocotools():
    random = np.random.default_rng(0)
    truth = [
        np.c_[random.uniform(0, 250, (n, 2)), random.uniform(20, 90, (n, 2))] for n in range(9)
    ]
    found = [
        np.c_[np.r_[boxes, boxes] + random.normal(0, 4, (2 * n, 4)), random.random(2 * n)]
        for n, boxes in enumerate(truth)
    ]
    ours = average_precision(
        [image(str(n), boxes) for n, boxes in enumerate(truth)],
        {str(n): rows for n, rows in enumerate(found)},
    )

    boxes = [(n, box) for n, rows in enumerate(truth) for box in rows.tolist()]
    coco = COCO()
    coco.dataset = {
        "info": {},
        "images": [{"id": n} for n in range(9)],
        "categories": [{"id": 1}],
        "annotations": [
            {"id": k, "image_id": n, "category_id": 1, "bbox": box, "area": 1, "iscrowd": 0}
            for k, (n, box) in enumerate(boxes, 1)
        ],
    }
    coco.createIndex()
    results = np.array([[n, *row, 1] for n, rows in enumerate(found) for row in rows])
    peer = COCOeval(coco, coco.loadRes(results), "bbox")
    peer.evaluate()
    peer.accumulate()
    peer.summarize()
    assert list(ours.values()) == pytest.approx(100 * peer.stats[:3])


def test_an_image_without_detections_counts_as_missed():
    images = [image("a", [0, 0, 10, 10]), image("b", [0, 0, 10, 10])]
    # Precision is 1 up to recall 0.5: at 51 of COCO's 101 points.
    assert average_precision(images, {"a": np.array([[0, 0, 10, 10, 1]])})["AP"] == pytest.approx(
        100 * 51 / 101
    )
    assert average_precision(images, {})["AP"] == 0


def test_an_ambiguous_image_name_is_refused():
    images = [image("train/a.jpg", []), image("val/a.jpg", [])]
    with pytest.raises(InputError, match=r"a.jpg could be train/a.jpg or val/a.jpg"):
        by_image(images, {"a.jpg": np.zeros((0, 5))}, "detections.json")
