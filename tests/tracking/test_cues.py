"""Embeddings and camera motion: their values, their caches, and how `track` gets them."""

import json
import os
import shutil

import cv2
import numpy as np
import pytest
import timm
import torch

from faunabench.data.boxes import Boxes
from faunabench.data.formats.mot import read_mot
from faunabench.tracking.cue_names import MOTIONS
from faunabench.tracking.cues.camera import estimate_motion

PAN = 20  # pixels a frame, rightwards
LENGTH = 12
OWN = ("sof", "sof-static", "ecc")


def floor(width, height=480):
    blotches = np.random.default_rng(0).integers(0, 256, (height // 40, width // 40, 3), np.uint8)
    return cv2.resize(blotches, (width, height), interpolation=cv2.INTER_CUBIC)


def panned(scene, length):
    return [scene[:, PAN * t : PAN * t + 640] for t in range(length)]


def nothing(length):
    return Boxes.from_rows([], [], n_frames=length)


@pytest.fixture
def pen(tmp_path):
    """Two narrow animals stand still while the camera pans by more than their width."""
    folder = tmp_path / "pen"
    for name in ("img1", "det"):
        (folder / name).mkdir(parents=True)
    scene = floor(1200)
    scene[100:160, 400:416], scene[300:360, 400:416] = (0, 0, 255), (255, 255, 0)
    for t, frame in enumerate(panned(scene, LENGTH)):
        cv2.imwrite(str(folder / f"img1/{t + 1:06}.png"), frame)
    rows = [
        f"{t + 1},-1,{400 - PAN * t},{y},16,60,0.9\n" for t in range(LENGTH) for y in (100, 300)
    ]
    (folder / "det/det.txt").write_text("".join(rows))
    return folder


@pytest.fixture(scope="module")
def osnet(tmp_path_factory):
    """Random weights that stand in for one of boxmot's models."""
    from boxmot.reid.core.registry import ReIDModelRegistry

    torch.manual_seed(0)
    model = ReIDModelRegistry.build_model("osnet_x0_25", None, num_classes=1041, pretrained=False)
    with torch.no_grad():
        for _ in range(20):  # so that batch norm keeps the features in a useful range
            model(torch.randn(2, 3, 64, 32))
    path = tmp_path_factory.mktemp("hub") / "checkpoints/osnet_x0_25_msmt17.pt"
    path.parent.mkdir()
    state = {f"module.{key}": value for key, value in model.state_dict().items()}
    torch.save({"state_dict": state, "rank1": np.float32(0.5)}, path)
    return path


def run_record(cli, pen, *options):
    cli("track", pen, "--tracker", "botsort", "-o", pen.parent / "tracks", *options)
    return json.loads((pen.parent / "tracks/run.json").read_text())["sequences"]["pen"]


@pytest.mark.parametrize("method", [*OWN, "boxmot-sof", "boxmot-ecc"])
def test_motion_recovers_a_pan(method):
    warps = estimate_motion(panned(floor(1200), 6), nothing(6), MOTIONS[method])
    assert (warps[0] == np.eye(2, 3)).all()
    np.testing.assert_allclose(warps[1:] @ [320, 240, 1], [[320 - PAN, 240]] * 5, atol=1.5)


@pytest.mark.parametrize("method", MOTIONS)
def test_blank_frames_give_a_still_camera(method):
    frames = [np.zeros((240, 320, 3), np.uint8)] * 3
    assert (estimate_motion(frames, nothing(3), MOTIONS[method]) == np.eye(2, 3)).all()


def test_only_static_corners_are_lost_for_good_after_a_blackout():
    frames = panned(floor(1200), 6)
    frames[2] = np.zeros_like(frames[2])
    shifts = {name: estimate_motion(frames, nothing(6), MOTIONS[name])[5, 0, 2] for name in OWN}
    assert shifts == pytest.approx({"sof": -PAN, "ecc": -PAN, "sof-static": 0}, abs=2)


def test_an_animal_that_fills_the_view_is_not_taken_for_the_camera():
    frames = [floor(640), floor(640)]
    for t, frame in enumerate(frames):
        frame[:, 20 * t : 20 * t + 480] = floor(480)[::-1]
    animal = Boxes.from_rows([1, 2], [[0, 0, 520, 480]] * 2)
    assert estimate_motion(frames, nothing(2), MOTIONS["sof"])[1, 0, 2] > 10
    assert estimate_motion(frames, animal, MOTIONS["sof"])[1] @ [580, 240, 1] == pytest.approx(
        [580, 240], abs=2
    )


def test_cached_cues_stand_in_for_the_frames(cli, pen, osnet, tmp_path):
    cues = tmp_path / "cues"
    cli("embed", pen, "--model", osnet, "-o", cues)
    cli("motion", pen, "-o", cues)
    shutil.rmtree(pen / "img1")
    assert run_record(cli, pen, "--embeddings", cues, "--motion", cues)["without"] == []
    assert len(read_mot(tmp_path / "tracks/pen.txt")) == 2 * LENGTH
    assert run_record(cli, pen, "--embeddings", cues)["without"] == ["camera motion"]
    assert len(read_mot(tmp_path / "tracks/pen.txt")) == 2  # no box overlaps its successor


def test_cues_without_a_cache_are_computed_from_the_frames(cli, pen, tmp_path):
    assert run_record(cli, pen)["without"] == []
    assert sorted(np.bincount(read_mot(tmp_path / "tracks/pen.txt").ids)[1:]) == [LENGTH, LENGTH]


def test_boxmot_embeddings_equal_boxmots_own(cli, pen, osnet, tmp_path):
    from boxmot.reid.core import ReID

    cli("embed", pen, "--model", osnet, "-o", tmp_path)
    ours = np.load(tmp_path / "pen.embeddings.npy")[-2:]
    boxes = read_mot(pen / "det/det.txt").xyxy[-2:]
    theirs = ReID(osnet).model.get_features(boxes, cv2.imread(str(pen / f"img1/{LENGTH:06}.png")))
    np.testing.assert_allclose(ours / np.linalg.norm(ours, axis=1)[:, None], theirs, atol=1e-5)
    assert abs(theirs[0] - theirs[1]).max() > 1e-3


def test_a_boxmot_model_is_found_by_name_in_torchs_cache(cli, osnet, tmp_path, monkeypatch):
    monkeypatch.setattr(torch.hub, "get_dir", lambda: str(osnet.parents[1]))
    cli("embedder", "osnet_x0_25_msmt17", "-o", tmp_path / "model.pt")
    assert torch.load(tmp_path / "model.pt", weights_only=False)["name"] == "osnet_x0_25_msmt17"


def test_a_fetched_timm_model_gives_timms_features(cli, pen, tmp_path):
    with (pen / "det/det.txt").open("a") as file:  # no area; off the frame; then a second batch
        file.write(f"{LENGTH},-1,5,5,0,0,1\n{LENGTH},-1,900,-90,9,9,1\n" * 8)
        file.write(f"{LENGTH},-1,64,32,128,128,1\n")
    cli("embedder", "resnet18.a1_in1k", "-o", tmp_path / "model.pt")
    cli("embed", pen, "--model", tmp_path / "model.pt", "-o", tmp_path)
    ours = np.load(tmp_path / "pen.embeddings.npy")
    assert ours.shape == (2 * LENGTH + 17, 512)

    rgb = cv2.imread(str(pen / f"img1/{LENGTH:06}.png"))[32:160, 64:192, ::-1] / 255
    pixels = (rgb - timm.data.IMAGENET_DEFAULT_MEAN) / timm.data.IMAGENET_DEFAULT_STD
    model = timm.create_model("resnet18.a1_in1k", pretrained=True, num_classes=0).eval()
    theirs = model(torch.tensor(pixels).float().permute(2, 0, 1)[None])[0].detach()
    np.testing.assert_allclose(ours[-1], theirs, atol=1e-3)


def test_a_file_of_weights_cannot_run_code(cli, pen, tmp_path):
    class Payload:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    path = tmp_path / "osnet_x0_25_pigs.pt"
    torch.save({"state_dict": Payload()}, path)
    assert "without running code" in cli("embed", pen, "--model", path, "-o", pen, fails=True)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("resnet18.pth", {"weight": torch.ones(1)}, "do not fit resnet18"),
        ("osnet_x0_5_pigs.pt", {"weight": torch.ones(1)}, "do not fit osnet_x0_5_pigs"),
        ("mine.pt", {"weight": torch.ones(1)}, "name the file after its architecture"),
        ("model.pt", {"faunabench_embedder": 9}, "version 9 is unknown"),
    ],
)
def test_weights_that_cannot_be_used_are_refused(cli, tmp_path, name, content, cause):
    torch.save(content, tmp_path / name)
    assert cause in cli("embedder", tmp_path / name, "-o", tmp_path / "out.pt", fails=True)
    assert not (tmp_path / "out.pt").exists()


