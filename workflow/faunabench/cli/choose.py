"""faunabench choose: keep the best of several runs of one training."""

import logging
import shutil
from argparse import ArgumentParser, Namespace
from pathlib import Path

from faunabench.cli.options import add_output
from faunabench.common.errors import InputError
from faunabench.common.files import read_rows, staged_folder

log = logging.getLogger(__name__)


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "runs", type=Path, nargs="+", metavar="DIR", help="the output of `train --tracker`"
    )
    add_output(parser)


def run(args: Namespace) -> None:
    scores = {folder: _best_hota(folder / "curves.csv") for folder in args.runs}
    best = max(scores, key=scores.__getitem__)
    with staged_folder(args.output) as scratch:
        for name in ("best.pth", "curves.csv"):
            shutil.copyfile(best / name, scratch / name)
    for folder, score in scores.items():
        log.info("%s: validation HOTA %.2f%s", folder, score, ", kept" * (folder == best))


def _best_hota(curves: Path) -> float:
    try:
        return max(float(row["hota"]) for _, row in read_rows(curves, "hota") if row)
    except KeyError, ValueError:
        raise InputError(f"{curves}: is not as `faunabench train` wrote it") from None
