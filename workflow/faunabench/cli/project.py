"""Reading the config as `snakemake` would, for commands that run beside it."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

lazy from snakemake.utils import update_config

from faunabench.common.errors import InputError
from faunabench.common.files import read_yaml
lazy from faunabench.study.project import Project


def add_configfile(parser: ArgumentParser) -> None:
    parser.add_argument("--configfile", type=Path, metavar="FILE", help="as for snakemake")


def open_project(args: Namespace) -> Project:
    if not Path("Snakefile").is_file():
        raise InputError("Snakefile: not here; run this where you run snakemake")
    files = [Path("config.yaml"), *([args.configfile] if args.configfile else [])]
    config: dict = {}
    for file in files:
        if not isinstance(content := read_yaml(file), dict):
            raise InputError(f"{file}: must map keys to values")
        update_config(config, content)
    return Project(config, files, Path("workflow/schemas/config.schema.yaml"))
