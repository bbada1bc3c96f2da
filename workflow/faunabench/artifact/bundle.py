"""Gathering a finished study into one archive."""

import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import Any

import yaml

from faunabench.artifact import annotations, graph
from faunabench.artifact.manifest import write_manifest
from faunabench.artifact.privacy import Scrubber
from faunabench.common.errors import InputError
from faunabench.common.files import read_json, staged_file, write_json, write_text
from faunabench.reporting.outline import PAPERS, Outline
from faunabench.reporting.report import write_report
from faunabench.reporting.style import save_figure

TEXTS = (".txt", ".csv", ".json", ".yaml", ".md", ".tex")
PICTURES = (".png", ".pdf", ".mp4")
# The figures that show no footage.
CHARTS = (
    "figures/*",
    "histograms",
    "animals/*/paths",
    "animals/*/occupancy",
    "progress",
    "importance",
    "summary/curve",
    "lapses/conflicts",
    "events/events",
    "events/simultaneous",
    "events/elapsed",
)
README = """This is the artifact of a faunabench study. Open report.html, or check every number:

    faunabench verify THIS_ARCHIVE_OR_FOLDER

workflow/ holds the DAG, the config, the pinned environments and Snakemake's report. provenance/
has a record of each job. The annotations keep the terms of their dataset.
"""


def write_artifact(
    study: Path, sequences: Mapping[str, Path], footage: bool, archive: Path
) -> None:
    """`sequences` has the footage that was scored, by its folder under `annotations/`."""
    workflow, outline = read_json(study / "state/workflow.json"), Outline.read(study)
    places = {path: f"annotations/{label}" for label, path in sequences.items()}
    scrubber = Scrubber({study: ".", PAPERS: "published", Path.cwd(): "workdir"} | places)
    outputs = [Path(each) for job in workflow["jobs"] for each in job["outputs"]]
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=study) as scratch:
        folder = Path(scratch)
        for file in set(_published(study, outputs, footage)):
            _copy(file, folder / file.relative_to(study), scrubber)
        if study / "dataset" in outputs:
            annotations.export_images(study / "dataset", folder / "dataset")
        for label, path in sequences.items():
            annotations.export_sequences(path, folder / "annotations" / label)
        if paper := outline.paper:
            shutil.copytree(PAPERS / paper, folder / "published" / paper)
        config = workflow["config"] | {
            "run": [outline.name],
            "studies": {outline.name: workflow["config"]["studies"][outline.name]},
        }
        _write_workflow(workflow | {"config": config}, scrubber, folder / "workflow")
        _write_snakemake_report(study, workflow, folder / "workflow/snakemake.html")
        write_report(folder, folder / "report.html")
        write_text(folder / "README.txt", README)
        write_manifest(folder)
        with staged_file(archive) as staged:
            Path(shutil.make_archive(str(staged), "zip", folder)).rename(staged)


def _published(study: Path, outputs: list[Path], footage: bool) -> Iterator[Path]:
    """The DAG's results and their records, less weights, cues, frames and datasets."""
    for output in (each for each in outputs if each.is_relative_to(study)):
        # Snakemake leaves a deleted file missing for as long as all that follows it is up to date.
        if not output.exists() and output.suffix != ".pth":
            raise InputError(f"{output} is missing; give it to snakemake as a target first")
        record = study / "provenance" / f"{output.relative_to(study)}.json"
        yield from filter(Path.exists, [record])
        if output == study / "simulated":
            continue
        # The tables' rule names only those that every study has.
        home = output.parent if output.parent.name == "tables" else output
        for file in sorted(home.rglob("*")) if home.is_dir() else filter(Path.exists, [home]):
            chart = any(PurePosixPath(file.with_suffix("")).match(each) for each in CHARTS)
            text = file.suffix in TEXTS and file.name != "dataset.json"
            if text or (file.suffix in PICTURES and (footage or chart)):
                yield file


def _copy(source: Path, target: Path, scrubber: Scrubber) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.name in ("run.json", "study.json") or "provenance" in target.parts:
        write_json(target, scrubber.value(read_json(source)))
    elif source.suffix == ".yaml":
        values = scrubber.value(yaml.safe_load(source.read_bytes()))
        write_text(target, yaml.safe_dump(values, sort_keys=False, default_flow_style=None))
    else:
        shutil.copyfile(source, target)


def _write_workflow(workflow: Mapping[str, Any], scrubber: Scrubber, folder: Path) -> None:
    jobs, config = scrubber.value(workflow["jobs"]), scrubber.value(workflow["config"])
    write_json(folder / "dag.json", jobs)
    write_text(folder / "dag.dot", graph.as_dot(jobs))
    title = f"The {len(jobs)} jobs of {config['run'][0]}, by rule"
    save_figure(graph.rule_graph(jobs, title), folder, "dag")
    write_text(folder / "config.yaml", yaml.safe_dump(config, sort_keys=False))
    shutil.copytree(Path(workflow["root"], "envs"), folder / "envs")


def _write_snakemake_report(study: Path, workflow: Mapping[str, Any], path: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        write_json(config := Path(scratch, "config.json"), workflow["config"])
        options = {"snakefile": Path(workflow["root"], "Snakefile"), "configfile": config}
        command = [
            sys.executable,
            "-m",
            "snakemake",
            str(study / "report.html"),
            f"--report={path}",
        ]
        command += [f"--{key}={value}" for key, value in options.items()]
        done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise InputError(f"snakemake --report failed: {done.stderr.strip()}")
    # It shows each rule's patterns of files, which begin with these folders.
    page, config = path.read_text(encoding="utf-8"), workflow["config"]
    for name, folder in (
        ("downloads", config.get("downloads", {}).get("folder")),
        ("results", config["results"]),
    ):
        if folder and (place := Path(folder).expanduser()).parent != Path():
            page = page.replace(json.dumps(str(place))[1:-1], name)
    path.write_text(page, encoding="utf-8")
