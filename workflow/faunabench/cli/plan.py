import subprocess
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

lazy from snakemake.utils import update_config
lazy from tabulate import tabulate

from faunabench.common.errors import InputError
from faunabench.common.files import read_yaml
lazy from faunabench.study.cost import Cost, estimate
lazy from faunabench.study.project import Project


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("study", metavar="STUDY")
    parser.add_argument("--configfile", type=Path, metavar="FILE", help="as for snakemake")


def run(args: Namespace) -> None:
    if not Path("Snakefile").is_file():
        raise InputError("Snakefile: not here; run this where you run snakemake")

    files = [Path("config.yaml"), *([args.configfile] if args.configfile else [])]
    config: dict = {}
    for file in files:
        if not isinstance(content := read_yaml(file), dict):
            raise InputError(f"{file}: must map keys to values")
        update_config(config, content)
    study = Project(config, files, Path("workflow/schemas/config.schema.yaml")).study(args.study)

    print(_remaining_jobs(args.study, files[-1]), end="\n\n")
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
