"""The races' inputs. All are simulated, from the seed in SEED (default 0)."""

import json
import os
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from faunabench.common.files import write_json, write_text
from faunabench.data.boxes import Boxes, to_xyxy
from faunabench.data.formats.coco import write_detections
from faunabench.data.formats.cvat import write_cvat_tracks
from faunabench.data.formats.labelme import write_labelme
from faunabench.data.formats.mot import write_mot
from faunabench.data.images import write_jpeg
from faunabench.data.simulated.pen import Pen
from faunabench.data.video import write_video
from faunabench.evaluation.tracks import score_sequences

SCRATCH = tempfile.TemporaryDirectory()
SIZE = np.array([1280, 720])
ANIMALS, RUNS = 20, 10
DISTINCT_PICTURES = 50  # further stills are links to these

random = np.random.default_rng(int(os.environ.get("SEED", 0)))


def made_once(fill: Callable[..., None]) -> Callable[..., Path]:
    @cache
    def make(*sizes: int) -> Path:
        fill(folder := Path(tempfile.mkdtemp(dir=SCRATCH.name)), *sizes)
        return folder

    return make


def circling(frames: int, animals: int) -> Boxes:
    """Animals of 40 pixels circle over their neighbours' ground, at any size of the herd."""
    when, who = np.indices((frames, animals)).reshape(2, -1)
    homes = random.uniform(0, 120 * np.sqrt(animals), (animals, 2))
    pace, phase = random.uniform(0.005, 0.03, (animals, 2)), random.uniform(0, 7, (animals, 2))
    corners = homes[who] + 120 * (1 + np.sin(when[:, None] * pace[who] + phase[who]))
    return Boxes.from_rows(when + 1, np.c_[corners, np.full_like(corners, 40)], who + 1, classes=1)


def detected(truth: Boxes) -> Boxes:
    """With jitter, scores, and one box in twenty missed. The ids stay."""
    found = replace(
        truth,
        xywh=np.abs(random.normal(truth.xywh, truth.xywh[:, 2:].mean() / 40)),
        scores=random.triangular(0.3, 1, 1, len(truth)),
    )
    return found.select(random.random(len(truth)) > 0.05)


