"""Whole studies, and what is made of their results. Slurm's race needs a cluster."""

import os
import re
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

lazy import yaml

from races.analysis import evaluate_with_trackers
from races.race import BENCHMARKS, Race, around, command, python, script
from races.tracking import files_with_trackers
lazy from faunabench.cli.main import main
lazy from races import inputs

TRACKERS, FRAMES = ("bytetrack", "ocsort"), 200
SNAKEMAKE = f"-m snakemake --snakefile {BENCHMARKS.parent / 'Snakefile'}"
TRIVIAL_JOBS = """rule all:
    input: expand("{{n}}.txt", n=range({}))
rule touch:
    output: "{{n}}.txt"
    shell: "touch {{output}}"
"""


def snakemake(folder, options):
    line = [sys.executable, *f"{SNAKEMAKE} {options}".split()]
    done = subprocess.run(line, cwd=folder, check=True, text=True, capture_output=True)
    return done.stdout + done.stderr


def configure(folder, name="my", **study):
    config = {"run": ["barn"], "studies": {"barn": study}}
    (folder / f"{name}.yaml").write_text(yaml.safe_dump(config))


def barn(videos):
    folder = inputs.herd(FRAMES, inputs.ANIMALS, videos)
    study = {"sequences": str(folder / "videos"), "trackers": list(TRACKERS)}
    configure(folder, **study)
    configure(folder, "tuned", **study, tune=True, trials=25)
    return folder


@cache
def finished_barn(videos):
    snakemake(barn(videos), "artifact --cores 2 --configfile my.yaml")
    return barn(videos)


def planned(study, videos=0):
    """A folder with a config, and a Snakefile of as many trivial jobs as that has."""
    folder = inputs.made_once(lambda _: None)()
    trackers = {"trackers": list(TRACKERS), "detectors": ["yolov8-tiny"]}
    configure(folder, simulate={"videos": videos or 1, "frames": FRAMES, "animals": 8}, **trackers)
    jobs = re.search(r"total +(\d+)", snakemake(folder, f"{study} -n --configfile my.yaml"))[1]
    (folder / "Snakefile").write_text(TRIVIAL_JOBS.format(jobs))
    return folder


def plan_pigbench(_):
    os.chdir(BENCHMARKS.parent)
    return lambda: main(["plan", "pigbench"])


def track_and_score_with_trackers(folder):
    def work():
        files_with_trackers(folder, *TRACKERS)()
        return [evaluate_with_trackers(folder, Path(name))() for name in TRACKERS]

    return work


def races():
    floor = {"as many trivial jobs": python("-m snakemake -n --snakefile {input}/Snakefile")}
    for study, sizes in (
        ("barn", ("{:,} videos", around(100), lambda videos: planned("barn", videos))),
        ("pigbench", ("`pigbench`", (0,), lambda _: planned("pigbench"))),
    ):
        ours = python(f"{SNAKEMAKE} {study} -n --configfile {{input}}/my.yaml")
        yield Race("Build the DAG", "Snakemake", *sizes, ours, floor, None)
    yield Race("Plan", "command", *sizes, script(plan_pigbench), floor, None)

    videos = f"{{:,}} videos of {FRAMES} frames"
    ours = python(f"{SNAKEMAKE} --cores 2 --configfile {{input}}/my.yaml", wall=True)
    peers = {"a script on trackers": script(track_and_score_with_trackers, wall=True)}
    yield Race(
        "Study: 2 trackers, to the report", "Snakemake", videos, around(20), barn, ours, peers
    )
    if shutil.which("sinfo") and not subprocess.run("sinfo", capture_output=True).returncode:
        ours, local = (
            python(f"{SNAKEMAKE} {where} --configfile {{input}}/tuned.yaml", wall=True)
            for where in (f"--profile {BENCHMARKS.parent / 'slurm'}", "--cores 2")
        )
        floor = {"the same, without Slurm": local}
        yield Race("Study, with tuning", "Slurm", videos, (20, 200), barn, ours, floor, None)

    finished = "command", videos, (20, 200), finished_barn
    floor = {"importing pandas and matplotlib": python("-c 'import pandas, matplotlib.figure'")}
    for name in ("tables", "figures", "report"):
        ours = command(f"{name} {{input}}/results/barn -o out")
        yield Race(name.capitalize(), *finished, ours, floor, None)
    ours = python(
        f"{SNAKEMAKE} -c 1 -d {{input}} -f results/barn/artifact.zip --configfile {{input}}/my.yaml"
    )
    yield Race("Pack an artifact", "Snakemake", *finished[1:], ours, floor, None)
    ours = command("verify {input}/results/barn/artifact.zip")
    yield Race("Verify an artifact", *finished, ours, floor, None)
