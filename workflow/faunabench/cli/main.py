"""The entry point. A command's module is imported only when that command is named."""

import argparse
import importlib
import logging
import os
import sys
from datetime import UTC, datetime
from pathlib import Path

from faunabench.common.errors import InputError
lazy from faunabench.common.provenance import write_record

# Each has a module here with `configure(parser)` and `run(args)`.
COMMANDS = {
    "train": "train a detector, MOTRv2 or MOTIP",
    "detect": "run a detector on images, videos or sequences",
    "track": "give identities to the detections of sequences",
    "results": "measure and picture what each tracked animal did",
    "pick": "export the frames that give most trouble, pre-labelled for labelme",
    "cvat": "write tracks as CVAT's XML, to be corrected there",
    "choose": "keep the best of several runs of a tracker's training",
    "pool": "gather the tracks of several folds",
    "stitch": "link the ends of tracks to later starts nearby",
    "tune": "search for a tracker's best parameters",
    "evaluate": "score tracks or detections against the truth",
    "speed": "time a detector one image at a time",
    "weights": "fetch a model's published starting point into one file",
    "embed": "cache the appearance of each detection",
    "embedder": "fetch an appearance model into one file",
    "segmenter": "fetch McByte's mask models into one folder",
    "motion": "cache the camera's motion",
    "fetch": "download, verify and unpack a published dataset or model",
    "describe": "count and picture what a dataset holds",
    "compare": "give scores their intervals, paired tests and breakdowns",
    "events": "count jumps and occlusions, and show how long identities last",
    "lapses": "count and picture how end-to-end trackers lose identities",
    "failures": "picture the images that detectors find hardest",
    "budget": "run the steps of the experiment on how many images training needs",
    "plan": "print a study's jobs, GPU hours and disk",
    "split": "divide a dataset into training, validation and test images",
    "simulate": "generate simulated videos with their truth",
    "draw": "draw tracks on a sequence's frames",
    "tables": "write a study's tables",
    "figures": "draw a study's figures",
    "report": "write a study's report",
    "artifact": "pack a finished study for reviewers; `snakemake artifact` calls it",
    "verify": "check an artifact, and recompute its scores and tables",
    "doctor": "check Slurm, account, partitions, GPUs, disk and network",
    "init": "make a working copy of the workflow",
}


def parse(argv: list[str]) -> argparse.Namespace:
    """The options, with the command itself as `run`."""
    parser = argparse.ArgumentParser(
        prog="faunabench", description="Train animal detectors; run, tune and score trackers."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if argv[:1] == [name]:
            module = importlib.import_module(f"faunabench.cli.{name}")
            module.configure(command)
            command.set_defaults(run=module.run)
    return parser.parse_args(argv)


def main(argv: list[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    args, started = parse(argv), datetime.now(UTC)
    log = logging.getLogger("faunabench")
    log.addHandler(handler := logging.StreamHandler())
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        args.run(args)
        if job := os.environ.get("FAUNABENCH_JOB"):
            options = {key: value for key, value in vars(args).items() if not callable(value)}
            write_record(Path(job), argv, options, started)
    except InputError as error:
        log.error("faunabench: %s", error)
        return 2
    except OSError as error:
        log.error(
            "faunabench: %s", f"{error.filename}: {error.strerror}" if error.filename else error
        )
        return 2
    finally:
        log.removeHandler(handler)
    return 0
