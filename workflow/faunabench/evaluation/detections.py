"""COCO average precision, from hotcoco. All animals are one class."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath

import hotcoco
import numpy as np

from faunabench.common.errors import InputError
from faunabench.data.images import LabelledImage

IOU_THRESHOLDS = range(50, 100, 5)  # percent


@dataclass(frozen=True, eq=False)
class Matches:
    """The detections of some images, by falling score, and what they hit at each IoU threshold."""

    rows: np.ndarray  # (n, 5) left, top, width, height, score
    image: np.ndarray  # (n,) an index into the images
    truth: np.ndarray  # (thresholds, n) an index into that image's boxes, or -1
    ignored: np.ndarray  # (thresholds, n) true on a crowd region

    @property
    def hits(self) -> np.ndarray:
        return self.truth >= 0

    @property
    def false_alarms(self) -> np.ndarray:
        return ~self.hits & ~self.ignored


def average_precision(
    images: Iterable[LabelledImage], detections: Mapping[str, np.ndarray]
) -> dict[str, float]:
    """AP, AP50 and AP75 in percent, over each image's 100 best detections.

    `detections` holds (n, 5) rows of left, top, width, height and score, by image name.
    """
    evaluation = _evaluation(images, detections)
    evaluation.evaluate()
    evaluation.accumulate()
    evaluation.summary_lines()
    # COCO gives -1 where there is no true box.
    return {
        name: 100 * max(float(value), 0)
        for name, value in zip(("AP", "AP50", "AP75"), evaluation.stats, strict=False)
    }


def match(
    images: list[LabelledImage], detections: Mapping[str, np.ndarray], most: int = 100
) -> Matches:
    """Match the `most` best detections of each image as COCO does, best first."""
    evaluation = _evaluation(images, detections)
    evaluation.params.area_rng = evaluation.params.area_rng[:1]  # all sizes at once
    evaluation.params.max_dets = [most]
    evaluation.evaluate()
    results = [each for each in evaluation.eval_imgs if each and each["dtIds"]]

    def joined(key: str, *shape: int) -> np.ndarray:
        parts = [np.zeros((*shape, 0), int), *(each[key] for each in results)]
        return np.concatenate(parts, axis=-1)

    given = [np.reshape(detections.get(image.name, []), (-1, 5)) for image in images]
    numbers = joined("dtIds") - 1
    rows = np.concatenate(given)[numbers]
    owner = np.repeat(np.arange(len(images)), [len(each) for each in given])[numbers]
    first_box = np.cumsum([1, *(len(image.xywh) + len(image.crowds) for image in images)])
    truth, ignored = (joined(key, len(IOU_THRESHOLDS)) for key in ("dtMatches", "dtIgnore"))
    truth = np.where((truth > 0) & (ignored == 0), truth - first_box[owner], -1)
    order = np.argsort(-rows[:, 4], kind="stable")
    return Matches(rows[order], owner[order], truth[:, order], ignored[:, order] > 0)


def by_image(
    images: list[LabelledImage], detections: Mapping[str, np.ndarray], source: object
) -> dict[str, np.ndarray]:
    """Rename detections after the dataset's images; a name may lack the leading folders."""
    endings: dict[str, list[str]] = {}
    for image in images:
        parts = PurePosixPath(image.name).parts
        for start in range(1, len(parts)):
            endings.setdefault("/".join(parts[start:]), []).append(image.name)
    endings |= {image.name: [image.name] for image in images}
    for name in detections:
        if len(matches := endings.get(name, [])) != 1:
            cause = f"could be {' or '.join(matches[:2])}" if matches else "is not in the truth"
            raise InputError(f"{source}: image {name} {cause}")
    return {endings[name][0]: rows for name, rows in detections.items()}


def _evaluation(
    images: Iterable[LabelledImage], detections: Mapping[str, np.ndarray]
) -> hotcoco.COCOeval:
    """Images, true boxes and detections are each numbered from 1, in the order given."""
    entries, annotations, found = [], [], [np.zeros((0, 7))]
    for image_id, image in enumerate(images, 1):
        entries.append(
            {"id": image_id, "file_name": image.name, "width": image.width, "height": image.height}
        )
        annotations += [
            {"image_id": image_id, "bbox": box, "area": box[2] * box[3], "iscrowd": is_crowd}
            for is_crowd, boxes in enumerate([image.xywh, image.crowds])
            for box in boxes.tolist()
        ]
        rows = np.reshape(detections.get(image.name, []), (-1, 5))
        found.append(np.c_[np.full(len(rows), image_id), rows, np.ones(len(rows))])

    truth = hotcoco.COCO(
        {
            "images": entries,
            "annotations": [
                {"id": number, "category_id": 1, **annotation}
                for number, annotation in enumerate(annotations, 1)
            ],
            "categories": [{"id": 1, "name": "animal"}],
        }
    )
    return hotcoco.COCOeval(truth, truth.load_res(np.concatenate(found)), "bbox")
