"""Appearance and camera motion, from a video file."""

from pathlib import Path

lazy import cv2
lazy import numpy as np
lazy import timm
lazy import torch
lazy from boxmot.motion.cmc import create_cmc
lazy from boxmot.reid.backends.pytorch_backend import PyTorchBackend
lazy from boxmot.reid.core.registry import ReIDModelRegistry

from races.formats import decode, opencv_frames
from races.race import DEVICE, Race, around, call, command, script
lazy from faunabench.data.sequences import find_sequences
lazy from faunabench.tracking.cue_names import MOTIONS
lazy from faunabench.tracking.cues import extraction
lazy from races import inputs

RESNET, OSNET = "resnet18.pth", "osnet_x1_0_msmt17.pt"


def with_weights(frames):
    """A film, beside random weights."""
    folder = inputs.film(frames)
    torch.save(timm.create_model("resnet18").state_dict(), folder / RESNET)
    osnet = ReIDModelRegistry.build_model("osnet_x1_0", None, num_classes=1041, pretrained=False)
    torch.save(osnet.state_dict(), folder / OSNET)
    return folder


def frames_with_boxes(folder):
    rows = np.loadtxt(folder / "found/pen0.txt", delimiter=",", dtype=np.float32)
    corners = np.c_[rows[:, 2:4], rows[:, 2:4] + rows[:, 4:6]]
    for number, frame in enumerate(opencv_frames(folder), 1):
        yield frame, corners[rows[:, 0] == number]


def embed(folder, model):
    [sequence] = find_sequences(folder / "videos")
    embedder = extraction.make_embedder(
        model if model == "patches" else str(folder / model), DEVICE
    )
    return lambda: extraction.extract_embeddings(Path(), sequence, sequence.detections(), embedder)


def embed_with_boxmot(folder):
    backend = PyTorchBackend(folder / OSNET, torch.device(DEVICE), half=False)
    return lambda: [
        backend.get_features(boxes, frame) for frame, boxes in frames_with_boxes(folder)
    ]


def embed_with_timm(folder):
    """A frame's crops at a time, as trackers do."""
    network = timm.create_model("resnet18", num_classes=0).eval().to(DEVICE)
    network.load_state_dict(torch.load(folder / RESNET), strict=False)

    @torch.inference_mode()
    def features(frame, boxes):
        cuts = (frame[top:bottom, left:right] for left, top, right, bottom in boxes.astype(int))
        crops = np.stack([cv2.resize(each, (128, 128)) for each in cuts])
        return network(torch.tensor(crops, device=DEVICE).permute(0, 3, 1, 2).flip(1) / 255).cpu()

    return lambda: [features(*each) for each in frames_with_boxes(folder)]


def estimate(folder, method):
    [sequence] = find_sequences(folder / "videos")
    motion = MOTIONS[method]
    return lambda: extraction.extract_motion(Path(), sequence, sequence.detections(), motion)


def estimate_with_boxmot(folder, method):
    def work():
        estimator = create_cmc(method)
        return [estimator.apply(*each) for each in frames_with_boxes(folder)]

    return work


def races():
    short, film = (
        ("{:,} frames", (10, 100), with_weights),
        ("{:,} frames", around(100), inputs.film),
    )
    peers = {"timm, frame by frame": call(embed_with_timm)}
    yield Race("Embed, ResNet-18", "Python", *short, call(embed, RESNET), peers)
    ours = command(f"embed {{input}}/videos --model {{input}}/{RESNET} --device {DEVICE} -o out")
    yield Race("Embed, ResNet-18", "command", *short, ours, {"timm": script(embed_with_timm)})
    peers = {"boxmot 25": call(embed_with_boxmot)}
    yield Race("Embed, OSNet", "Python", short[0], (10,), with_weights, call(embed, OSNET), peers)
    floor = {"decoding": call(decode)}
    yield Race("Embed, patches", "Python", *film, call(embed, "patches"), floor, None)
    for method in ("sof", "ecc"):
        peers = {"boxmot 25": call(estimate_with_boxmot, method)}
        yield Race(f"Camera motion, {method}", "Python", *film, call(estimate, method), peers)
    ours, peer = command("motion {input}/videos -o out"), script(estimate_with_boxmot, "sof")
    yield Race("Camera motion, sof", "command", *film, ours, {"boxmot 25": peer})
