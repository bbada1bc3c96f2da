"""PigDetect, PigTrack and the unseen pen in miniature: simulated, in the archives' own layout.

with serve_miniature(folder, weights={"yolov8-tiny": path}) as server:
    ...  # server.catalogue is the file that `faunabench fetch --catalogue` takes
"""

import io
import json
import tempfile
import zipfile
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import cv2
import yaml
from stand_in import StandIn

from faunabench.data.sequences import find_sequences
from faunabench.data.simulate import simulate

PIGDETECT, PIGTRACK = "doi:10.5072/MINI-DETECT", "doi:10.5072/MINI-TRACK"  # a prefix for tests
FRAMES = 30
CHALLENGING = (21, 34)  # danuma's numbers
# Name pattern, numbers, split, animals, grey. As in PigDetect, only danuma has test images.
IMAGES = [
    ("alameer_Pen1_GP011730-{:010d}_jpg.rf.f99ee099", range(1, 4), "train", 4, True),
    ("alameer_Pen1_GP011730-{:010d}_jpg.rf.f99ee099", range(4, 6), "val", 4, False),
    ("bergamini_PIGS011219__000475_frame_{}", range(1, 5), "train", 5, False),
    ("psota_{:09d}", range(1, 5), "train", 6, False),
    ("psota_{:09d}", range(5, 6), "val", 6, True),
    ("danuma_{:03d}", range(1, 9), "train", 6, False),
    ("danuma_{:03d}", range(9, 12), "train", 5, True),
    ("danuma_{:03d}", range(12, 15), "val", 6, False),
    ("danuma_{:03d}", range(15, 19), "test", 6, False),
    ("danuma_{:03d}", range(19, 21), "test", 5, True),
    ("danuma_{:03d}", range(21, 27), "train", 11, False),
    ("danuma_{:03d}", range(27, 29), "val", 11, False),
    ("danuma_{:03d}", range(29, 33), "test", 11, False),
    ("danuma_{:03d}", range(33, 35), "test", 10, True),
]
# Split, pen, night, animals.
SEQUENCES = [
    ("val", 1, False, 5),
    ("test", 2, False, 7),
    ("train", 2, True, 6),
    ("test", 2, True, 6),
    ("test", 3, False, 4),
    ("val", 3, True, 5),
]
UNSEEN = "2M30S"


@contextmanager
def serve_miniature(folder, weights=None):
    """Yield the running stand-in. `weights` has a file for each detector that it should serve."""
    (images, splits), (sequences, rows), (unseen, row) = _pigdetect(), _pigtrack(), _unseen_pen()
    models = {name: f"{name.replace('-', '_')}.pth" for name in weights or {}}
    images = images | {file: Path(weights[name]).read_bytes() for name, file in models.items()}

    def entry(kind, files, doi=None, **details):
        dataverse = {"dataverse": {"host": server.url, "doi": doi}} if doi else {}
        megabytes = sum(len(server.files[name]) for name in files) / 1e6
        return {"kind": kind, **dataverse, "megabytes": megabytes, "simulated": True, **details}

    with StandIn() as server:
        server.files = images | sequences | unseen
        server.datasets = {PIGDETECT: list(images), PIGTRACK: list(sequences)}
        sources = {name.lower(): {"name": name} for name in ("Alameer", "Bergamini", "Psota")}
        sources["danuma"] = {"name": "Henrich", "challenging": list(CHALLENGING)}
        archive, truth = unseen
        urls = {archive: f"{server.url}/uc?id={archive}", truth: f"{server.url}/raw/{truth}"}
        entries = {
            "pigdetect": entry(
                "images",
                _pigdetect()[0],
                PIGDETECT,
                archive="PigDetect.zip",
                splits=splits,
                sources=sources,
            ),
            "pigtrack": entry(
                "sequences", sequences, PIGTRACK, split_list="split.txt", sequences=rows
            ),
            "yu2025": entry("sequences", unseen, urls=urls, sequences=[row]),
        }
        for name, file in models.items():
            doi = server.file_doi(PIGDETECT, file)
            entries[name] = entry("weights", [file], PIGDETECT, file=file) | {"doi": doi}
        server.catalogue = Path(folder, "miniature.yaml")
        server.catalogue.parent.mkdir(parents=True, exist_ok=True)
        server.catalogue.write_text(yaml.safe_dump({"version": 1, "entries": entries}))
        yield server


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content)  # dated 1980, so the bytes repeat
    return buffer.getvalue()


