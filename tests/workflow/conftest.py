import csv
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from faunabench.data.simulate import simulate


class WorkingCopy:
    """What `faunabench init` gives a user, with one study of theirs: `barn`."""

    def __init__(self, folder, python=sys.executable):
        self.python = python
        subprocess.run(
            [python, "-m", "faunabench", "init", folder], check=True, capture_output=True
        )
        self.folder, self.results = folder, folder / "results/barn"
        self.override(run=["demo"])

    def configure(self, **study):
        study = {key: str(each) if isinstance(each, Path) else each for key, each in study.items()}
        self.override(run=["barn"], studies={"barn": study})

    def override(self, **config):
        (self.folder / "my.yaml").write_text(yaml.safe_dump(config, sort_keys=False))

    def start(self, *arguments, log="snakemake.log"):
        command = [self.python, "-m", "snakemake", *arguments, "--configfile", "my.yaml"]
        with (self.folder / log).open("w") as file:
            return subprocess.Popen(command, cwd=self.folder, stdout=file, stderr=file)

    def finish(self, process, fails=False):
        try:
            status = process.wait(timeout=1200)
        finally:
            process.kill()
        output = (self.folder / "snakemake.log").read_text()
        assert (status != 0) == fails, output
        return output

    def snakemake(self, *arguments, fails=False):
        return self.finish(self.start(*arguments), fails)

    def planned(self, *targets):
        """How many jobs of each rule a dry run lists."""
        output = self.snakemake("--dry-run", *targets)
        assert "Traceback" not in output  # Snakemake passes over a rule that fails to plan a job
        counts = re.search(r"Job stats:\n.*\n-.*\n((?:\S+ +\d+\n)+)", output)[1]
        return {rule: int(count) for rule, count in map(str.split, counts.splitlines())}

    def planned_outputs(self, *arguments):
        """The first output of each job that a dry run lists, below the study's folder."""
        output = self.snakemake("--dry-run", *arguments)
        return set(re.findall(r"^    output: results/barn/([^,\n]+)", output, re.MULTILINE))

    def tables(self):
        """Every table but that of the trainings, whose hours differ."""
        files = (self.results / "tables").glob("*.csv")
        return {file.name: file.read_text() for file in files if file.stem != "training"}

    def table(self, name):
        return list(csv.DictReader((self.results / f"tables/{name}.csv").read_text().splitlines()))


@pytest.fixture
def copy(tmp_path):
    return WorkingCopy(tmp_path / "workflow")


@pytest.fixture
def second_copy(tmp_path):
    return WorkingCopy(tmp_path / "second")


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """A small study with a detector, run once and undisturbed. Tests must leave it as it is."""
    copy = WorkingCopy(tmp_path_factory.mktemp("trained") / "workflow")
    simulate(videos := copy.folder.parent / "videos", 3, 16, 4, 0)
    splits = ["simulated-1,train", "simulated-2,val", "simulated-3,test"]
    (videos / "metadata.csv").write_text("\n".join(["name,split", *splits]))
    copy.study = {
        "sequences": str(videos),
        "detectors": ["yolov8-tiny"],
        "trackers": ["bytetrack", "cbiou"],
        "parameters": {
            "yolov8-tiny": {"size": 96, "epochs": 12, "validations": 2},
            "bytetrack": {"track_thresh": 0.2},
        },
        "geometry": {"cpus_per_rank": 1},
        "device": "cpu",
    }
    copy.configure(**copy.study)
    copy.snakemake("--cores=2", "--max-threads=1")
    assert float(copy.table("trackers")[0]["HOTA"]) > 10
    return copy


@pytest.fixture(scope="session")
def make_copy():
    return WorkingCopy
