"""Large simulated scenes. As a script: time every tracker on a saved one."""

import json
import sys
import time
from pathlib import Path

import numpy as np

from faunabench.common.parameters import resolve
from faunabench.data.boxes import Boxes
from faunabench.data.mot import write_mot
from faunabench.tracking.method import Cues
from faunabench.tracking.methods import METHODS

ONLINE = {name: each for name, each in METHODS.items() if name not in ("longterm", "mcbyte")}
SIZE, SPACING = 40, 120  # pixels: an animal's side, and that of its share of the arena
EMBEDDING_LENGTH = 8  # short, so that time and memory are the tracker's and not the input's


def save_scene(folder: Path, animals: int, n_frames: int) -> int:
    """Animals circle over their neighbours' ground; 5% of boxes are missed. Returns the count."""
    rng = np.random.default_rng(0)
    frames, who = np.nonzero(rng.random((n_frames, animals)) > 0.05)
    homes = rng.uniform(0, SPACING * np.sqrt(animals), (animals, 2))
    pace, phase = rng.uniform(0.005, 0.03, (animals, 2)), rng.uniform(0, 2 * np.pi, (animals, 2))
    xywh = rng.normal([SPACING, SPACING, SIZE, SIZE], 1, (len(who), 4))
    xywh[:, :2] += homes[who] + SPACING * np.sin(frames[:, None] * pace[who] + phase[who])
    scores = rng.triangular(0.3, 1, 1, len(who))
    embeddings = rng.standard_normal((animals, EMBEDDING_LENGTH), np.float32)[who]
    embeddings += 0.3 * rng.standard_normal(embeddings.shape, np.float32)
    boxes = Boxes.from_rows(frames + 1, xywh, scores=scores, n_frames=n_frames)
    write_mot(folder / "det/det.txt", boxes)
    np.savez(folder / "scene.npz", embeddings=embeddings, **vars(boxes))
    return len(boxes)


def time_all(folder: Path) -> dict[str, float]:
    scene = dict(np.load(folder / "scene.npz"))
    cues = Cues(scene.pop("embeddings"))
    boxes, seconds = Boxes(**scene), {}
    for name, method in ONLINE.items():
        values = resolve(name, method.parameters)
        method.run(Boxes.from_rows([], []), Cues(cues.embeddings[:0]), values)  # loads the code
        start = time.process_time()
        method.run(boxes, cues, values)
        seconds[name] = time.process_time() - start
    return seconds


if __name__ == "__main__":
    print(json.dumps(time_all(Path(sys.argv[1]))))
