"""A new user's first hour: plain pip, `faunabench init`, the demo, and its artifact."""

import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from faunabench.data.video import read_video

pytestmark = [pytest.mark.long, pytest.mark.xdist_group("installed")]

ROOT = Path(__file__).parents[2]
PINNED = "--no-compile", "--constraint", ROOT / "envs/requirements.txt"
ONE_THREAD = "--max-threads=1"  # since the number of threads changes torch's rounding


def run(*command, cwd=None):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The programs of a new environment into which pip has put the wheel, and the wheel."""
    home = tmp_path_factory.mktemp("installed")
    run(sys.executable, "-m", "venv", home / "env")
    run(home / "env/bin/pip", "wheel", "--no-deps", ROOT, cwd=home)
    run(home / "env/bin/pip", "install", *PINNED, wheel := next(home.glob("*.whl")))
    return home / "env/bin", wheel


def test_the_demo_gives_the_same_tables_locally_and_on_slurm(
    installed, make_copy, second_copy, slurm, cli, tmp_path
):
    copy = make_copy(tmp_path / "workflow", python=installed[0] / "python")
    copy.results, second_copy.results = (
        each.folder / "results/demo" for each in (copy, second_copy)
    )
    copy.snakemake("artifact", "--cores", "2", ONE_THREAD)
    detected = [row for row in copy.table("trackers") if row["detections"] == "yolov8-tiny"]
    scores = [float(row["HOTA"]) for row in detected]
    assert max(scores) > 50 and max(scores) - min(scores) > 1
    assert {row["data"] for row in copy.table("trackers") + copy.table("detectors")} == {
        "simulated"
    }
    assert [row["notes"] for row in detected] == ["", "", "", "told the number of animals"]
    assert len(list(read_video(copy.results / "clip.mp4"))) == 200
    assert "Simulated data" in (copy.results / "report.html").read_text()

    second_copy.snakemake("--profile", "slurm", ONE_THREAD)
    assert second_copy.tables() == copy.tables()

    archive = (copy.results / "artifact.zip").rename(tmp_path / "artifact.zip")
    copy.folder.rename(tmp_path / "out of reach")
    assert "recompute" in cli("verify", archive)
    with zipfile.ZipFile(archive) as packed:
        packed.extractall(folder := tmp_path / "unpacked")
    tracks, table = folder / "tracks/oracle/cbiou", folder / "tables/detectors.csv"
    file = min(tracks.glob("*.txt"))
    rows = file.read_text().splitlines()
    rows[6] = rows[6].replace(",", ",99", 1)
    file.write_text("\n".join(rows) + "\n")
    table.write_text(table.read_text().replace("yolov8-tiny,", "yolov8-tiny,1"))
    faults = cli("verify", folder, fails=True, everything=True)
    assert f"tracks/oracle/cbiou/{file.name}, line 7: differs" in faults
    assert "tables/trackers.csv, line 8 (cbiou), column HOTA" in faults
    assert "tables/detectors.csv, line 2 (yolov8-tiny), column AP:" in faults


def test_a_git_url_installs_what_the_wheel_holds(installed, tmp_path):
    remote = tmp_path / "remote.git"  # of the files as they are, committed or not
    run("git", "init", "--bare", remote)
    git = "git", f"--git-dir={remote}", f"--work-tree={ROOT}"
    run(*git, "add", "--all")
    run(*git, "-c", "user.name=test", "-c", "user.email=", "commit", "--message=Snapshot")
    run(sys.executable, "-m", "venv", tmp_path / "env")
    run(tmp_path / "env/bin/pip", "install", "--no-compile", "--no-deps", f"git+file://{remote}")
    [home] = tmp_path.glob("env/lib/*/site-packages")
    with zipfile.ZipFile(installed[1]) as wheel:
        names = [name for name in wheel.namelist() if name.startswith("faunabench/")]
    assert "faunabench/template/Snakefile" in names and all((home / n).is_file() for n in names)


def test_opencv_needs_no_libgl_and_boxmot_can_be_added(installed, tmp_path):
    programs, wheel = installed
    script = "import cv2; cv2.SIFT_create(); print(open('/proc/self/maps').read())"
    loaded = run(programs / "python", "-c", script)
    assert "cv2.abi3.so" in loaded and "libGL" not in loaded

    faunabench, pen = programs / "faunabench", tmp_path / "pen"
    run(faunabench, "simulate", "--videos=1", "--frames=5", "-o", pen)
    track = faunabench, "track", pen, "--oracle", "--tracker=boxmot:ocsort", "-o", tmp_path / "out"
    assert "needs boxmot" in subprocess.run(track, capture_output=True, text=True).stderr
    run(programs / "pip", "install", *PINNED, f"{wheel}[boxmot]")
    alone = "--no-deps", "--ignore-requires-python"
    run(programs / "pip", "install", *alone, "-r", ROOT / "envs/boxmot.txt")
    run(*track)
