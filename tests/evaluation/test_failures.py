from pathlib import Path

import numpy as np

from faunabench.data.images import LabelledImage
from faunabench.evaluation.failures import count_errors, find_failures


def image(name, xywh, crowds=()):
    boxes, crowds = np.reshape(xywh, (-1, 4)), np.reshape(crowds, (-1, 4))
    return LabelledImage(name, Path(name), 400, 300, boxes, crowds=crowds)


def test_each_kind_of_error_is_told_apart():
    images = [
        image("empty", []),
        image("crowd", [0, 0, 10, 10], crowds=[100, 100, 50, 50]),
        image("pen", [[0, 0, 10, 10], [20, 0, 10, 10], [40, 0, 10, 10]]),
    ]
    detections = {
        "crowd": np.array([[0, 0, 10, 10, 0.4], [110, 110, 10, 10, 0.4]]),
        "pen": np.array(
            [
                [80, 0, 10, 10, 0.01],  # would only lower F1
                [0, 0, 10, 8, 0.4],  # IoU 0.8
                [0, 0, 10, 10, 0.3],  # a second box on the same animal
                [20, 0, 10, 6, 0.2],  # IoU 0.6
            ]
        ),
    }
    threshold, errors = find_failures(images, detections)
    assert threshold == 0.2
    assert [boxes.tolist() for boxes in errors[2]] == [
        [[40, 0, 10, 10]],
        [[0, 0, 10, 10]],
        [[20, 0, 10, 6]],
    ]
    assert count_errors(images, detections).tolist() == [0, 0, 3]
    assert count_errors(images, {}).tolist() == [0, 1, 3]


def test_a_flock_is_not_cut_to_cocos_hundred_detections():
    flock = np.c_[np.arange(150) * 20, np.zeros(150), np.full((150, 2), 10)]
    assert count_errors([image("a", flock)], {"a": np.c_[flock, np.ones(150)]}).tolist() == [0]
