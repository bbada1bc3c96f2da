"""COCO average precision, from hotcoco. All animals are one class."""

from collections.abc import Iterable, Mapping
from pathlib import PurePosixPath

import hotcoco
import numpy as np

from faunabench.common.errors import InputError
from faunabench.data.images import LabelledImage


def average_precision(
    images: Iterable[LabelledImage], detections: Mapping[str, np.ndarray]
) -> dict[str, float]:
    """AP, AP50 and AP75 in percent, over each image's 100 best detections.

    `detections` holds (n, 5) rows of left, top, width, height and score, by image name.
    """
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
    evaluation = hotcoco.COCOeval(truth, truth.load_res(np.concatenate(found)), "bbox")
    evaluation.evaluate()
    evaluation.accumulate()
    evaluation.summary_lines()
    # COCO gives -1 where there is no true box.
    return {
        name: 100 * max(float(value), 0)
        for name, value in zip(("AP", "AP50", "AP75"), evaluation.stats, strict=False)
    }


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