def test_an_unknown_model_is_named(cli, tmp_path):
    out = "-o", tmp_path / "out.pt"
    assert "'resnet18.a1_in1k'?" in cli("embedder", "resnet18.a1_in1", *out, fails=True)
    assert "no such file" in cli("embedder", tmp_path / "absent.pt", *out, fails=True)


@pytest.mark.parametrize(
    ("file", "old", "new", "cause"),
    [
        ("pen/det/det.txt", b",400,100,", b",401,100,", "made for other detections"),
        ("cues/pen.sof.json", b'"version": 1', b'"version": 9', "version 9 is unknown"),
        ("cues/pen.sof.npy", bytes(8), b"", "not a whole array"),
        ("cues/pen.sof.npy", np.float64(1).tobytes(), np.float64(2).tobytes(), "is not the array"),
        ("pen/img1/000007.png", b"IDAT", b"TADI", "made from other frames"),
    ],
)
def test_a_cache_that_does_not_fit_is_refused(cli, pen, tmp_path, file, old, new, cause):
    cli("motion", pen, "-o", tmp_path / "cues")
    (tmp_path / file).write_bytes((tmp_path / file).read_bytes().replace(old, new))
    options = "--set", "with_reid=false", "--motion", tmp_path / "cues", "-o", tmp_path / "out"
    assert cause in cli("track", pen, "--tracker", "botsort", *options, fails=True)


