import itertools
import json
import shutil
import threading

import cv2
import numpy as np
import pytest
import torch
from miniature import serve_miniature

from faunabench.common.ahead import AHEAD
from faunabench.data.formats.coco import read_detections
from faunabench.data.formats.mot import read_mot
from faunabench.data.images import list_images, read_image
from faunabench.data.video import write_video
from faunabench.detection.catalog import make_family, make_recipe
from faunabench.detection.inference import Detector


@pytest.fixture
def detect(cli, trained, tmp_path):
    """Runs the trained detector into `tmp_path/out`."""

    def run(source, *options, fails=False):
        model = f"--detector={trained[1] / 'best.pth'}"
        return cli("detect", source, model, "-o", tmp_path / "out", *options, fails=fails)

    return run


@pytest.fixture
def frames(trained):
    return [read_image(path) for path in list_images(trained[0] / "images/val")]


def test_detect_then_evaluate_gives_the_validation_score(detect, cli, trained, tmp_path):
    dataset, folder = trained
    detect(dataset, "--split=held-out")
    scores = json.loads(cli("evaluate", dataset, tmp_path / "out", "--json"))
    assert (scores["split"], scores["images"]) == ("val", 9)
    validation = torch.load(folder / "best.pth")["validation"]
    assert scores["combined"]["AP"] == pytest.approx(validation["AP"], abs=0.5)


def test_images_are_named_by_their_place_in_the_input(detect, frames, tmp_path):
    (tmp_path / "photos/pen 1").mkdir(parents=True)
    cv2.imwrite(str(tmp_path / "photos/pen 1/a.png"), frames[0])
    cv2.imwrite(str(tmp_path / "photos/a.PNG"), cv2.resize(frames[0], None, fx=4, fy=4))
    detect(tmp_path / "photos", "--set=min_score=0.3")
    found = read_detections(tmp_path / "out/detections.json")
    small, large = (
        found[name][found[name][:, 0].argsort(), :4] for name in ("pen 1/a.png", "a.PNG")
    )
    np.testing.assert_allclose(large / 4, small, atol=1.5)
    detect(tmp_path / "photos/a.PNG")
    assert list(read_detections(tmp_path / "out/detections.json")) == ["a.PNG"]


@pytest.mark.parametrize("name", ["yolov8-tiny", "yolox-tiny"])
@pytest.mark.parametrize("shape", [(720, 1280), (333, 101), (50, 70)])
def test_boxes_come_back_in_the_images_own_pixels(name, shape, monkeypatch):
    def bright_region(model, images, min_score):
        assert images.shape[1] % 32 == images.shape[2] % 32 == 0
        assert min(images.shape[1:3]) < 384  # not padded to a square
        rows, columns = torch.nonzero(images[0, ..., 0] > 127).T
        return [torch.tensor([[columns.min(), rows.min(), columns.max() + 1, rows.max() + 1, 1]])]

    family = make_family(make_recipe(name, {}))
    monkeypatch.setattr(family, "predict", bright_region)
    image = np.zeros((*shape, 3), np.uint8)
    image[10:40, 20:60] = 255
    [found] = Detector(family, torch.nn.Linear(1, 1)).detect([image])
    np.testing.assert_allclose(found, [[20, 10, 40, 30, 1]], atol=max(shape) / 384)


def test_batches_and_mixed_shapes_change_no_result(trained, frames):
    images = [*frames[:3], frames[3][:, :72], *frames[4:]]
    alone, together = (
        Detector.load(trained[1] / "best.pth", "cpu", {"batch": batch, "half": False})
        for batch in (1, 4)
    )
    for one, other in zip(alone.detect(images, 0.1), together.detect(images, 0.1), strict=True):
        assert len(one)
        np.testing.assert_allclose(one, other, atol=1e-3)


def test_an_endless_video_is_read_only_a_little_ahead(trained, frames):
    read, threads = itertools.count(), threading.active_count()
    endless = (frames[0] for _ in read)
    found = Detector.load(trained[1] / "best.pth", "cpu", {"batch": 4}).detect(endless)
    assert len(list(itertools.islice(found, 100))) == 100
    found.close()
    assert next(read) <= 100 + 4 + AHEAD + 1
    assert threading.active_count() == threads


