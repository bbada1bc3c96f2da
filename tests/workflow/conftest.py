import csv
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from faunabench.cli.main import main


class WorkingCopy:
    """What `faunabench init` gives a user, with one study of theirs: `barn`."""

    def __init__(self, folder):
        assert main(["init", str(folder)]) == 0
        self.folder, self.results = folder, folder / "results/barn"
        self.override(run=["demo"])

    def configure(self, **study):
        study = {key: str(each) if isinstance(each, Path) else each for key, each in study.items()}
        self.override(run=["barn"], studies={"barn": study})

    def override(self, **config):
        (self.folder / "my.yaml").write_text(yaml.safe_dump(config, sort_keys=False))

    def start(self, *arguments):
        command = [sys.executable, "-m", "snakemake", *arguments, "--configfile", "my.yaml"]
        with (self.folder / "snakemake.log").open("w") as log:
            return subprocess.Popen(command, cwd=self.folder, stdout=log, stderr=log)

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
        counts = re.search(r"Job stats:\n.*\n-.*\n((?:\S+ +\d+\n)+)", output)[1]
        return {rule: int(count) for rule, count in map(str.split, counts.splitlines())}

    def table(self, name):
        return list(csv.DictReader((self.results / f"tables/{name}.csv").read_text().splitlines()))


@pytest.fixture
def copy(tmp_path):
    return WorkingCopy(tmp_path / "workflow")
