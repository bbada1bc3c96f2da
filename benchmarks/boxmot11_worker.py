"""Run boxmot 11.0.6 in its own environment, for `boxmot11.py`: JOBS.json in, .npz files out."""

import importlib
import inspect
import json
import os
import re
import sys
import time
from pathlib import Path

import boxmot
import numpy as np
from tqdm import tqdm

CLASSES = {
    "bytetrack": boxmot.ByteTrack,
    "ocsort": boxmot.OcSort,
    "deepocsort": boxmot.DeepOcSort,
    "strongsort": boxmot.StrongSort,
    "botsort": boxmot.BotSort,
    "imprassoc": boxmot.ImprAssocTrack,
}


class Replay:
    """Takes the place of the ReID network and, where there are no pixels, the motion estimator."""

    def __init__(self):
        self.model = self
        self.scores = self.embeddings = self.warp = None

    def get_backend(self):
        return self

    def get_features(self, boxes, image):
        """A tracker always asks for its best-scoring detections, in their order."""
        if len(boxes) == 0:
            return np.array([])
        features = self.embeddings[self.scores >= np.sort(self.scores)[-len(boxes)]]
        assert len(features) == len(boxes)
        return features / np.linalg.norm(features)  # as boxmot's own back ends do

    def apply(self, image, boxes):
        return self.warp


def create(name, values, replay):
    tracker_class = CLASSES[name]
    importlib.import_module(tracker_class.__module__).ReidAutoBackend = lambda **_: replay
    options = {"reid_weights": None, "device": "cpu", "half": False, **values}
    options["asso_threshold"] = values.get("iou_thresh")
    options["cmc_off"] = values.get("cmc_method") == "none"
    accepted = inspect.signature(tracker_class).parameters
    return tracker_class(**{key: value for key, value in options.items() if key in accepted})


def run(job):
    case = dict(np.load(job["case"]))
    replay = Replay()
    tracker = create(job["tracker"], job["values"], replay)
    if "frames" not in case:
        tracker.cmc = replay
    blank = np.zeros((8, 8, 3), np.uint8)
    offsets, rows, seconds = case["offsets"], [np.empty((0, 7))], 0.0
    for index in range(len(offsets) - 1):
        own = np.arange(offsets[index], offsets[index + 1])
        own = own[case["detections"][own, 4] >= job["min_score"]]
        detections = case["detections"][own]
        replay.scores, replay.embeddings = detections[:, 4], case["embeddings"][own]
        replay.warp = case["warps"][index] if "warps" in case else np.eye(2, 3)
        image = case["frames"][index] if "frames" in case else blank
        start = time.process_time()
        tracks = tracker.update(detections, image)
        seconds += time.process_time() - start
        if len(tracks):
            rows.append(np.column_stack([np.full(len(tracks), index), tracks[:, :6]]))
    peak = re.search(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())[1]
    np.savez(job["output"], rows=np.concatenate(rows), cost=[seconds, int(peak) * 1024 / 1e9])


if __name__ == "__main__":
    os.environ.pop("GITHUB_ACTIONS", None)  # it changes what StrongSORT does
    for job in tqdm(json.loads(Path(sys.argv[1]).read_text()), "boxmot 11.0.6", disable=None):
        run(job)
