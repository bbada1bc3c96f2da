import logging
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

lazy import pandas as pd

from faunabench.cli.labelled import add_labelled_files, by_label, held_out_detections
from faunabench.cli.options import add_output, add_seed
from faunabench.common.errors import InputError
from faunabench.common.files import read_json, staged_folder
lazy from faunabench.data.datasets import open_dataset
lazy from faunabench.data.sequences import find_sequences, given_splits
lazy from faunabench.data.splits import read_metadata
lazy from faunabench.evaluation.pooling import DetectionResults, TrackResults
lazy from faunabench.evaluation.tracks import COUNTS_VERSION
lazy from faunabench.evaluation.uncertainty import compare
lazy from faunabench.reporting.spreadsheets import to_csv

log = logging.getLogger(__name__)

FEWEST_UNITS = 6  # with fewer, no paired test can reach p = 0.05


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("truth", type=Path, help="sequences, or labelled images")
    add_labelled_files(parser, "tracks' scores from `evaluate -o`, or detections.json")
    add_seed(parser)
    add_output(parser)


def run(args: Namespace) -> None:
    files = by_label(args.files)
    of_detections = isinstance(read_json(next(iter(files.values()))), list)
    tables = (_detections if of_detections else _tracks)(args.truth, files, args.seed)
    with staged_folder(args.output) as scratch:
        for name, table in tables.items():
            (scratch / f"{name}.csv").write_text(to_csv(table), encoding="utf-8")


def _detections(truth: Path, files: dict[str, Path], seed: int) -> dict[str, pd.DataFrame]:
    with open_dataset(truth, seed) as images:
        scored, found = held_out_detections(images, files)
    units = [f"video {each.video}" if each.video else f"image {each.name}" for each in scored]
    log.info("Scoring %d %s images", len(scored), scored[0].split)
    _announce(len(set(units)), "videos" if any(each.video for each in scored) else "images")
    results = {label: DetectionResults(scored, detections) for label, detections in found.items()}
    return compare(results, units, [image.traits for image in scored], seed)


def _tracks(truth: Path, files: dict[str, Path], seed: int) -> dict[str, pd.DataFrame]:
    scores = {label: _read_scores(file) for label, file in files.items()}
    true_boxes = {
        files[label]: {(name, row["GT_Dets"]) for name, row in each["sequences"].items()}
        for label, each in scores.items()
    }
    first = next(iter(true_boxes))
    for file, each in true_boxes.items():
        if differing := each ^ true_boxes[first]:
            raise InputError(
                f"{file}: was not scored on the same truth as {first}: "
                f"they differ in sequence {min(differing)[0]}"
            )
    sequences = find_sequences(truth, sorted(name for name, _ in true_boxes[first]))
    names, metadata = list(given_splits(truth, sequences)), read_metadata(truth)
    _announce(len(names), "videos")
    results = {label: TrackResults(each, names) for label, each in scores.items()}
    return compare(results, names, [metadata.get(name, {}) for name in names], seed)


def _read_scores(file: Path) -> dict[str, Any]:
    scores = read_json(file)
    if not isinstance(scores, dict) or not isinstance(scores.get("counts"), dict):
        raise InputError(
            f"{file}: give either detections.json files, or tracks' scores saved by `evaluate -o`"
        )
    if (version := scores["counts"].get("version")) != COUNTS_VERSION:
        raise InputError(f"{file}: has format version {version}; run `evaluate -o` again")
    return scores


def _announce(count: int, units: str) -> None:
    caution = "; too few for any difference to be significant"
    log.info("Resampling %s: %d%s", units, count, caution if count < FEWEST_UNITS else "")
