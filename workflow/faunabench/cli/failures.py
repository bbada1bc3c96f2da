from argparse import ArgumentParser, Namespace
from pathlib import Path

from faunabench.cli.labelled import add_labelled_files, by_label, held_out_detections
from faunabench.cli.options import add_output, add_seed
from faunabench.common.files import staged_folder
lazy from faunabench.data.datasets import open_dataset
lazy from faunabench.evaluation.failures import find_failures
lazy from faunabench.reporting.gallery import failure_gallery
lazy from faunabench.reporting.style import save_figure


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("dataset", type=Path, help="labelled images")
    add_labelled_files(parser, "a detector's name and its detections.json")
    add_seed(parser)
    add_output(parser)


def run(args: Namespace) -> None:
    with open_dataset(args.dataset, args.seed) as images, staged_folder(args.output) as scratch:
        scored, found = held_out_detections(images, by_label(args.files))
        failures = {label: find_failures(scored, detections) for label, detections in found.items()}
        save_figure(failure_gallery(scored, failures), scratch, "gallery")
