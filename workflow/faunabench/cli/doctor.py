"""faunabench doctor: check a cluster before a submission, and say what to change."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from faunabench.cli.project import add_configfile, open_project
from faunabench.common.errors import InputError
from faunabench.common.files import read_yaml
lazy from faunabench.study.doctor import Doctor


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("study", nargs="*", metavar="STUDY", help="default: those under `run`")
    parser.add_argument("--profile", type=Path, default="profiles/slurm", metavar="DIR")
    add_configfile(parser)


def run(args: Namespace) -> None:
    project, profile = open_project(args), args.profile / "config.yaml"
    content = read_yaml(profile)
    site = content.get("default-resources") if isinstance(content, dict) else None
    if not isinstance(site, dict):
        raise InputError(f"{profile}: default-resources must map names to values")
    studies = [project.study(name) for name in args.study or project.run]
    failed = 0
    for name, check in Doctor(site, profile, studies).checks():
        try:
            print(f"ok    {name}: {check()}")
        except InputError as error:
            print(f"FAIL  {name}: {error}")
            failed += 1
    if failed:
        raise InputError(f"{failed} of the checks failed")
