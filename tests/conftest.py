import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from faunabench.cli.main import main

ROOT = Path(__file__).parents[1]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """In CI everything is at hand, so a skip is a failure."""
    report = yield
    if report.skipped and os.environ.get("CI") == "true":
        report.outcome = "failed"
    return report


@pytest.fixture(scope="session")
def shared():
    """The folder of real public data beside the checkout."""
    folder = ROOT.parent / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("needs the real data in ../shared")
    return folder


@pytest.fixture(scope="session")
def slurm():
    """A real two-node cluster on this machine, ahead of any other in PATH."""
    if os.geteuid() != 0 or not shutil.which("slurmctld", path="/usr/sbin:/usr/bin"):
        pytest.skip("needs root and Slurm's daemons, which .ci/run installs")
    script = ROOT / ".ci/slurm_cluster.sh"
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        subprocess.run([script, "start", folder], check=True)
        patch.setenv("SLURM_CONF", f"{folder}/slurm.conf")
        patch.setenv("PATH", f"{folder}/bin", prepend=os.pathsep)
        try:
            yield Path(folder)
        finally:
            subprocess.run([script, "stop", folder], check=True)


@pytest.fixture
def cli(capsys):
    """Run a command in this process. Returns its output, or only its error line if `fails`."""

    def run(*arguments, fails=False, everything=False):
        capsys.readouterr()
        status = main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        assert status == (2 if fails else 0), err
        return err.splitlines()[-1] if fails and not everything else out

    return run
