import logging
import os
import shutil
from argparse import ArgumentParser, Namespace
from pathlib import Path

from faunabench.common.errors import InputError
from faunabench.common.files import staged_folder

log = logging.getLogger(__name__)

PARTS = ("Snakefile", "config.yaml", "envs", "profiles", "workflow/rules", "workflow/schemas")


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR")


def run(args: Namespace) -> None:
    for part in (*PARTS, "slurm"):
        if os.path.lexists(args.folder / part):
            raise InputError(f"{args.folder / part}: exists already; choose another folder")
    package = Path(__file__).parents[1]
    # A wheel carries the workflow inside the package; a checkout has it above.
    source = package / "template" if (package / "template").is_dir() else package.parents[1]
    with staged_folder(args.folder) as scratch:
        for part in PARTS:
            copy = shutil.copytree if (source / part).is_dir() else shutil.copy
            copy(source / part, scratch / part)
    (args.folder / "slurm").symlink_to("profiles/slurm")
    log.info("Run `snakemake --cores 2` in %s for the demo.", args.folder)
