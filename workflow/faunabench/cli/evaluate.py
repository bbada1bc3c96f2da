import json
import logging
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

lazy from tabulate import tabulate

from faunabench.cli.options import add_only, add_point_size, add_seed
from faunabench.common.errors import InputError
from faunabench.common.files import read_json, write_json
lazy from faunabench.data.datasets import open_dataset
lazy from faunabench.data.formats.coco import read_detections
lazy from faunabench.data.sequences import find_sequences
lazy from faunabench.data.splits import most_held_out
lazy from faunabench.data.traits import flag
lazy from faunabench.data.truth import unlabelled_frames
lazy from faunabench.evaluation.detections import average_precision, by_image
lazy from faunabench.evaluation.pairing import read_pairs
lazy from faunabench.evaluation.tracks import score_sequences

log = logging.getLogger(__name__)


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("truth", type=Path, help="sequences, one table, or labelled images")
    parser.add_argument(
        "prediction", type=Path, help="a folder of SEQUENCE.txt, one table, or detections.json"
    )
    parser.add_argument("--json", action="store_true", help="print every score, unrounded")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="save them, for compare")
    parser.add_argument(
        "--split",
        choices=["train", "val", "test", "held-out"],
        help="the images to score; default: the most held-out split that has detections",
    )
    add_only(parser)
    add_point_size(parser)
    add_seed(parser)


def run(args: Namespace) -> None:
    file = args.prediction / "detections.json" if args.prediction.is_dir() else args.prediction
    if file.suffix == ".json" and file.exists() and not any(args.prediction.glob("*.txt")):
        scores = _score_detections(args, file)
        columns = list(scores["combined"])
        rows = {f"{scores['split']} ({scores['images']} images)": scores["combined"]}
    else:
        scores = _score_tracks(args)
        columns = ["HOTA", "DetA", "AssA", "MOTA", "IDF1", "IDSW"]
        rows = scores["sequences"] | {"COMBINED": scores["combined"]}
    if args.output:
        write_json(args.output, scores)
    if args.json:
        scores.pop("counts", None)
        print(json.dumps(scores, indent=2))
    else:
        table = [[name, *(row[column] for column in columns)] for name, row in rows.items()]
        print(tabulate(table, ["", *columns], floatfmt=".3f", disable_numparse=[0]))


def _score_tracks(args: Namespace) -> dict[str, Any]:
    sequences = [
        replace(each, point_size=args.point_size or each.point_size)
        for each in find_sequences(args.truth, args.only)
    ]
    pairs = read_pairs(sequences, args.prediction)
    if not any(len(truth) for truth, _ in pairs.values()):
        raise InputError(f"{args.truth}: there is no true box to score against")

    scores = score_sequences(pairs)
    record = (args.prediction if args.prediction.is_dir() else args.prediction.parent) / "run.json"
    runs = read_json(record).get("sequences", {}) if record.exists() else {}
    marks = {
        "tuned_on": [name for name in pairs if runs.get(name, {}).get("tuned_on")],
        "partly_labelled": [name for name in pairs if unlabelled_frames(pairs[name][0]).any()],
        "simulated": [sequence.name for sequence in sequences if sequence.simulated],
    }
    if marks["tuned_on"]:
        log.info("Optimistic: the tracker was tuned on %s", ", ".join(marks["tuned_on"]))
    if marks["simulated"]:
        log.info("Simulated data: %s", ", ".join(marks["simulated"]))
    return scores | {mark: names for mark, names in marks.items() if names}


def _score_detections(args: Namespace, file: Path) -> dict[str, Any]:
    with open_dataset(args.truth, args.seed) as images:
        detections = by_image(images, read_detections(file), file)
    detected = [image for image in images if image.name in detections]
    split = args.split or most_held_out(detected or images)
    if split == "held-out":
        split = most_held_out(images)
    scored = [image for image in images if image.split == split]
    if not scored:
        raise InputError(f"{args.truth}: has no {split} images")
    return {
        "combined": average_precision(scored, detections),
        "split": split,
        "images": len(scored),
        "simulated": any(flag(image.traits, "simulated") for image in scored),
    }
