"""Whether `detect` finds what mmdet's loop does, with the same weights, size and threshold.

usage: detector_parity.py [DATASET MODEL]     (default: yolov8-tiny, trained on pig_images)
"""

import sys
import tempfile
from pathlib import Path

import torch
from mmdet_peer import disturb, largest_gaps, stock_loop

from faunabench.cli.main import main as faunabench
from faunabench.common.device import choose_device
from faunabench.data.datasets import open_dataset
from faunabench.data.images import read_image
from faunabench.data.splits import most_held_out
from faunabench.detection import checkpoints
from faunabench.detection.catalog import make_family, make_recipe
from faunabench.detection.inference import MIN_SCORE, Detector
from faunabench.evaluation.detections import average_precision

PIGS = Path(__file__).resolve().parents[2] / "shared/data/pig_images"


def both_sides(recipe, network, images, half=True):
    device = choose_device(None)
    theirs = stock_loop(recipe, network, device, MIN_SCORE)
    ours = Detector(make_family(recipe), network.to(device), half=half).detect
    return [list(loop(read_image(each.path) for each in images)) for loop in (theirs, ours)]


def compare_ap(model, images):
    trained = checkpoints.read(model)
    network = make_family(recipe := trained["recipe"]).build()
    network.load_state_dict(trained["state_dict"])
    names = [image.name for image in images]
    scores = [
        average_precision(images, dict(zip(names, found, strict=True)))["AP"]
        for found in both_sides(recipe, network, images)
    ]
    print("{}: mmdet's AP is {:.2f}, and ours {:.2f}".format(recipe["name"], *scores))


def compare_codino(image):
    """With random weights, in float32."""
    torch.manual_seed(0)
    network = make_family(recipe := make_recipe("codino", {})).build()
    disturb(network)
    # Random tokens score so alike that rounding reorders them. With one content for all queries,
    # their order does not matter.
    network.query_head.transformer.query_embed.weight.data[:] = torch.randn(recipe["width"])
    gaps = largest_gaps(*both_sides(recipe, network, [image], half=False))
    print("codino: boxes differ by {:.2g} px, and scores by {:.2g}".format(*gaps))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        dataset, model = map(Path, sys.argv[1:] or (PIGS, f"{scratch}/best.pth"))
        if not sys.argv[1:]:
            brief = "--set=epochs=10", "--set=validations=1"
            faunabench(["train", str(PIGS), "--detector=yolov8-tiny", *brief, "-o", scratch])
        with open_dataset(dataset) as images:
            split = most_held_out(images)
            compare_ap(model, [image for image in images if image.split == split])
            compare_codino(images[0])
