"""faunabench speed: time a detector one image at a time, as PigBench does."""

import json
from argparse import ArgumentParser, Namespace

from faunabench.cli import options
from faunabench.cli.detect import add_images_and_model, open_images
from faunabench.common.files import write_json
lazy from faunabench.detection.inference import Detector
lazy from faunabench.detection.timing import time_single_images


def configure(parser: ArgumentParser) -> None:
    add_images_and_model(parser, "images or a dataset")
    options.add_output(parser, "FILE")
    parser.add_argument(
        "--images", type=options.positive, default=1000, help="at most; default: %(default)s"
    )
    parser.add_argument("--passes", type=options.positive, default=5, help="default: %(default)s")


def run(args: Namespace) -> None:
    with open_images(args) as paths:
        overrides = {"half": False} | dict(args.set)  # the paper's detectors ran in float32
        detector = Detector.load(args.detector, args.device, overrides)
        record = time_single_images(detector, list(paths.values())[: args.images], args.passes)
    write_json(args.output, record)
    print(json.dumps(record, indent=2))
