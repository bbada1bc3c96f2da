import subprocess
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

lazy from tabulate import tabulate

from faunabench.cli.project import add_configfile, open_project
from faunabench.common.errors import InputError
lazy from faunabench.study.cost import Cost, estimate


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("study", metavar="STUDY")
    add_configfile(parser)


def run(args: Namespace) -> None:
    study = open_project(args).study(args.study)
    print(_remaining_jobs(args.study, args.configfile or Path("config.yaml")), end="\n\n")
    costs = estimate(study)
    total = Cost("total", sum(c.gpu_hours for c in costs), sum(c.gigabytes for c in costs))
    print(tabulate([*costs, total], ["the whole study", "GPU hours", "disk, GB"], floatfmt=".1f"))
    print("\nThese are estimates for an A100, scaled from the times that PigBench published.")
    if study.settings.device != "cuda":
        print("This study asks Slurm for no GPU; on CPUs it takes far longer.")


def _remaining_jobs(study: str, configfile: Path) -> str:
    """Snakemake's own count, which leaves out what is up to date."""
    command = [sys.executable, "-m", "snakemake", study, "--dry-run", f"--configfile={configfile}"]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if done.returncode:
        raise InputError(f"snakemake --dry-run failed: {done.stdout.strip()}")
    _, found, counts = done.stdout.rpartition("Job stats:\n")
    return "Jobs still to run:\n" + counts.split("\n\n")[0] if found else "No job is left to run."