def tracked(truth: Boxes) -> Boxes:
    """An animal gets a new id about every 300 frames."""
    found, ids = detected(truth), truth.ids.max() + 1
    delays = random.integers(300, size=ids)[found.ids]
    return replace(found, ids=found.ids + ids * ((found.frames + delays) // 300))


def save_sequence(folder: Path, name: str, truth: Boxes) -> None:
    """As videos/NAME/, and as NAME.txt in each of truth/, found/ and tracks/."""
    home, found = folder / "videos" / name, detected(truth)
    write_mot(flat := folder / f"truth/{name}.txt", truth)
    pedestrians = flat.read_text().replace(",-1,-1,-1", ",1,1")  # which the peers insist on
    for file in (home / "gt/gt.txt", flat):
        write_text(file, pedestrians)
    for file in (home / "det/det.txt", folder / f"found/{name}.txt"):
        write_mot(file, replace(found, ids=np.full(len(found), -1)))
    write_mot(folder / f"tracks/{name}.txt", tracked(truth))
    write_text(home / "seqinfo.ini", f"[Sequence]\nseqLength={truth.n_frames}\nframeRate=15\n")


@made_once
def herd(folder: Path, frames: int, animals: int = ANIMALS, videos: int = 1) -> None:
    for number in range(videos):
        save_sequence(folder, f"pen{number}", circling(frames, animals))


@made_once
def cvat_tracks(folder: Path, frames: int) -> None:
    write_cvat_tracks(folder / "pen0.xml", circling(frames, ANIMALS), frames)


@made_once
def scores(folder: Path, videos: int) -> None:
    """What `evaluate -o` saves of several trackers. Its size does not depend on the frames."""
    truths = {f"pen{number}": circling(30, ANIMALS) for number in range(videos)}
    for name, truth in truths.items():
        save_sequence(folder, name, truth)
    for run in range(RUNS):
        pairs = {name: (truth, tracked(truth)) for name, truth in truths.items()}
        write_json(folder / f"run{run}.json", score_sequences(pairs))


def filmed(frames: int, animals: int = ANIMALS) -> tuple[Boxes, Iterator[np.ndarray]]:
    truth, pictures = Pen().make(random, 0, frames, animals)
    truth = replace(truth, xywh=truth.xywh * np.tile(SIZE / Pen.size, 2))
    return truth, (cv2.resize(each, SIZE.tolist()) for each in pictures)


@made_once
def film(folder: Path, frames: int, animals: int = ANIMALS) -> None:
    truth, pictures = filmed(frames, animals)
    save_sequence(folder, "pen0", truth)
    write_video(folder / "videos/pen0/video.mp4", pictures, 15)


@made_once
def stills(folder: Path, count: int) -> None:
    """The same images in each format, and two detectors' 100 boxes for each."""
    truth, pictures = filmed(DISTINCT_PICTURES)
    for number, picture in enumerate(pictures):
        write_jpeg(folder / f"pictures/{number}.jpg", picture)
    boxes = {f"{n}.jpg": truth.xywh[truth.rows(n % DISTINCT_PICTURES)] for n in range(count)}
    for home in ("yolo/images/val", "coco/val", "labelme", "cvat"):
        (folder / home).mkdir(parents=True)
        for number, name in enumerate(boxes):
            (folder / home / name).hardlink_to(
                folder / f"pictures/{number % DISTINCT_PICTURES}.jpg"
            )
    (folder / "yolo/labels/val").mkdir(parents=True)
    write_text(folder / "yolo/data.yaml", "val: images/val\nnames: [animal]\n")
    for name, xywh in boxes.items():
        rows = np.c_[
            np.zeros(len(xywh)), (xywh[:, :2] + xywh[:, 2:] / 2) / SIZE, xywh[:, 2:] / SIZE
        ]
        np.savetxt((folder / "yolo/labels/val" / name).with_suffix(".txt"), rows, "%.6g")
        write_labelme(folder / "labelme" / name, tuple(SIZE.tolist()), xywh)
    write_text(folder / "coco/val.json", json.dumps(_coco(boxes)))
    write_text(folder / "cvat/annotations.xml", _cvat(boxes))
    for detector in "ab":
        write_detections(folder / f"{detector}.json", {n: _guesses(b) for n, b in boxes.items()})


def _coco(boxes: dict[str, np.ndarray]) -> dict:
    size = dict(zip(("width", "height"), SIZE.tolist(), strict=True))
    rows = [(n, box) for n, xywh in enumerate(boxes.values(), 1) for box in xywh.round(2).tolist()]
    same = {"category_id": 1, "iscrowd": 0}
    return {
        "images": [{"id": n, "file_name": name, **size} for n, name in enumerate(boxes, 1)],
        "annotations": [
            {"id": number, "image_id": image, "bbox": box, "area": box[2] * box[3], **same}
            for number, (image, box) in enumerate(rows, 1)
        ],
        "categories": [{"id": 1, "name": "animal"}],
    }


def _cvat(boxes: dict[str, np.ndarray]) -> str:
    box = '<box label="animal" xtl="{:.2f}" ytl="{:.2f}" xbr="{:.2f}" ybr="{:.2f}"/>\n'
    images = (
        f'<image name="{name}">{"".join(box.format(*each) for each in to_xyxy(xywh))}</image>'
        for name, xywh in boxes.items()
    )
    return f"<annotations>{''.join(images)}</annotations>"


def _guesses(xywh: np.ndarray) -> np.ndarray:
    clutter = random.uniform(50, [1000, 500, 200, 200], (100 - len(xywh), 4))
    merit = np.r_[np.full(len(xywh), 2), np.full(len(clutter), -3)]
    boxes = np.abs(np.r_[random.normal(xywh, 5), clutter])
    return np.c_[boxes, 1 / (1 + np.exp(-random.normal(merit, 1)))]