def test_a_cache_of_another_estimator_is_not_taken(cli, pen, tmp_path):
    cli("motion", pen, "--method", "ecc", "-o", tmp_path)
    options = "--set", "with_reid=false", "--motion", tmp_path, "-o", tmp_path / "out"
    line = cli("track", pen, "--tracker", "botsort", *options, fails=True)
    assert "`faunabench motion --method sof` writes it" in line


def test_a_cache_with_another_mask_is_not_taken(cli, pen, tmp_path):
    cli("motion", pen, "--method", "sof-static", "-o", tmp_path)
    options = "--set", "with_reid=false", "--motion", tmp_path, "-o", tmp_path / "out"
    command = "track", pen, "--tracker", "botsort", "--preset", "pigbench", *options
    advice = cli(*command, fails=True).split("`")[1].split()
    assert advice[2:] == ["--method", "sof-static", "--mask-above", "0.1"]
    cli(*advice[1:], pen, "-o", tmp_path)
    cli(*command)


def test_a_tuned_tracker_keeps_the_motion_that_it_was_tuned_with(cli, pen, tmp_path):
    """The mask follows a threshold, which a search moves."""
    cli("motion", pen, "--method", "boxmot-sof", "--mask-above", 0.5, "-o", tmp_path)
    (pen / "gt").mkdir()
    rows = (pen / "det/det.txt").read_text().splitlines()
    truth = [row.replace(",-1,", f",{k % 2},") for k, row in enumerate(rows)]
    (pen / "gt/gt.txt").write_text("\n".join(truth))
    options = (
        "--tracker",
        "boxmot:deepocsort",
        "--set",
        "use_embeddings=false",
        "--motion",
        tmp_path,
    )
    cli("tune", pen, *options, "--trials", 1, "-o", tmp_path / "tuned")
    moved = "--set", "det_thresh=0.4", "-o", tmp_path / "out"
    assert "--mask-above 0.4" in cli("track", pen, *options, *moved, fails=True)
    cli("track", pen, *options, *moved, "--params", tmp_path / "tuned/best.yaml")


def test_missing_frames_are_an_error(cli, pen, tmp_path):
    (pen / f"img1/{LENGTH:06}.png").unlink()
    assert str(LENGTH) in cli("motion", pen, "-o", tmp_path / "cues", fails=True)
    shutil.rmtree(pen / "img1")
    assert "has no frames" in cli("embed", pen, "-o", tmp_path / "cues", fails=True)
    assert not (tmp_path / "cues").exists()
