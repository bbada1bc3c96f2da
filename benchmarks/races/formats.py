"""Reading and writing each format."""

import json
from pathlib import Path
from xml.etree import ElementTree

lazy import cv2
lazy import numpy as np
lazy import pandas as pd
lazy import supervision
lazy from trackers.io.mot import load_mot_file

from races.race import Race, around, call, command, script
lazy from faunabench.api import read
lazy from faunabench.data import datasets, video
lazy from faunabench.data.formats import coco, cvat, mot
lazy from races import inputs

TABLE, VIDEO = "tracks/pen0.txt", "videos/pen0/video.mp4"


def read_table(folder, name=TABLE):
    return lambda: float(read(folder / name)["left"].sum())


def read_with_pandas(folder):
    return lambda: float(pd.read_csv(folder / TABLE, header=None)[2].sum())


def read_with_numpy(folder):
    return lambda: float(np.loadtxt(folder / TABLE, delimiter=",")[:, 2].sum())


def read_with_trackers(folder):
    frames = lambda: load_mot_file(folder / TABLE).values()  # noqa: E731
    return lambda: float(sum(each.boxes[:, 0].sum() for each in frames()))


def write_table(folder, write_cvat=False):
    boxes = mot.read_mot(folder / TABLE)
    if write_cvat:
        return lambda: cvat.write_cvat_tracks(Path("out.xml"), boxes, boxes.n_frames)
    return lambda: mot.write_mot(Path("out.txt"), boxes)


def write_with_pandas(folder):
    table = pd.read_csv(folder / TABLE, header=None)
    return lambda: table.to_csv("out.txt", header=False, index=False)


def write_with_numpy(folder):
    table = np.loadtxt(folder / TABLE, delimiter=",")
    return lambda: np.savetxt("out.txt", table, "%d,%d,%.2f,%.2f,%.2f,%.2f,%.5f,%d,%d,%d")


def parse_xml(folder, name):
    return lambda: ElementTree.parse(folder / name)


def serialise_xml(folder):
    write_table(folder, write_cvat=True)()
    tree = ElementTree.parse("out.xml")
    return lambda: tree.write("out.xml")


def read_images(folder, form):
    def work():
        with datasets.open_dataset(folder / form) as images:
            return float(sum(len(image.xywh) for image in images))

    return work


def read_with_supervision(folder, form):
    parts = {
        "yolo": ("images/val", "labels/val", "data.yaml"),
        "coco": ("val", "val.json"),
        "labelme": ("", ""),
    }
    reader = getattr(supervision.DetectionDataset, f"from_{form}")
    paths = [str(folder / form / part) for part in parts[form]]
    return lambda: float(sum(map(len, reader(*paths).annotations.values())))


def copy_detections(folder):
    return lambda: coco.write_detections(Path("out.json"), coco.read_detections(folder / "a.json"))


def copy_json(folder):
    return lambda: Path("out.json").write_text(
        json.dumps(json.loads((folder / "a.json").read_text()))
    )


def decode(folder):
    return lambda: float(sum(1 for _ in video.read_video(folder / VIDEO)))


def decode_with_opencv(folder):
    return lambda: float(sum(1 for _ in opencv_frames(folder)))


def opencv_frames(folder):
    capture = cv2.VideoCapture(str(folder / VIDEO))
    while (frame := capture.read()[1]) is not None:
        yield frame


def races():
    tables = "{:,} frames", around(6000), inputs.herd
    readers = {
        "pandas": call(read_with_pandas),
        "NumPy": call(read_with_numpy),
        "trackers": call(read_with_trackers),
    }
    yield Race("Read a MOT table", "Python", *tables, call(read_table), readers, same_answer=True)
    writers = {"pandas": call(write_with_pandas), "NumPy": call(write_with_numpy)}
    yield Race("Write a MOT table", "Python", *tables, call(write_table), writers)

    frames, floor = ("{:,} frames", around(600)), {"parsing the XML": call(parse_xml, "pen0.xml")}
    ours = call(read_table, "pen0.xml")
    yield Race("Read CVAT tracks", "Python", *frames, inputs.cvat_tracks, ours, floor, None)
    peers = {"ElementTree's writer": call(serialise_xml)}
    yield Race("Write CVAT tracks", "Python", *frames, inputs.herd, call(write_table, True), peers)

    images = "Python", "{:,} images", around(300), inputs.stills
    for form in ("YOLO", "COCO", "labelme"):
        ours, peer = (call(each, form.lower()) for each in (read_images, read_with_supervision))
        yield Race(f"Read {form}", *images, ours, {"supervision": peer}, same_answer=True)
    floor = {"parsing the XML": call(parse_xml, "cvat/annotations.xml")}
    yield Race("Read CVAT images", *images, call(read_images, "cvat"), floor, None)
    floor = {"reading them with supervision": script(read_with_supervision, "yolo")}
    yield Race("Split", "command", *images[1:], command("split {input}/yolo -o out"), floor, None)
    floor = {"the json module": call(copy_json)}
    yield Race("Read and write COCO results", *images, call(copy_detections), floor, None)

    film, peers = ("{:,} frames", around(100), inputs.film), {"OpenCV": call(decode_with_opencv)}
    yield Race("Decode H.264", "Python", *film, call(decode), peers, same_answer=True)