def _film(seed, frames, animals, grey, step=1):
    """Each frame's JPEG bytes with its ids and boxes, and the frames' width and height."""
    with tempfile.TemporaryDirectory() as folder:
        simulate(Path(folder), 1, frames * step, animals, seed)
        (sequence,) = find_sequences(Path(folder))
        truth, shots = sequence.truth(), []
        for index, pixels in list(enumerate(sequence.frames()))[::step]:
            if grey:
                pixels = cv2.cvtColor(cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
            rows = truth.rows(index)
            jpeg = cv2.imencode(".jpg", pixels)[1].tobytes()
            shots.append((jpeg, truth.ids[rows].tolist(), truth.xywh[rows].tolist()))
    return shots, sequence.size


@cache
def _pigdetect():
    members = {}
    coco = {
        split: {"images": [], "annotations": [], "categories": [{"id": 0, "name": "pig"}]}
        for split in ("train", "val", "test")
    }
    for seed, (pattern, numbers, split, animals, grey) in enumerate(IMAGES):
        shots, (width, height) = _film(seed, len(numbers), animals, grey, step=5)
        folder = "test" if split == "test" else "dev"
        images, annotations = coco[split]["images"], coco[split]["annotations"]
        for number, (jpeg, _, boxes) in zip(numbers, shots, strict=True):
            stem, key = pattern.format(number), len(images)
            members[f"{folder}/images/{stem}.jpg"] = jpeg
            members[f"{folder}/labels/{stem}.txt"] = "".join(
                f"0 {(x + w / 2) / width} {(y + h / 2) / height} {w / width} {h / height}\n"
                for x, y, w, h in boxes
            )
            images.append({"id": key, "file_name": f"{stem}.jpg", "width": width, "height": height})
            for box in boxes:
                annotation = {"id": len(annotations), "image_id": key, "category_id": 0}
                annotations.append(
                    annotation | {"bbox": box, "area": box[2] * box[3], "iscrowd": 0}
                )
    files = {f"{split}.json": json.dumps(content).encode() for split, content in coco.items()}
    counts = {
        split: {"images": len(content["images"]), "boxes": len(content["annotations"])}
        for split, content in coco.items()
    }
    return {"PigDetect.zip": zipped(members), **files}, counts


def _sequence(seed, animals, night):
    """The frames by name, the rows of the truth, and their counts."""
    shots, size = _film(seed, FRAMES, animals, night)
    frames = {f"img1/{number:08d}.jpg": shot[0] for number, shot in enumerate(shots, 1)}
    rows = [
        (number, identity, *box)
        for number, (_, ids, boxes) in enumerate(shots, 1)
        for identity, box in zip(ids, boxes, strict=True)
    ]
    counts = {"frames": FRAMES, "ids": len({row[1] for row in rows}), "boxes": len(rows)}
    return frames, rows, counts, size


@cache
def _pigtrack():
    files, table = {}, []
    for number, (split, pen, night, animals) in enumerate(SEQUENCES, 1):
        name = f"pigtrack{number:04d}"
        frames, rows, counts, (width, height) = _sequence(100 + number, animals, night)
        truth = "".join(",".join(map(str, [*row, 1, 1, 1])) + "\n" for row in rows)
        info = f"[Sequence]\nname={name}\nseqLength={FRAMES}\nsimulated=true\n"
        files[f"{name}.zip"] = zipped(frames | {"gt/gt.txt": truth, "seqinfo.ini": info})
        shape = {"frame_rate": 15, "width": width, "height": height}
        table.append({"name": name, "split": split, "pen": pen, "night": night} | shape | counts)
    files["split.txt"] = "".join(f"{row['name']} {row['split']}\n" for row in table).encode()
    return files, table


@cache
def _unseen_pen():
    """The real download's layout is not known. Its truth is a separate file, with ids from 0."""
    frames, rows, counts, _ = _sequence(200, 8, False)
    archive = zipped({f"Test_data/jochiwon/{name}": jpeg for name, jpeg in frames.items()})
    truth = "".join(
        ", ".join(map(str, [frame, identity - 1, *box, 1, 1, 1, 1])) + "\n"
        for frame, identity, *box in rows
    )
    files = {f"{UNSEEN}.zip": archive, f"{UNSEEN}/gt/gt.txt": truth.encode()}
    return files, {"name": UNSEEN, "split": "test", "frame_rate": 15, **counts}
