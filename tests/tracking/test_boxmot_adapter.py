"""`boxmot:NAME` against boxmot itself."""

import cv2
import numpy as np
import pytest
from boxmot.trackers.config import load_tracker_defaults
from boxmot.trackers.registry import TRACKER_DEFINITIONS, get_tracker_class

from faunabench.common.errors import InputError
from faunabench.data.boxes import Boxes
from faunabench.data.formats.mot import read_mot, write_mot
from faunabench.data.sequences import find_sequences
from faunabench.tracking.catalog import find_tracker, tracker_names
from faunabench.tracking.cues.cache import CachedCue
from faunabench.tracking.method import Cues
from faunabench.tracking.settings import choose_settings

BOXMOT = [name for name in tracker_names() if name.startswith("boxmot:") and "sam2" not in name]
LENGTH = 30


class MeanColours:
    """An appearance model in boxmot's form. Its rows are far from unit length."""

    def get_features(self, boxes, image):
        crops = [image[top:bottom, left:right] for left, top, right, bottom in boxes.astype(int)]
        return np.array([cv2.resize(crop, (2, 2)).ravel() - 127.5 for crop in crops], "f4")


@pytest.fixture(scope="module")
def herd(tmp_path_factory):
    """Eight coloured animals cross under a panning camera. Detections are noisy and unsure."""
    folder = tmp_path_factory.mktemp("herd")
    (folder / "img1").mkdir()
    rng = np.random.default_rng(0)
    floor = cv2.resize(rng.integers(0, 256, (12, 20, 3), np.uint8), (800, 480))
    start, end = rng.uniform(170, 370, (2, 8, 2))
    colours, rows = rng.integers(0, 256, (8, 3)), []
    for t in range(LENGTH):
        frame = floor[:, 4 * t : 4 * t + 640].copy()
        corners = (start + (end - start) * t / LENGTH - [4 * t, 0]).astype(int)
        for (x, y), colour in zip(corners, colours, strict=True):
            frame[y : y + 60, x : x + 40] = colour
            if rng.random() < 0.9:
                rows.append([t + 1, *rng.normal([x, y, 40, 60], 2), rng.integers(4, 11) / 10])
        cv2.imwrite(str(folder / f"img1/{t + 1:06}.bmp"), frame)
    table = np.array(rows)
    write_mot(folder / "det/det.txt", Boxes.from_rows(table[:, 0], table[:, 1:5], -1, table[:, 5]))
    return find_sequences(folder)[0]


def test_every_tracker_of_boxmot_is_listed():
    listed = {name.removeprefix("boxmot:") for name in tracker_names() if ":" in name}
    assert listed == set(TRACKER_DEFINITIONS)


@pytest.mark.parametrize("name", BOXMOT)
def test_tracks_are_those_that_boxmot_finds_in_the_frames(cli, herd, tmp_path, name):
    """boxmot estimates the motion and calls the model itself; we replay both."""
    detections, tracker = herd.detections(), name.removeprefix("boxmot:")
    table = np.column_stack([detections.xyxy, detections.scores, np.zeros(len(detections))])
    frames = [(table[detections.rows(t)], frame) for t, frame in enumerate(herd.frames())]
    options = load_tracker_defaults(tracker)
    if TRACKER_DEFINITIONS[tracker].capabilities.accepts_embeddings:
        options["reid_model"] = MeanColours()
    peer = get_tracker_class(tracker)(**options)
    theirs = np.concatenate([peer.update(rows.astype("f4"), frame) for rows, frame in frames])

    looks = [MeanColours().get_features(rows[:, :4], frame) for rows, frame in frames]
    CachedCue(tmp_path, herd, detections, "embeddings").write_embeddings(looks, 12, "colours")
    cli("track", herd.path, "--tracker", name, "--embeddings", tmp_path, "-o", tmp_path)
    ours = read_mot(tmp_path / f"{herd.name}.txt")
    assert len(ours) > LENGTH
    np.testing.assert_allclose(ours.xyxy, theirs[:, :4], atol=0.011)
    assert len(set(ours.ids - theirs[:, 4])) == 1


def test_a_tracker_of_masks_is_refused():
    with pytest.raises(InputError, match="needs a mask"):
        find_tracker("boxmot:sam2mot")


@pytest.mark.parametrize("name", BOXMOT)
def test_boxmot_defaults_are_boxmots_own(name):
    values = choose_settings(find_tracker(name)).values
    assert len(values) >= 5
    assert values.items() <= load_tracker_defaults(name.removeprefix("boxmot:")).items()


@pytest.mark.parametrize("name", BOXMOT)
def test_boxmot_trackers_follow_animals_through_a_replayed_camera_jump(name):
    """It starts with empty frames, and has a box without area and a score above 1."""
    method = find_tracker(name)
    values = choose_settings(method).values
    jump = 300 if method.wants(values).motion else 0
    rows = [(t, a, 50 + jump * (t >= 20), 200 * a, 40, 60) for t in range(3, 30) for a in (0, 1)]
    rows = np.array(sorted([*rows, (10, 2, 500, 500, 0, 0)]))
    detections = Boxes.from_rows(rows[:, 0], rows[:, 2:], scores=1.2, first_frame=0)
    warps = np.tile(np.eye(2, 3), (30, 1, 1))
    warps[20, 0, 2] = jump
    tracks = method.run(detections, Cues(np.eye(3, dtype="f4")[rows[:, 1]], warps), values)
    assert tracks.ids.min() >= 1
    assert len(set(tracks.ids)) == 2
    assert sorted(tracks.xywh[tracks.rows(20), 1].round()) == [0, 200]
    assert tracks.xywh[tracks.rows(20), 0] == pytest.approx(50 + jump, abs=2)
