"""faunabench tune: search for a tracker's best parameters."""

import tempfile
from argparse import ArgumentParser, Namespace
from pathlib import Path

from faunabench.cli.options import add_seed, positive
from faunabench.cli.tracking_options import add_sequences, add_tracker, counted_sequences
from faunabench.common.errors import InputError
from faunabench.common.files import staged_folder
from faunabench.tracking.catalog import find_tracker
from faunabench.tracking.cues.supply import CueSupply
from faunabench.tracking.settings import choose_settings
lazy from faunabench.tuning.objective import Case
lazy from faunabench.tuning.search import Plan
lazy from faunabench.tuning.tuner import tune
lazy from faunabench.tuning.workers import Slurm

DEFAULT = "default: %(default)s"


def configure(parser: ArgumentParser) -> None:
    add_sequences(parser, "SEQUENCES")
    add_tracker(parser)
    parser.add_argument("--trials", type=positive, default=200, metavar="N", help=DEFAULT)
    add_seed(parser)
    parser.add_argument(
        "--batch",
        type=positive,
        default=8,
        metavar="N",
        help=f"trials proposed together, and so the most that run at once; {DEFAULT}",
    )
    parser.add_argument(
        "--workers",
        type=positive,
        metavar="N",
        help="processes or Slurm jobs; default: 1, or with --slurm one per trial of a batch",
    )
    parser.add_argument(
        "--state", type=Path, metavar="DIR", help="where trials are kept; default: OUTPUT/state"
    )
    slurm = parser.add_argument_group("Slurm")
    slurm.add_argument("--slurm", action="store_true", help="run each batch as a job array")
    slurm.add_argument("--partition", metavar="NAME")
    slurm.add_argument("--account", metavar="NAME")
    slurm.add_argument("--time", type=positive, default=30, metavar="MINUTES", help=DEFAULT)
    slurm.add_argument("--mem", type=positive, default=4000, metavar="MB", help=DEFAULT)


def run(args: Namespace) -> None:
    fixed = dict(args.set)
    start = choose_settings(find_tracker(args.tracker), args.preset, overrides=fixed)
    if not (start.wants().boxes or start.method.learned):
        raise InputError(f"{args.tracker} is ready-made, so there is nothing to tune")
    if start.method.learned:
        raise InputError(f"{args.tracker} is trained, not tuned: see `faunabench train --tracker`")
    sequences = counted_sequences(args, start.method)

    state = args.state or args.output / "state"
    # Computed cues go beside the output, where Slurm's nodes can read them. Staging there also
    # finds an output that cannot be written before the search, not after it.
    with staged_folder(args.output) as staged, tempfile.TemporaryDirectory(dir=staged) as scratch:
        supply = CueSupply(Path(scratch), args.embeddings, args.motion, args.device)
        cases = [
            Case.of(sequence, sequence.detections(args.detections, args.oracle), start, supply)
            for sequence in sequences
        ]
        tune(
            cases,
            start,
            fixed,
            Plan(args.trials, args.batch, args.seed),
            output=staged,
            state=state,
            workers=args.workers or (args.batch if args.slurm else 1),
            slurm=Slurm(args.partition, args.account, args.time, args.mem) if args.slurm else None,
        )