@pytest.mark.parametrize("first_frame", [0, 1])
def test_a_sequence_is_written_in_pieces_and_counts_frames_as_its_input(
    first_frame, detect, frames, tmp_path, monkeypatch
):
    monkeypatch.setattr("faunabench.detection.pieces.PIECE_FRAMES", 4)
    for name in ("pen", "other"):
        (tmp_path / "in" / name / "gt").mkdir(parents=True)
        (tmp_path / "in" / name / "gt/gt.txt").write_text(f"{first_frame},1,5,5,20,20,1,1,1\n")
        write_video(tmp_path / "in" / name / "video.mp4", frames, 10)
    detect(tmp_path / "in", "--only=pen", "--set=min_score=0.3")
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["pen.txt"]
    found = read_mot(tmp_path / "out/pen.txt")
    assert np.unique(found.frames).tolist() == list(range(first_frame, first_frame + 9))


def test_a_video_without_animals_gives_an_empty_table(detect, frames, tmp_path):
    write_video(tmp_path / "pen.mp4", frames, 10)
    detect(tmp_path / "pen.mp4", "--set=min_score=1")
    assert (tmp_path / "out/pen.txt").read_text() == ""


def test_a_damaged_input_leaves_no_output(detect, trained, frames, tmp_path):
    shutil.copytree(trained[0] / "images/val", tmp_path / "photos")
    (tmp_path / "photos/z.jpg").write_text("no image")
    assert "z.jpg: not a readable image" in detect(tmp_path / "photos", fails=True)
    write_video(tmp_path / "videos/a.mp4", frames, 10)
    (tmp_path / "videos/b.mp4").write_bytes((tmp_path / "videos/a.mp4").read_bytes()[:999])
    assert "b.mp4: not a readable video" in detect(tmp_path / "videos", fails=True)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["photos", "videos"]


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--split=test", "has no test images"),
        ("--detector=yolov8-tiny", "needs trained weights"),
        ("--detector=yolov8-z", "unknown detector"),
        ("--detector=absent.pth", "absent.pth: No such file"),
        ("--set=epochs=1", "unknown yolov8-tiny parameter 'epochs'"),
    ],
)
def test_bad_options_are_named(option, message, detect, trained, tmp_path):
    assert message in detect(trained[0], option, fails=True)
    assert not any(tmp_path.iterdir())


def test_speed_times_each_image_alone_in_each_pass(cli, trained, tmp_path, monkeypatch):
    batches, predict = [], Detector.predict

    def counted(detector, images, min_score):
        batches.append(len(images))
        return predict(detector, images, min_score)

    monkeypatch.setattr(Detector, "predict", counted)
    dataset, folder = trained
    options = ["--images=4", "--passes=3", "-o", tmp_path / "speed.json"]
    cli("speed", dataset, "--detector", folder / "best.pth", *options)
    record = json.loads((tmp_path / "speed.json").read_text())
    assert batches == [1] * 13  # with one to warm up
    assert record["timings"] == 12
    network = make_family(make_recipe("yolov8-tiny", {})).build()
    assert record["parameters"] == sum(weight.numel() for weight in network.parameters())


def test_a_killed_track_goes_on_from_its_last_piece(cli, trained, frames, tmp_path, monkeypatch):
    monkeypatch.setattr("faunabench.detection.pieces.PIECE_FRAMES", 4)
    write_video(video := tmp_path / "pen.mp4", frames, 10)
    track = "track", video, "--detector", trained[1] / "best.pth", "--tracker=longterm", "-o"
    cli(*track, tmp_path / "whole")
    detect, seen = Detector.detect, []

    def mortal(*arguments):
        for rows in detect(*arguments):
            seen.append(rows)
            if len(seen) == 6:
                raise KeyboardInterrupt
            yield rows

    monkeypatch.setattr(Detector, "detect", mortal)
    with pytest.raises(KeyboardInterrupt):
        cli(*track, tmp_path / "killed")
    cli(*track, tmp_path / "killed")
    assert len(seen) == 6 + (9 - 4) and not (tmp_path / "killed/.state").exists()
    whole, resumed = (read_mot(tmp_path / name / "pen.txt") for name in ("whole", "killed"))
    assert len(whole) and resumed.xywh == pytest.approx(whole.xywh, abs=0.02)


def test_a_published_detector_is_fetched_once(cli, trained, frames, tmp_path, monkeypatch):
    monkeypatch.setenv("TORCH_HOME", str(tmp_path / "cache"))
    write_video(video := tmp_path / "pen.mp4", frames, 10)
    track = "track", video, "--detector=yolov8-tiny", "--tracker=cbiou", "-o", tmp_path / "out"
    with serve_miniature(tmp_path, weights={"yolov8-tiny": trained[1] / "best.pth"}) as server:
        monkeypatch.setattr("faunabench.data.remote.catalogue.PACKAGED", server.catalogue)
        cli(*track)
    cli(*track)  # with the server gone
    assert (tmp_path / "cache/hub/faunabench/yolov8-tiny.pth").exists()
